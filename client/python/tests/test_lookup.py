"""A scheduler's name leaves DNS and returns, as a stopped container's does."""

import socketserver
import struct
import threading
import unittest
from typing import Any
from unittest.mock import patch

import grpc
from scripted import NOT_SERVING, Hang, Scripted

import heddle

TYPE_A = b"\0\1"
# Left to itself, grpcio waits for several minutes between this many lookups.
FAILED_LOOKUPS = 12


class NameServer(socketserver.BaseRequestHandler):
    failures_left = 0

    def handle(self) -> None:
        query, sock = self.request
        question = query[12:][: query[12:].index(0) + 5]
        answer = b""
        if question[-4:-2] == TYPE_A and question[1:].startswith(b"scheduler\4test\0"):
            NameServer.failures_left -= 1
            if NameServer.failures_left < 0:
                answer = struct.pack("!HHHIH4B", 0xC00C, 1, 1, 0, 4, 127, 0, 0, 1)
        header = query[:2] + struct.pack("!5H", 0x8180, 1, bool(answer), 0, 0)
        sock.sendto(header + question + answer, self.client_address)


class LookupTest(unittest.TestCase):
    def setUp(self) -> None:
        NameServer.failures_left = FAILED_LOOKUPS
        names = socketserver.UDPServer(("127.0.0.1", 0), NameServer)
        threading.Thread(target=names.serve_forever, args=[0.01]).start()
        self.addCleanup(names.server_close)
        self.addCleanup(names.shutdown)
        dial = grpc.insecure_channel

        def dial_by_name_server(target: str, options: list[Any]) -> Any:
            target = target.replace("///", f"//127.0.0.1:{names.server_address[1]}/")
            return dial(target, options)

        for name, value in {
            "grpc.insecure_channel": dial_by_name_server,
            "heddle._connection._LONGEST_PAUSE": 0.01,
            "heddle._leader.proxy_bypass": lambda _: True,
            "heddle._leader._REDIAL_EVERY": 0,
        }.items():
            patched = patch(name, value)
            patched.start()
            self.addCleanup(patched.stop)
        self.address = Scripted(self, "cluster {nodes: 7}").address.replace(
            "127.0.0.1", "scheduler.test"
        )

    def test_a_call_finds_it(self) -> None:
        with patch("heddle._connection._FIRST_CONTACT", 60), heddle.Client(self.address) as client:
            self.assertEqual(client.cluster().nodes, 7)

    def test_a_call_on_a_hung_leader_finds_it(self) -> None:
        hung = Scripted(self, Hang())
        hung.health = NOT_SERVING
        with patch("heddle._leader._PATIENCE", 0.1):
            with heddle.Client([hung.address, self.address]) as client:
                self.assertEqual(client.cluster().nodes, 7)

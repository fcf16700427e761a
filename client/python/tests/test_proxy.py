"""The variables that choose a proxy are those that the Go SDK and the CLI read."""

import os
import socket
import unittest
from concurrent.futures import ThreadPoolExecutor
from unittest.mock import patch

import grpc
from scripted import Scripted

import heddle


class ProxyTest(unittest.TestCase):
    def setUp(self) -> None:
        self.proxy = socket.create_server(("127.0.0.1", 0))
        self.addCleanup(self.proxy.close)
        self.proxy.settimeout(30)
        self.url = f"http://127.0.0.1:{self.proxy.getsockname()[1]}"

    def connect(self, **variables: str) -> heddle.Client:
        """The SDK sees a remote name, and grpcio dials a scheduler on loopback."""
        environment = patch.dict(os.environ, variables, clear=True)
        environment.start()
        self.addCleanup(environment.stop)
        address, dial = Scripted(self, "cluster {nodes: 7}").address, grpc.insecure_channel
        with patch("grpc.insecure_channel", lambda _, options: dial(address, options)):
            client = heddle.Client("scheduler.test:7070")
        self.addCleanup(client.close)
        return client

    def test_the_proxy_for_plain_http_is_not_used(self) -> None:
        self.assertEqual(self.connect(http_proxy=self.url).cluster().nodes, 7)

    def test_an_exception_in_capitals_counts(self) -> None:
        self.assertEqual(self.connect(https_proxy=self.url, NO_PROXY=".test").cluster().nodes, 7)

    def test_a_proxy_in_capitals_is_used(self) -> None:
        with ThreadPoolExecutor() as threads, self.connect(HTTPS_PROXY=self.url) as client:
            threads.submit(client.cluster)
            with self.proxy.accept()[0] as tunnel:
                self.assertEqual(tunnel.recv(7, socket.MSG_WAITALL), b"CONNECT")

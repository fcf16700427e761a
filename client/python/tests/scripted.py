"""A scheduler that gives its answers in turn, for the faults that a real one seldom has."""

import socket
import threading
import unittest
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from typing import Any

import grpc
from google.protobuf import any_pb2, text_format

import heddle
from heddle import _wire_pb2 as wire

SERVING, NOT_SERVING = 1, 2


@dataclass(frozen=True)
class Fail:
    code: Any
    reason: str = ""
    leader: str = ""


class Hang:
    pass


CUT_OFF = Fail(grpc.StatusCode.UNAVAILABLE)
NOT_LEADER = Fail(grpc.StatusCode.UNAVAILABLE, "NOT_LEADER")
OVERLOADED = Fail(grpc.StatusCode.RESOURCE_EXHAUSTED, "OVERLOADED")

# An answer is one step or a list of them. A text is a reply.
Step = str | Fail | Hang


class Scripted:
    """Repeats its last answer. A health of None makes health checks hang."""

    def __init__(self, test: unittest.TestCase, *answers: Step | list[Step]) -> None:
        self.requests: list[Any] = []
        self.metadata: dict[str, str] = {}
        self.health: int | None = SERVING
        self.checks = threading.Semaphore(0)
        self._answers = [a if isinstance(a, list) else [a] for a in answers]
        self._server = grpc.server(ThreadPoolExecutor(8), [self])
        self.address = f"127.0.0.1:{self._server.add_insecure_port('127.0.0.1:0')}"
        self._server.start()
        test.addCleanup(self.stop)

    def stop(self) -> None:
        self._server.stop(0).wait()

    def seen(self, field: str) -> list[Any]:
        return [getattr(request, field) for request in self.requests]

    def service(self, details: Any) -> Any:
        name = details.method.rpartition("/")[2]
        if name == "Check":
            return grpc.unary_unary_rpc_method_handler(self._check)
        return grpc.unary_stream_rpc_method_handler(lambda *call: self._answer(name, *call))

    def _check(self, _: bytes, context: Any) -> bytes:
        health = self.health
        self.checks.release()
        if health is None:
            _hang(context)
        return wire.HealthCheckResponse(status=health or 0).SerializeToString()

    def _answer(self, name: str, body: bytes, context: Any) -> Iterator[bytes]:
        steps = self._answers[min(len(self.requests), len(self._answers) - 1)]
        self.requests.append(getattr(heddle.v1, name + "Request").FromString(body))
        self.metadata = dict(context.invocation_metadata())
        for step in steps:
            if isinstance(step, str):
                reply = getattr(heddle.v1, name + "Response")()
                yield text_format.Parse(step, reply).SerializeToString()
            elif isinstance(step, Hang):
                _hang(context)
            else:
                _fail(context, step)


def _hang(context: Any) -> None:
    over = threading.Event()
    if context.add_callback(over.set):
        over.wait()


def _fail(context: Any, how: Fail) -> None:
    if how.reason:
        info = wire.ErrorInfo(reason=how.reason, metadata={"leader": how.leader})
        detail = any_pb2.Any(
            type_url="type.googleapis.com/google.rpc.ErrorInfo", value=info.SerializeToString()
        )
        status = wire.Status(details=[detail]).SerializeToString()
        context.set_trailing_metadata([("grpc-status-details-bin", status)])
    context.set_code(how.code)
    context.set_details(how.reason or "because")


class Down:
    """An address that refuses connections. It stays bound, so no other server is given it."""

    def __init__(self, test: unittest.TestCase) -> None:
        bound = socket.socket()
        test.addCleanup(bound.close)
        bound.bind(("127.0.0.1", 0))
        self.address = f"127.0.0.1:{bound.getsockname()[1]}"


def connect(test: unittest.TestCase, *schedulers: Scripted | Down, **options: Any) -> heddle.Client:
    client = heddle.Client([scheduler.address for scheduler in schedulers], **options)
    test.addCleanup(client.close)
    return client

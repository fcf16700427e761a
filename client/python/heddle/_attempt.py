"""One gRPC call, kept off the caller's thread.

A KeyboardInterrupt that lands inside grpcio can leave one of its locks held, and then every
later call on the channel hangs, such as the one that ends a framework's application. So the
caller only ever waits on a SimpleQueue, which is safe to interrupt.
"""

import math
import threading
import time
from collections.abc import Callable
from queue import Empty, SimpleQueue
from typing import Any

import grpc

from ._errors import DeadlineError, Fault, HeddleError


class Attempt:
    """Runs the response stream that `start` opens. A unary call is a stream of one message."""

    def __init__(self, start: Callable[[], Any]) -> None:
        self._start = start
        self._call: Any = None
        self._cancelled = False
        self._results: SimpleQueue[bytes | Fault | None] = SimpleQueue()
        # The reader needs a permit for each message, so a slow caller slows the stream.
        self._permits: SimpleQueue[None] = SimpleQueue()

    def begin(self) -> None:
        try:
            threading.Thread(target=self._read, name="heddle-call", daemon=True).start()
        except RuntimeError as error:
            self.fail(Fault(HeddleError, str(error)))

    def next(self, deadline: float) -> bytes | None:
        """Return the next message, or None after the last. A failure is raised as a Fault."""
        self._permits.put(None)
        try:
            result = self._results.get(timeout=time_until(deadline))
        except Empty:
            result = Fault(DeadlineError, "the time ran out")
        if isinstance(result, Fault):
            raise result
        return result

    def fail(self, fault: Fault) -> None:
        self._results.put(fault)

    def cancel(self) -> None:
        """End the call. This enters grpcio, so it is not for the caller's thread."""
        self._cancelled = True
        self._permits.put(None)
        if self._call is not None:
            self._call.cancel()

    def _read(self) -> None:
        try:
            self._call = self._start()
            if self._cancelled:
                self._call.cancel()
            for body in self._call:
                if not self._cancelled:
                    self._permits.get()
                self._results.put(body)
            self._results.put(None)
        except grpc.RpcError as error:
            self.fail(Fault.of(error))
        except Exception as error:  # The caller would wait for ever.
            self.fail(Fault(HeddleError, str(error)))


def deadline_in(timeout: float | None) -> float:
    return math.inf if timeout is None else time.monotonic() + timeout


def time_until(deadline: float) -> float | None:
    return None if deadline == math.inf else max(0, deadline - time.monotonic())

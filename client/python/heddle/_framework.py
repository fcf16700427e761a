"""The Allocate loop of an open application."""

import threading
import time
from collections.abc import Iterable, Iterator
from types import TracebackType

from google.protobuf.wrappers_pb2 import Int32Value

from . import v1
from ._attempt import deadline_in
from ._connection import Connection, log
from ._errors import DeadlineError
from ._ledger import Ledger, Update
from ._messages import ended, to_duration

# How long one Allocate call waits for news, in seconds.
_POLL_WAIT = 10.0


class Framework:
    """Asks for containers, hears what becomes of them and releases them.

    As a context manager it ends the application: as finished, or as failed if an
    exception is raised. A framework that has restarted hears of its running
    containers as granted.
    """

    def __init__(self, connection: Connection, app: v1.Application) -> None:
        self._connection, self._id = connection, app.id
        self._lock = threading.Lock()
        self._cursor = ""
        self._ledger = Ledger(app)

    def __enter__(self) -> "Framework":
        return self

    def __exit__(
        self,
        kind: type[BaseException] | None,
        error: BaseException | None,
        traceback: TracebackType | None,
    ) -> None:
        # A thousand characters are within the scheduler's limit of 4 KiB.
        failure = "" if error is None else repr(error)[:1000]
        request = v1.FinishApplicationRequest(id=self._id, failure=failure)
        self._connection.call(request, v1.FinishApplicationResponse)

    @property
    def containers(self) -> list[v1.Container]:
        """Those that are running as far as `updates` has told, in the order granted."""
        with self._lock:
            return list(self._ledger.running.values())

    def ask(self, *requests: v1.Request) -> None:
        """Set how many containers of each request are wanted.

        The count covers those that are running as far as `updates` has told, and those still
        to start. A new name adds a request; for a known one, name and count are enough. A task
        that finishes lowers the total by one, and one that ends otherwise is asked for again.
        """
        with self._lock:
            call = v1.AllocateRequest(id=self._id, cursor=self._cursor)
            for request in requests:
                seen = self._ledger.finished[request.name or "tasks"]
                call.asks.add(request=request, seen_finished=Int32Value(value=seen))
        # The news in the reply is left for `updates`, whose cursor has not moved.
        self._connection.call(call, v1.AllocateResponse)

    def release(self, *containers: v1.Container) -> None:
        """Stop containers. They are replaced unless `ask` has lowered the total first."""
        self._release("release", containers)

    def succeed(self, *containers: v1.Container) -> None:
        """Stop containers whose tasks are done. Each counts as finished, and lowers the total."""
        self._release("succeeded", containers)

    def fail(self, *containers: v1.Container) -> None:
        """Stop containers whose tasks have failed. Each uses up a retry, and is replaced."""
        self._release("failed", containers)

    def renew(self) -> None:
        """Renew the lease. Every other call does too, and so does `updates` while it waits."""
        self.ask()

    def updates(self, timeout: float | None = None) -> Iterator[Update]:
        """Yield the present state and then each piece of news, until the application has ended.

        It outlasts any outage, and raises DeadlineError after `timeout` seconds. Run one such
        loop at a time; `ask` and `release` may be called inside it or beside it.
        """
        end = deadline_in(timeout)
        told: v1.Application | None = None
        while True:
            reply = self._poll(0 if told is None else _POLL_WAIT, end)
            with self._lock:
                self._cursor = reply.cursor
                update = self._ledger.apply(reply)
            over = ended(reply.application) and not reply.more
            news = update.granted or update.warned or update.reprieved or update.exited
            # A task may start and finish unseen between two leaders, so the count is news too.
            if told is None or news or over or told.finished != reply.application.finished:
                told = reply.application
                yield update
            if over:
                return

    def _release(self, how: str, containers: Iterable[v1.Container]) -> None:
        ids = [container.id for container in containers]
        call = v1.AllocateRequest(id=self._id, cursor=self._cursor)
        getattr(call, how).extend(ids)
        self._connection.call(call, v1.AllocateResponse)
        with self._lock:
            self._ledger.mark_released(how, ids)

    def _poll(self, wait: float, end: float) -> v1.AllocateResponse:
        call = v1.AllocateRequest(id=self._id, cursor=self._cursor, wait=to_duration(wait))
        call.MergeFrom(self._ledger.repeat)
        while (left := end - time.monotonic()) > 0:
            try:
                limit = min(left, wait + self._connection.timeout)
                return self._connection.call(call, v1.AllocateResponse, limit)
            except DeadlineError as error:
                if limit < left:
                    log.warning("lost the scheduler; reconnecting: %s", error)
        raise DeadlineError("the application has not ended in time")

"""Gives calls and streams their deadlines, retries and errors."""

import logging
import random
import time
import uuid
from collections.abc import Callable, Generator
from copy import deepcopy
from typing import Any, TypeVar

from google.protobuf.message import Message

from . import v1
from ._attempt import deadline_in, time_until
from ._errors import DeadlineError, Fault, HeddleError, UnavailableError
from ._leader import SERVICE, Group

M = TypeVar("M", bound=Message)

log = logging.getLogger("heddle")

# How long a client that has never reached a scheduler keeps trying. A wrong
# address is then likelier than a change of leader.
_FIRST_CONTACT = 1.0
_SHORTEST_PAUSE, _LONGEST_PAUSE = 0.1, 1.0


class Connection:
    def __init__(self, group: Group, token: str, timeout: float) -> None:
        self.group, self.timeout = group, timeout
        self.reached = False
        self._metadata = (("authorization", f"Bearer {token}"),) if token else None

    def call(self, request: Message, reply: type[M], timeout: float | None = None) -> M:
        """Make the unary call that the request's type is named after."""
        limit, repeatable = self.timeout, True
        if isinstance(request, v1.SubmitApplicationRequest) and not request.request_id:
            request = deepcopy(request)
            request.request_id = uuid.uuid4().hex
        elif isinstance(request, v1.AllocateRequest):
            limit += request.wait.seconds
        elif isinstance(request, v1.PreemptRequest) and not request.dry_run:
            # grpcio does not tell whether a failed call was sent, so find the leader first.
            self.call(v1.GetClusterRequest(), v1.GetClusterResponse, timeout)
            repeatable = False

        retry = _Retry(self, deadline_in(limit if timeout is None else timeout))
        while True:
            try:
                with self.group.attempt(self._starter(request, retry.deadline)) as call:
                    message = reply.FromString(call.next(retry.deadline) or b"")
                    call.next(retry.deadline)
                self.reached = True
                return message
            except Fault as fault:
                if fault.passing and not (repeatable or fault.turned_away):
                    raise UnavailableError(
                        f"the call was cut off, and may have taken effect: {fault.message}"
                    ) from None
                retry.after(fault)

    def watch(
        self, request: Message, reply: type[M], resume: Callable[[M], None], timeout: float | None
    ) -> Generator[M, None, None]:
        """Yield a stream's messages across reconnections.

        After each, `resume` changes the request into the one that would continue from there.
        """
        end = deadline_in(timeout)
        retry = _Retry(self, min(end, deadline_in(self.timeout)))

        while True:
            heard = False
            try:
                with self.group.attempt(self._starter(request, end)) as stream:
                    body = stream.next(retry.deadline)
                    while body is not None:
                        heard = self.reached = True
                        message = reply.FromString(body)
                        resume(message)
                        yield message
                        body = stream.next(end)
                return
            except Fault as fault:
                if heard:
                    retry = _Retry(self, end)
                    if fault.passing:
                        log.warning("lost the scheduler; reconnecting: %s", fault.message)
                    elif fault.kind is DeadlineError:
                        raise DeadlineError(f"still watching after {timeout} s") from None
                retry.after(fault)

    def _starter(self, request: Message, deadline: float) -> Callable[[Any], Any]:
        path = f"/{SERVICE}/{type(request).__name__.removesuffix('Request')}"
        body = request.SerializeToString()

        def start(channel: Any) -> Any:
            return channel.unary_stream(path)(body, time_until(deadline), self._metadata)

        return start


class _Retry:
    """One caller's series of attempts."""

    def __init__(self, connection: Connection, deadline: float) -> None:
        self.deadline = deadline
        self._connection = connection
        self._began = time.monotonic()
        self._failures = 0
        self._pause = _SHORTEST_PAUSE
        self._telling: Fault | None = None

    def after(self, fault: Fault) -> None:
        """Wait until another attempt is due, or raise the caller's error if none is."""
        if fault.kind is DeadlineError:
            raise self._give_up(self._telling or fault, DeadlineError) from None
        if fault.reason or not fault.passing:
            self._connection.reached = True
        if not fault.passing:
            raise fault.kind(fault.message) from None
        # A scheduler's own words are better than a failure to connect.
        if fault.reason or not (self._telling and self._telling.reason):
            self._telling = fault

        # While schedulers are unavailable, pause once a round, so each is tried promptly.
        schedulers = len(self._connection.group.addresses)
        if self._failures % schedulers == 0 or fault.kind is not UnavailableError:
            pause = fault.retry_delay + self._pause * random.uniform(0.5, 1.5)
            time.sleep(max(0, min(pause, self.deadline - time.monotonic())))
            self._pause = min(self._pause * 1.5, _LONGEST_PAUSE)
        self._failures += 1

        now = time.monotonic()
        if now >= self.deadline:
            raise self._give_up(self._telling, DeadlineError) from None
        tried_enough = self._failures >= schedulers and now - self._began >= _FIRST_CONTACT
        if tried_enough and not self._connection.reached:
            raise self._give_up(self._telling, UnavailableError) from None

    def _give_up(self, fault: Fault, kind: type[HeddleError]) -> HeddleError:
        if fault.reason:
            return (kind if fault.kind is UnavailableError else fault.kind)(fault.message)
        addresses = ",".join(self._connection.group.addresses)
        return kind(f"no answer from a scheduler at {addresses}: {fault.message}")

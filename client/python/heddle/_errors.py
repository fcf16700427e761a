"""The SDK's exceptions, and what gRPC's errors mean."""

from dataclasses import dataclass

import grpc

from . import _wire_pb2 as wire
from . import v1


class HeddleError(Exception):
    """The base of the SDK's exceptions."""


class InvalidError(HeddleError, ValueError):
    """The request can never succeed as it is written."""


class NotFoundError(HeddleError, LookupError):
    """The application, queue, node or container is unknown."""


class ExistsError(HeddleError):
    """A live application has the name."""


class UnauthenticatedError(HeddleError):
    """The credentials are missing or not accepted."""


class DeniedError(HeddleError):
    """The caller's role, an ACL or a placement rule forbids the call."""


class ConflictError(HeddleError):
    """The present state forbids the call, as when a queue is stopped."""


class FullError(HeddleError):
    """A limit has been reached, or the scheduler stayed overloaded."""


class UnavailableError(HeddleError):
    """No leader answered. A change may still have been made."""


class DeadlineError(UnavailableError, TimeoutError):
    """The time ran out."""


class ApplicationError(HeddleError):
    """An application ended without finishing. `application` has its last figures."""

    def __init__(self, message: str, application: v1.Application | None = None) -> None:
        super().__init__(message)
        self.application = application or v1.Application()


class ApplicationFailedError(ApplicationError):
    """The application failed."""


class ApplicationKilledError(ApplicationError):
    """The application was killed."""


_KINDS: dict[object, type[HeddleError]] = {
    grpc.StatusCode.INVALID_ARGUMENT: InvalidError,
    grpc.StatusCode.NOT_FOUND: NotFoundError,
    grpc.StatusCode.ALREADY_EXISTS: ExistsError,
    grpc.StatusCode.UNAUTHENTICATED: UnauthenticatedError,
    grpc.StatusCode.PERMISSION_DENIED: DeniedError,
    grpc.StatusCode.FAILED_PRECONDITION: ConflictError,
    grpc.StatusCode.RESOURCE_EXHAUSTED: FullError,
    grpc.StatusCode.UNAVAILABLE: UnavailableError,
    grpc.StatusCode.DEADLINE_EXCEEDED: DeadlineError,
}


@dataclass(eq=False)
class Fault(Exception):
    """One failed attempt."""

    kind: type[HeddleError]
    message: str
    # The rest is set only by a scheduler.
    reason: str = ""
    leader: str = ""
    retry_delay: float = 0

    @classmethod
    def of(cls, error: grpc.RpcError) -> "Fault":
        fault = cls(_KINDS.get(error.code(), HeddleError), error.details() or error.code().name)
        status = dict(error.trailing_metadata() or ()).get("grpc-status-details-bin", b"")
        for detail in wire.Status.FromString(status).details:
            if detail.type_url.endswith("/google.rpc.ErrorInfo"):
                info = wire.ErrorInfo.FromString(detail.value)
                fault.reason, fault.leader = info.reason, info.metadata.get("leader", "")
            elif detail.type_url.endswith("/google.rpc.RetryInfo"):
                delay = wire.RetryInfo.FromString(detail.value).retry_delay
                fault.retry_delay = delay.ToTimedelta().total_seconds()
        return fault

    @property
    def turned_away(self) -> bool:
        """The scheduler refused the call before it did anything."""
        return self.reason in ("NOT_LEADER", "OVERLOADED")

    @property
    def unresolved(self) -> bool:
        """The scheduler's name could not be looked up. Only grpcio's text tells."""
        texts = "DNS resolution failed", "errors resolving"
        return self.kind is UnavailableError and any(text in self.message for text in texts)

    @property
    def passing(self) -> bool:
        """A later attempt may succeed."""
        return self.kind is UnavailableError or self.turned_away

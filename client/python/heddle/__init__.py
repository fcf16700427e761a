"""Heddle's Python SDK.

Every call has a deadline, finds the leader among the given schedulers, and is
repeated after a passing fault where that is safe. Results are the messages in
`heddle.v1`. Everything may be used from several threads.
"""

from . import v1
from ._app import App
from ._client import Client
from ._credentials import Credentials
from ._errors import (
    ApplicationError,
    ApplicationFailedError,
    ApplicationKilledError,
    ConflictError,
    DeadlineError,
    DeniedError,
    ExistsError,
    FullError,
    HeddleError,
    InvalidError,
    NotFoundError,
    UnauthenticatedError,
    UnavailableError,
)
from ._framework import Framework
from ._ledger import Update
from ._logs import Output
from ._messages import application, ended, request, word

__all__ = [
    "App",
    "ApplicationError",
    "ApplicationFailedError",
    "ApplicationKilledError",
    "Client",
    "ConflictError",
    "Credentials",
    "DeadlineError",
    "DeniedError",
    "ExistsError",
    "Framework",
    "FullError",
    "HeddleError",
    "InvalidError",
    "NotFoundError",
    "Output",
    "UnauthenticatedError",
    "UnavailableError",
    "Update",
    "application",
    "ended",
    "request",
    "v1",
    "word",
]

"""What proves the caller to a scheduler, and a scheduler to the caller."""

import json
import os
from dataclasses import dataclass, field
from pathlib import Path

from ._errors import InvalidError

_FILE_KEYS = {
    "ca": "ca",
    "serverName": "server_name",
    "token": "token",
    "certificate": "certificate",
    "key": "key",
}


@dataclass(frozen=True, kw_only=True)
class Credentials:
    """A token, or a certificate and its key, for use over TLS. All but the token is PEM text.

    `ca` signed the schedulers' certificate; the default is gRPC's roots.
    `server_name` is expected in that certificate; the default is the host dialed.
    """

    ca: str = ""
    server_name: str = ""
    token: str = field(default="", repr=False)
    certificate: str = ""
    key: str = field(default="", repr=False)

    def __post_init__(self) -> None:
        if bool(self.certificate) != bool(self.key):
            raise InvalidError("a certificate and its key go together")
        # gRPC would refuse such a token too, but would print it.
        if not (self.token.isascii() and self.token.isprintable()):
            raise InvalidError("the token has a line end or another character that no token has")

    @classmethod
    def load(cls, path: str | os.PathLike[str]) -> "Credentials":
        """Read a file made by `heddle credentials`."""
        try:
            fields = json.loads(Path(path).read_bytes())
        except (OSError, ValueError) as error:
            raise InvalidError(f"cannot read credentials from {path}: {error}") from None
        if not isinstance(fields, dict) or not all(
            key in _FILE_KEYS and isinstance(value, str) for key, value in fields.items()
        ):
            raise InvalidError(f"{path} is not a client's file from `heddle credentials`")
        if not fields.get("token") and not fields.get("certificate"):
            raise InvalidError(f"{path} has neither a token nor a certificate")
        return cls(**{_FILE_KEYS[key]: value for key, value in fields.items()})

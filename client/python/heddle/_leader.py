"""Connects to a cluster's schedulers and keeps track of which one leads."""

import ipaddress
import os
import re
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from queue import SimpleQueue
from typing import Any
from urllib.request import proxy_bypass

import grpc

from . import _wire_pb2 as wire
from ._attempt import Attempt
from ._credentials import Credentials
from ._errors import Fault, HeddleError, InvalidError, UnavailableError

SERVICE = "heddle.v1.SchedulerService"

# How often a scheduler with calls in flight is checked, and how long it has to answer.
_PATIENCE = 1.0
_SERVING = 1
_REDIAL_EVERY = 1.0

# Sizes and keepalives are those of proto/heddle/v1/transport.go.
_CHANNEL_OPTIONS: dict[str, int | str] = {
    "grpc.max_receive_message_length": (1 << 31) - 1,
    # An error's text travels as metadata, and past gRPC's 8 KiB its code is lost with it.
    "grpc.max_metadata_size": 16 << 20,
    "grpc.keepalive_time_ms": 10_000,
    "grpc.keepalive_timeout_ms": 10_000,
    # Later releases of grpcio wait this long for the answer instead, by default a minute.
    "grpc.http2.ping_timeout_ms": 10_000,
    "grpc.http2.max_pings_without_data": 0,
    # gRPC's own waits grow to minutes, long after a scheduler is back or has moved.
    "grpc.initial_reconnect_backoff_ms": 100,
    "grpc.max_reconnect_backoff_ms": 1000,
    "grpc.dns_min_time_between_resolutions_ms": 1000,
    "grpc.use_local_subchannel_pool": 1,
}


def parse_addresses(addresses: str | Sequence[str]) -> list[str]:
    text = addresses if isinstance(addresses, str) else ",".join(addresses)
    parsed = list(dict.fromkeys(part.strip() for part in text.split(",")))
    for address in parsed:
        match = re.fullmatch(r"(?:[\w.-]+|\[[0-9A-Fa-f:.]+\]):([0-9]{1,5})", address)
        if not match or not 0 < int(match[1]) < 65536:
            raise InvalidError(
                f"scheduler address {address!r} is not host:port, such as 127.0.0.1:7070"
            )
    return parsed


def is_loopback(address: str) -> bool:
    host = address.rpartition(":")[0].strip("[]")
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"


def _proxy_options(address: str) -> dict[str, int | str]:
    """Choose a proxy as Go does. grpcio would take http_proxy too, and ignores capitals."""
    proxy = os.getenv("HTTPS_PROXY") or os.getenv("https_proxy")
    if not proxy or is_loopback(address) or proxy_bypass(address):
        return {"grpc.enable_http_proxy": 0}
    return {"grpc.http_proxy": proxy if "://" in proxy else f"http://{proxy}"}


class _Member:
    def __init__(self, address: str, tls: Credentials | None) -> None:
        self.address = address
        self.calls: set[Attempt] = set()
        self._tls = tls
        self._dialing = threading.Lock()
        self._closed = False
        self.channel, self._dialed = self._dial(), time.monotonic()

    def redial(self) -> None:
        """Replace a channel whose lookup failed: no option shortens its wait of up to 2 min."""
        with self._dialing:
            if self._closed or time.monotonic() - self._dialed < _REDIAL_EVERY:
                return
            stale, self.channel, self._dialed = self.channel, self._dial(), time.monotonic()
        # Closing would cancel them, and a cancelled call is not repeated.
        for call in self.calls.copy():
            call.fail(Fault(UnavailableError, f"{self.address} could not be looked up"))
        stale.close()

    def close(self) -> None:
        with self._dialing:
            self._closed = True
        self.channel.close()

    def _dial(self) -> Any:
        address, tls = self.address, self._tls
        options = _CHANNEL_OPTIONS | _proxy_options(address)
        if tls is None:
            return grpc.insecure_channel(f"dns:///{address}", list(options.items()))
        if tls.server_name:
            options["grpc.ssl_target_name_override"] = tls.server_name
        pems = (text.encode() or None for text in (tls.ca, tls.key, tls.certificate))
        return grpc.secure_channel(
            f"dns:///{address}", grpc.ssl_channel_credentials(*pems), list(options.items())
        )

    def leads(self) -> bool:
        request = wire.HealthCheckRequest(service=SERVICE).SerializeToString()
        try:
            reply = self.channel.unary_unary("/grpc.health.v1.Health/Check")(request, _PATIENCE)
        except grpc.RpcError as error:
            if Fault.of(error).unresolved:
                self.redial()
            return False
        except ValueError:  # The channel is closed.
            return False
        return wire.HealthCheckResponse.FromString(reply).status == _SERVING


class Group:
    """The schedulers of one cluster."""

    def __init__(self, addresses: list[str], tls: Credentials | None) -> None:
        self.addresses = addresses
        self._members = [_Member(address, tls) for address in addresses]
        self._current = self._members[0]
        self._closed = threading.Event()
        # Attempts are begun and cancelled on a thread that no interrupt reaches.
        self._jobs: SimpleQueue[Callable[[], None] | None] = SimpleQueue()
        threading.Thread(target=self._do_jobs, name="heddle-jobs", daemon=True).start()
        if len(addresses) > 1:
            threading.Thread(target=self._patrol, name="heddle-patrol", daemon=True).start()

    def close(self) -> None:
        self._closed.set()
        for member in self._members:
            member.close()
            for call in member.calls.copy():
                call.fail(Fault(HeddleError, "the client is closed"))
                self._jobs.put(call.cancel)
        self._jobs.put(None)

    @contextmanager
    def attempt(self, start: Callable[[Any], Any]) -> Iterator[Attempt]:
        """Start a call on the presumed leader's channel, and cancel it on the way out.

        A failure is raised as a Fault. If the scheduler was unavailable, the next attempt
        goes to another.
        """
        member = self._current
        call = Attempt(lambda: start(member.channel))
        try:
            member.calls.add(call)
            self._require_open()
            self._jobs.put(call.begin)
            yield call
        except Fault as fault:
            self._require_open()
            if fault.unresolved:
                self._jobs.put(member.redial)
            if fault.kind is UnavailableError and self._current is member:
                self._current = self._successor(member, fault.leader)
            raise
        finally:
            member.calls.discard(call)
            self._jobs.put(call.cancel)

    def _do_jobs(self) -> None:
        while job := self._jobs.get():
            job()

    def _require_open(self) -> None:
        if self._closed.is_set():
            raise HeddleError("the client is closed") from None

    def _successor(self, member: _Member, named: str) -> _Member:
        # Only given addresses are ever called, so credentials go nowhere else.
        if named in self.addresses and named != member.address:
            return self._members[self.addresses.index(named)]
        return self._members[(self._members.index(member) + 1) % len(self._members)]

    def _patrol(self) -> None:
        """Rescue calls from a leader that is paused or cut off, and neither answers nor refuses.

        Silence alone moves nothing, since a leader may be merely slow: another must claim to lead.
        """
        while not self._closed.wait(_PATIENCE):
            for silent in self._members:
                if not silent.calls or silent.leads():
                    continue
                if heir := next((m for m in self._members if m is not silent and m.leads()), None):
                    self._current = heir
                    for call in silent.calls.copy():
                        call.fail(Fault(UnavailableError, f"{silent.address} has gone silent"))

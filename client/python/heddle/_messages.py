"""Builds the API's messages from plain Python values, and reads their enums as words."""

import re
from collections.abc import Iterable, Mapping
from datetime import timedelta
from typing import Any

from google.protobuf.duration_pb2 import Duration
from google.protobuf.message import Message
from google.protobuf.wrappers_pb2 import Int32Value

from . import v1
from ._errors import InvalidError

# A length of time: seconds, a timedelta, or text such as "90s", "1h30m" or "2d".
Span = float | timedelta | str
# One text, or several.
Texts = str | Iterable[str]

_SECONDS = {
    "ns": 1e-9, "us": 1e-6, "µs": 1e-6, "ms": 1e-3,
    "s": 1, "m": 60, "h": 3600, "d": 86400, "w": 604800,
}
_SPAN_PART = re.compile(rf"([0-9]+(?:\.[0-9]*)?|\.[0-9]+)({'|'.join(_SECONDS)})")


def request(
    name: str = "tasks",
    *,
    count: int = 1,
    resources: Mapping[str, str | float] | None = None,
    gang: bool = False,
    within: str = "",
    time_limit: Span | None = None,
    checkpoint: Span | None = None,
    after: Span | None = None,
    pool: str = "",
    node_selector: Mapping[str, Texts] | None = None,
    prefer_nodes: Texts = (),
    prefer_racks: Texts = (),
    command: Iterable[str] = (),
    env: Mapping[str, str] | None = None,
    payload: bytes = b"",
    inputs: Texts = (),
    workdir: str = "",
    duration: Span | None = None,
    start_delay: Span | None = None,
    failure_rate: float = 0,
    seed: int = 0,
    yields: bool = False,
) -> v1.Request:
    """Describe `count` equal containers, each with resources such as {"cpu": 2, "memory": "4Gi"}.

    With a `command` or a `payload` they run on nodes that run programs. Otherwise they are
    fake, and behave as the arguments from `duration` on say. With no duration they run until
    they are stopped.
    """
    if isinstance(command, str):
        raise InvalidError('a command is a list of arguments, such as ["python", "train.py"]')
    fake = v1.FakeContainer(
        duration=to_duration(duration),
        start_delay=to_duration(start_delay),
        failure_rate=failure_rate,
        seed=seed,
        yields=yields,
    )
    return v1.Request(
        name=name,
        count=count,
        resources={key: str(amount) for key, amount in (resources or {}).items()},
        gang=gang,
        within=within,
        time_limit=to_duration(time_limit),
        checkpoint=to_duration(checkpoint),
        after=to_duration(after),
        pool=pool,
        node_selector={
            label: v1.LabelValues(values=texts(values))
            for label, values in (node_selector or {}).items()
        },
        prefer_nodes=texts(prefer_nodes),
        prefer_racks=texts(prefer_racks),
        command=command,
        env=env,
        payload=payload,
        inputs=texts(inputs),
        workdir=workdir,
        fake=fake if fake.ListFields() else None,
    )


def application(
    name: str = "",
    *requests: v1.Request,
    queue: str = "",
    user: str = "",
    groups: Texts = (),
    priority: int | None = None,
    master: v1.Request | None = None,
    gang: bool = False,
    open: bool = False,
    lifetime: Span | None = None,
    max_retries: int | None = None,
    max_master_restarts: int | None = None,
    labels: Mapping[str, str] | None = None,
    depends_on: Texts = (),
    lease: Span | None = None,
    at_most_once: bool = False,
) -> v1.ApplicationSpec:
    """Describe an application. An empty name is generated. An `open` one is a framework's."""
    return v1.ApplicationSpec(
        name=name,
        requests=requests,
        queue=queue,
        user=user,
        groups=texts(groups),
        priority=_optional(priority),
        master=master,
        gang=gang,
        open=open,
        lifetime=to_duration(lifetime),
        max_retries=_optional(max_retries),
        max_master_restarts=_optional(max_master_restarts),
        labels=labels,
        depends_on=texts(depends_on),
        lease=to_duration(lease),
        at_most_once=at_most_once,
    )


def word(message: Message, field: str) -> str:
    """Read an enum field as the CLI shows it: word(app, "state") may be "running".

    An unspecified or unknown value is "".
    """
    words = _words(message.DESCRIPTOR.fields_by_name[field].enum_type)
    return words.get(getattr(message, field), "")


def ended(app: v1.Application) -> bool:
    """Tell whether the application has finished, failed or been killed."""
    return app.state >= v1.APPLICATION_STATE_FINISHED


def parse_words(enum: Any, words: Texts) -> list[Any]:
    numbers = {text: number for number, text in _words(enum.DESCRIPTOR).items()}
    try:
        return [numbers[text.lower()] for text in texts(words)]
    except KeyError as unknown:
        raise InvalidError(f"{unknown} is not one of {', '.join(numbers)}") from None


def texts(given: Texts) -> list[str]:
    return [given] if isinstance(given, str) else list(given)


def to_duration(span: Span | None) -> Duration | None:
    if span is None:
        return None
    if isinstance(span, str):
        span = _seconds(span)
    message = Duration()
    message.FromTimedelta(span if isinstance(span, timedelta) else timedelta(seconds=span))
    return message


def _seconds(span: str) -> float:
    text = span.replace(" ", "")
    if text != "0" and (not text or _SPAN_PART.sub("", text)):
        raise InvalidError(f"{span!r} is not a duration such as 90s, 1h30m or 2d")
    return sum(float(number) * _SECONDS[unit] for number, unit in _SPAN_PART.findall(text))


def _optional(number: int | None) -> Int32Value | None:
    return None if number is None else Int32Value(value=number)


def _words(enum: Any) -> dict[int, str]:
    prefix = enum.values_by_number[0].name.removesuffix("UNSPECIFIED")
    return {
        value.number: value.name.removeprefix(prefix).lower().replace("_", "-")
        for value in enum.values
        if value.number != 0
    }

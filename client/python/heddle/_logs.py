"""Reads what an application's tasks wrote, through the scheduler, from the nodes that keep it."""

import time
from collections.abc import Generator
from dataclasses import dataclass

from . import v1
from ._connection import Connection
from ._errors import ConflictError, NotFoundError
from ._messages import ended

_FOLLOW_PAUSE = 0.25


@dataclass(frozen=True)
class Output:
    """A piece of a log."""

    log: v1.Log
    data: bytes
    #: How many bytes just before `data` are no longer kept.
    dropped: int


class LogReader:
    """Remembers how much of each log has been yielded."""

    def __init__(self, connection: Connection, listing: v1.ListLogsRequest) -> None:
        self._connection = connection
        self._listing = listing
        self._offsets: dict[str, int] = {}

    def run(self, follow: bool) -> Generator[Output, None, None]:
        status = v1.GetApplicationRequest(id=self._listing.id)
        while True:
            # An exit is reported after the output, so a look that follows the end misses nothing.
            app = self._connection.call(status, v1.GetApplicationResponse).application
            silent = yield from self._catch_up()
            if not follow or ended(app) and app.running == 0:
                break
            time.sleep(_FOLLOW_PAUSE)
        if silent:
            nodes = ", ".join(sorted(silent))
            raise ConflictError(f"some output may be missing: no answer from {nodes}")

    def _catch_up(self) -> Generator[Output, None, set[str]]:
        silent: set[str] = set()
        while True:
            page = self._connection.call(self._listing, v1.ListLogsResponse)
            silent.update(page.silent_nodes)
            for log in page.logs:
                try:
                    if log.node not in silent:
                        yield from self._read(log)
                except ConflictError:
                    silent.add(log.node)
                except NotFoundError:
                    pass  # It has been removed since it was listed.
            self._listing.page_token = page.next_page_token
            if not page.next_page_token:
                return silent

    def _read(self, log: v1.Log) -> Generator[Output, None, None]:
        while (offset := self._offsets.get(log.container, 0)) < log.size:
            request = v1.ReadLogRequest(
                id=self._listing.id, container=log.container, node=log.node, offset=offset
            )
            piece = self._connection.call(request, v1.ReadLogResponse)
            if not piece.data:
                return
            self._offsets[log.container] = piece.offset + len(piece.data)
            yield Output(log, piece.data, piece.offset - offset)

"""One application: reading it, following it and ending it."""

from collections.abc import Generator
from contextlib import closing
from dataclasses import dataclass, field

from . import v1
from ._connection import Connection
from ._errors import ApplicationFailedError, ApplicationKilledError, DeniedError, UnavailableError
from ._framework import Framework
from ._logs import LogReader, Output
from ._messages import ended


@dataclass(frozen=True)
class App:
    """Refers to an application: by `id` if that is set, and else to the latest with the `name`."""

    _connection: Connection = field(repr=False, compare=False)
    name: str = ""
    id: str = ""

    def get(self) -> v1.Application:
        """Return the application's state and figures."""
        return self._get().application

    def spec(self) -> v1.ApplicationSpec:
        """Return what was submitted, with its defaults filled in."""
        reply = self._get()
        if not reply.HasField("spec"):
            raise DeniedError(
                "only its user and its queue's administrators may read an application's spec"
            )
        return reply.spec

    def explain(self) -> v1.Explanation:
        """Say why the application waits, and what it has lost."""
        request = v1.ExplainRequest(name=self.name, id=self.id)
        return self._connection.call(request, v1.ExplainResponse).explanation

    def update(
        self, *, priority: int | None = None, queue: str = "", held: bool | None = None
    ) -> v1.Application:
        """Change the priority or the queue, or hold or release it. The rest stays as it is."""
        request = v1.UpdateApplicationRequest(id=self._pin(), queue=queue)
        if priority is not None:
            request.priority.value = priority
        if held is not None:
            request.held.value = held
        return self._connection.call(request, v1.UpdateApplicationResponse).application

    def kill(self, message: str = "") -> v1.Application:
        """End the application, saying why. It changes nothing in one that has ended."""
        request = v1.KillApplicationRequest(id=self._pin(), message=message)
        return self._connection.call(request, v1.KillApplicationResponse).application

    def finish(self, failure: str = "") -> v1.Application:
        """End an open application: as finished, or as failed if `failure` is not empty."""
        request = v1.FinishApplicationRequest(id=self._pin(), failure=failure)
        return self._connection.call(request, v1.FinishApplicationResponse).application

    def wait(self, timeout: float | None = None) -> v1.Application:
        """Return the application once it has finished.

        Raises ApplicationFailedError or ApplicationKilledError if it ends otherwise, and
        DeadlineError after `timeout` seconds.
        """
        with closing(self.progress(timeout)) as progress:
            app = next(filter(ended, progress), None)
        if app is None:
            raise UnavailableError("the watch ended before the application did")
        why = f": {app.message}" if app.message else ""
        if app.state == v1.APPLICATION_STATE_FAILED:
            raise ApplicationFailedError(f"{app.name} failed{why}", app)
        if app.state == v1.APPLICATION_STATE_KILLED:
            raise ApplicationKilledError(f"{app.name} was killed{why}", app)
        return app

    def watch(
        self, timeout: float | None = None
    ) -> Generator[v1.WatchApplicationResponse, None, None]:
        """Yield figures and events until the application has ended and its containers have left.

        It starts with a snapshot, and resumes as Client.watch_events does.
        """
        return self._watch(False, timeout)

    def progress(self, timeout: float | None = None) -> Generator[v1.Application, None, None]:
        """Watch without the events, which costs far less for a large application."""
        with closing(self._watch(True, timeout)) as messages:
            for message in messages:
                yield message.application

    def logs(
        self, *, request: str = "", task: int | None = None, follow: bool = False
    ) -> Generator[Output, None, None]:
        """Yield what the tasks wrote, the oldest attempt first; with `follow`, until the end.

        If some node does not answer, it yields the rest and then raises ConflictError.
        """
        listing = v1.ListLogsRequest(id=self._pin(), request=request)
        if task is not None:
            listing.task.value = task
        return LogReader(self._connection, listing).run(follow)

    def framework(self) -> Framework:
        """Take charge of an application that was submitted as open."""
        return Framework(self._connection, self.get())

    def _get(self) -> v1.GetApplicationResponse:
        request = v1.GetApplicationRequest(name=self.name, id=self.id)
        return self._connection.call(request, v1.GetApplicationResponse)

    def _pin(self) -> str:
        # With the id, a repeated call cannot reach a later application that has the same name.
        return self.id or self.get().id

    def _watch(
        self, status_only: bool, timeout: float | None
    ) -> Generator[v1.WatchApplicationResponse, None, None]:
        request = v1.WatchApplicationRequest(name=self.name, id=self.id, status_only=status_only)

        def resume(message: v1.WatchApplicationResponse) -> None:
            request.id, request.cursor = request.id or message.application.id, message.cursor

        return self._connection.watch(request, v1.WatchApplicationResponse, resume, timeout)

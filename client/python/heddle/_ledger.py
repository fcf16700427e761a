"""Turns Allocate's replies into news, so that a snapshot repeats nothing and omits nothing."""

from collections import Counter
from copy import deepcopy
from dataclasses import dataclass, field

from . import v1


@dataclass(frozen=True)
class Update:
    """News of an application's containers. Handle the lists in order: one may be in several."""

    application: v1.Application
    #: How much more the application could get before a limit binds.
    headroom: dict[str, str]
    granted: list[v1.Container] = field(default_factory=list)
    #: Killed at their warning's deadline, unless they are released or reprieved first.
    warned: list[v1.Container] = field(default_factory=list)
    reprieved: list[v1.Container] = field(default_factory=list)
    #: Each has an outcome, unless it was lost with a leader. `application` has the true counts.
    exited: list[v1.Container] = field(default_factory=list)


class Ledger:
    """What a framework has been told."""

    def __init__(self, app: v1.Application) -> None:
        self.running: dict[str, v1.Container] = {}
        self.finished = _finished(app)
        # A leader may die before agents hear of a release, so released containers
        # that a snapshot mentions go into `repeat`, each in the field that it was sent in.
        self._released: dict[str, str] = {}
        self.repeat = v1.AllocateRequest()
        # Running containers that the latest snapshot has yet to mention.
        self._unconfirmed: dict[str, v1.Container] = {}

    def mark_released(self, how: str, ids: list[str]) -> None:
        for id in ids:
            # The first verdict stands.
            if id in self.running and self._released.get(id, "release") == "release":
                self._released[id] = how

    def apply(self, reply: v1.AllocateResponse) -> Update:
        update = Update(reply.application, dict(reply.headroom))
        self.repeat = v1.AllocateRequest()
        if reply.snapshot:
            self._unconfirmed = dict(self.running)
        for container in reply.granted:
            self._grant(update, container)
        for container in reply.warned:
            self._warn(update, container)
        for id in reply.reprieved:
            self._reprieve(update, id)
        for container in reply.exited:
            self._exit(update, container)
        if reply.snapshot or not reply.more:
            self.finished = _finished(reply.application)
        # A new leader learns what is running as the agents report, so absence proves
        # nothing until it has recovered.
        if not reply.more and reply.application.waiting_for != v1.WAIT_CAUSE_RECOVERY:
            for gone in deepcopy(list(self._unconfirmed.values())):
                gone.state = v1.CONTAINER_STATE_ENDED
                self._exit(update, gone)
        return update

    def _grant(self, update: Update, container: v1.Container) -> None:
        if container.id not in self.running:
            self.running[container.id] = _without_warning(container)
            update.granted.append(container)
        self._unconfirmed.pop(container.id, None)
        if container.id in self._released:
            getattr(self.repeat, self._released[container.id]).append(container.id)
        if container.HasField("warning"):
            self._warn(update, container)
        else:
            self._reprieve(update, container.id)

    def _warn(self, update: Update, container: v1.Container) -> None:
        known = self.running.get(container.id)
        if known is None:
            return
        if not known.HasField("warning") or known.warning.plan != container.warning.plan:
            update.warned.append(container)
        self.running[container.id] = container

    def _reprieve(self, update: Update, id: str) -> None:
        known = self.running.get(id)
        if known is not None and known.HasField("warning"):
            self.running[id] = _without_warning(known)
            update.reprieved.append(self.running[id])

    def _exit(self, update: Update, container: v1.Container) -> None:
        if container.outcome == v1.OUTCOME_FINISHED:
            self.finished[container.request] += 1
        if self.running.pop(container.id, None) is not None:
            update.exited.append(container)
        self._unconfirmed.pop(container.id, None)
        self._released.pop(container.id, None)


def _finished(app: v1.Application) -> Counter[str]:
    return Counter({request.name: request.finished for request in app.requests})


def _without_warning(container: v1.Container) -> v1.Container:
    if container.HasField("warning"):
        container = deepcopy(container)
        container.ClearField("warning")
        container.state = v1.CONTAINER_STATE_RUNNING
    return container

"""The client of one cluster."""

import os
from collections.abc import Generator, Iterator, Mapping, Sequence
from datetime import datetime
from typing import Any

from google.protobuf.message import Message

from . import v1
from ._app import App
from ._connection import Connection, M
from ._credentials import Credentials
from ._errors import InvalidError
from ._leader import Group, is_loopback, parse_addresses
from ._messages import Texts, parse_words, texts


class Client:
    """Calls one cluster. It connects when the first call is made; close it, or use `with`.

    `addresses` lists every scheduler as host:port. The default is HEDDLE_SCHEDULER, or else
    127.0.0.1:7070. `credentials` turn TLS on; the default is the file in HEDDLE_CREDENTIALS.
    A `token` in their place travels without TLS, and so only to loopback unless `insecure` is
    set. `timeout` bounds each call with all its retries, in seconds.
    """

    def __init__(
        self,
        addresses: str | Sequence[str] = (),
        *,
        credentials: Credentials | str | os.PathLike[str] | None = None,
        token: str = "",
        insecure: bool = False,
        timeout: float = 30,
    ) -> None:
        parsed = parse_addresses(addresses or os.getenv("HEDDLE_SCHEDULER") or "127.0.0.1:7070")
        if not timeout > 0:
            raise InvalidError(f"the timeout, {timeout}, is not above zero")
        if token and credentials:
            raise InvalidError("give credentials or a token, but not both")
        remote = [address for address in parsed if not is_loopback(address)]
        if token and remote and not insecure:
            raise InvalidError(
                f"the token would travel to {remote[0]} in clear text: put it in Credentials, "
                "or set insecure if the network is trusted"
            )
        tls = None if token else credentials or os.getenv("HEDDLE_CREDENTIALS") or None
        if tls is not None and not isinstance(tls, Credentials):
            tls = Credentials.load(tls)
        bearer = (tls or Credentials(token=token)).token
        self._connection = Connection(Group(parsed, tls), bearer, timeout)

    def __enter__(self) -> "Client":
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def close(self) -> None:
        """End the client's calls and connections."""
        self._connection.group.close()

    def call(self, request: Message, reply: type[M], timeout: float | None = None) -> M:
        """Make any unary call, such as call(v1.GetNodeRequest(name="n"), v1.GetNodeResponse).

        It gets the same deadlines, retries, request ids and errors as the shorter forms.
        """
        return self._connection.call(request, reply, timeout)

    def submit(self, spec: v1.ApplicationSpec, *, request_id: str = "") -> App:
        """Return once the application is durable. It is accepted once for each request id."""
        request = v1.SubmitApplicationRequest(application=spec, request_id=request_id)
        accepted = self.call(request, v1.SubmitApplicationResponse).application
        return App(self._connection, accepted.name, accepted.id)

    def dry_submit(self, spec: v1.ApplicationSpec) -> v1.SubmitApplicationResponse:
        """Say where the application would land, what would start and what would be preempted."""
        request = v1.SubmitApplicationRequest(application=spec, dry_run=True)
        return self.call(request, v1.SubmitApplicationResponse)

    def app(self, name: str = "", *, id: str = "") -> App:
        """Refer to an application. It makes no call."""
        return App(self._connection, name, id)

    def applications(
        self,
        *,
        queue: str = "",
        user: str = "",
        states: Texts = (),
        labels: Mapping[str, str] | None = None,
        search: str = "",
        newest_first: bool = False,
    ) -> Iterator[v1.Application]:
        """Yield the applications that match. States are words, such as "running"."""
        request = v1.ListApplicationsRequest(
            queue=queue,
            user=user,
            states=parse_words(v1.ApplicationState, states),
            labels=labels,
            search=search,
            newest_first=newest_first,
        )
        for page in self._pages(request, v1.ListApplicationsResponse):
            yield from page.applications

    def containers(
        self,
        *,
        application: str = "",
        queue: str = "",
        node: str = "",
        user: str = "",
        states: Texts = (),
    ) -> Iterator[v1.Container]:
        """Yield the containers that match and have not ended, oldest first."""
        request = v1.ListContainersRequest(
            application=application,
            queue=queue,
            node=node,
            user=user,
            states=parse_words(v1.ContainerState, states),
        )
        for page in self._pages(request, v1.ListContainersResponse):
            yield from page.containers

    def queues(self, under: str = "") -> Iterator[v1.Queue]:
        """Yield a queue and those below it, or all, parents first."""
        for page in self._pages(v1.ListQueuesRequest(queue=under), v1.ListQueuesResponse):
            yield from page.queues

    def nodes(
        self,
        *,
        pool: str = "",
        labels: Mapping[str, str] | None = None,
        states: Texts = (),
        search: str = "",
    ) -> Iterator[v1.Node]:
        """Yield the nodes that match, by name."""
        request = v1.ListNodesRequest(
            pool=pool, labels=labels, states=parse_words(v1.NodeState, states), search=search
        )
        for page in self._pages(request, v1.ListNodesResponse):
            yield from page.nodes

    def usage(
        self,
        *,
        since: datetime | None = None,
        until: datetime | None = None,
        by: str = "",
        queue: str = "",
        user: str = "",
    ) -> v1.ListUsageResponse:
        """Return the resource-seconds used and lost, and the period that they cover.

        `by` is "queue" or "user"; the default is each user in each leaf. A time with no zone
        is local.
        """
        request = v1.ListUsageRequest(queue=queue, user=user)
        if by:
            request.by = parse_words(v1.UsageKey, by)[0]
        if since:
            request.start_time.FromDatetime(since.astimezone())
        if until:
            request.end_time.FromDatetime(until.astimezone())
        whole = v1.ListUsageResponse()
        for page in self._pages(request, v1.ListUsageResponse):
            whole.usage.extend(page.usage)
            whole.start_time.CopyFrom(page.start_time)
            whole.end_time.CopyFrom(page.end_time)
        return whole

    def cluster(self) -> v1.Cluster:
        """Sum up the cluster."""
        return self.call(v1.GetClusterRequest(), v1.GetClusterResponse).cluster

    def queue(self, path: str) -> v1.Queue:
        """Return the queue with the path, such as "root.ml"."""
        return self.call(v1.GetQueueRequest(path=path), v1.GetQueueResponse).queue

    def node(self, name: str) -> v1.Node:
        """Return one node."""
        return self.call(v1.GetNodeRequest(name=name), v1.GetNodeResponse).node

    def container(self, id: str) -> v1.Container:
        """Return a container that has not ended."""
        return self.call(v1.GetContainerRequest(id=id), v1.GetContainerResponse).container

    def events(
        self,
        *,
        types: Texts = (),
        application: str = "",
        queue: str = "",
        node: str = "",
        limit: int = 0,
    ) -> v1.ListEventsResponse:
        """Return the latest events, oldest first, and a cursor that watch_events continues from."""
        request = v1.ListEventsRequest(filter=_filter(types, application, queue, node), limit=limit)
        return self.call(request, v1.ListEventsResponse)

    def watch_events(
        self,
        *,
        types: Texts = (),
        application: str = "",
        queue: str = "",
        node: str = "",
        cursor: str = "",
        snapshot: bool = False,
        timeout: float | None = None,
    ) -> Generator[v1.WatchEventsResponse, None, None]:
        """Yield batches of the cluster's events, and raise DeadlineError after `timeout` seconds.

        The first batch comes within the client's timeout. From then on the watch outlasts any
        outage, and resumes where it was. If that is no longer possible, a batch has `snapshot`
        set: forget what was known, and start again from it.
        """
        request = v1.WatchEventsRequest(
            filter=_filter(types, application, queue, node), cursor=cursor, snapshot=snapshot
        )

        def resume(batch: v1.WatchEventsResponse) -> None:
            # Without a cursor this is part of a snapshot, which can only be started again.
            request.cursor, request.snapshot = batch.cursor, not batch.cursor

        return self._connection.watch(request, v1.WatchEventsResponse, resume, timeout)

    def preempt(
        self,
        *,
        containers: Texts = (),
        application: str = "",
        queue: str = "",
        node: str = "",
        count: int = 0,
        for_application: str = "",
        dry_run: bool = False,
    ) -> v1.PreemptResponse:
        """Warn the containers that match every argument that is given.

        A repeat would take more, so a call that was cut off raises UnavailableError.
        """
        request = v1.PreemptRequest(
            containers=texts(containers),
            application=application,
            queue=queue,
            node=node,
            count=count,
            for_application=for_application,
            dry_run=dry_run,
        )
        return self.call(request, v1.PreemptResponse)

    def drain(self, node: str, *, evict: bool = False) -> v1.DrainNodeResponse:
        """Stop placing on a node and, with `evict`, warn its containers."""
        return self.call(v1.DrainNodeRequest(name=node, evict=evict), v1.DrainNodeResponse)

    def undrain(self, node: str) -> v1.Node:
        """Return a drained node to the cluster."""
        return self.call(v1.UndrainNodeRequest(name=node), v1.UndrainNodeResponse).node

    def config(self) -> str:
        """Return the configuration in force, as YAML."""
        return self.versioned_config()[0]

    def versioned_config(self) -> tuple[str, str]:
        """Return the configuration in force, and the version that `replace_config` takes."""
        reply = self.call(v1.GetConfigRequest(), v1.GetConfigResponse)
        return reply.yaml, reply.version

    def replace_config(self, version: str, yaml: str) -> str:
        """Apply a configuration in place of `version`, and return the new version.

        Raises ConflictError if the configuration has changed meanwhile.
        """
        request = v1.ApplyConfigRequest(yaml=yaml, replaces_version=version)
        return self.call(request, v1.ApplyConfigResponse).version

    def apply_config(self, yaml: str) -> None:
        """Replace the configuration, or have it refused whole."""
        self.call(v1.ApplyConfigRequest(yaml=yaml), v1.ApplyConfigResponse)

    def dry_apply_config(self, yaml: str) -> v1.Forecast:
        """Say what a configuration would do to running work."""
        request = v1.ApplyConfigRequest(yaml=yaml, dry_run=True)
        return self.call(request, v1.ApplyConfigResponse).forecast

    def _pages(self, request: Any, reply: type[M]) -> Iterator[M]:
        while True:
            page = self.call(request, reply)
            yield page
            request.page_token = getattr(page, "next_page_token")
            if not request.page_token:
                return


def _filter(types: Texts, application: str, queue: str, node: str) -> v1.EventFilter:
    return v1.EventFilter(
        types=parse_words(v1.EventType, types), application=application, queue=queue, node=node
    )

import signal
import unittest
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import grpc
from scripted import (
    CUT_OFF,
    NOT_LEADER,
    NOT_SERVING,
    OVERLOADED,
    SERVING,
    Down,
    Fail,
    Hang,
    Scripted,
    connect,
)

import heddle


class CallTest(unittest.TestCase):
    def test_a_repeated_submission_keeps_its_request_id(self) -> None:
        scheduler = Scripted(self, CUT_OFF, OVERLOADED, 'application {id: "a1-1"}')
        client = connect(self, scheduler)
        self.assertEqual(client.submit(heddle.application()).id, "a1-1")
        client.submit(heddle.application())
        client.submit(heddle.application(), request_id="mine")
        ids = scheduler.seen("request_id")
        self.assertEqual(ids, [ids[0]] * 3 + [ids[3], "mine"])
        self.assertNotIn(ids[0], ["", ids[3]])

    def test_preempt_is_repeated_only_if_it_did_nothing(self) -> None:
        down, scheduler = Down(self), Scripted(self, "", OVERLOADED, CUT_OFF, "")
        with self.assertRaisesRegex(heddle.UnavailableError, "may have taken effect"):
            connect(self, down, scheduler).preempt(count=1)
        self.assertEqual(len(scheduler.requests), 3)

    def test_kill_by_name_is_repeated_by_id(self) -> None:
        scheduler = Scripted(self, 'application {id: "a1-1"}', CUT_OFF, "")
        connect(self, scheduler).app("etl").kill()
        self.assertEqual(scheduler.seen("id"), ["", "a1-1", "a1-1"])

    def test_errors_have_a_class_and_are_not_repeated(self) -> None:
        for code, kind in {
            grpc.StatusCode.INVALID_ARGUMENT: heddle.InvalidError,
            grpc.StatusCode.NOT_FOUND: heddle.NotFoundError,
            grpc.StatusCode.ALREADY_EXISTS: heddle.ExistsError,
            grpc.StatusCode.UNAUTHENTICATED: heddle.UnauthenticatedError,
            grpc.StatusCode.PERMISSION_DENIED: heddle.DeniedError,
            grpc.StatusCode.FAILED_PRECONDITION: heddle.ConflictError,
            grpc.StatusCode.RESOURCE_EXHAUSTED: heddle.FullError,
            grpc.StatusCode.INTERNAL: heddle.HeddleError,
        }.items():
            scheduler = Scripted(self, Fail(code))
            with self.assertRaisesRegex(kind, "^because$"):
                connect(self, scheduler).cluster()
            self.assertEqual(len(scheduler.requests), 1)

    def test_follows_the_leader_among_the_given_addresses(self) -> None:
        leading, skipped, stranger = (Scripted(self, "") for _ in range(3))
        first, second = (
            Scripted(self, Fail(NOT_LEADER.code, NOT_LEADER.reason, named.address))
            for named in (stranger, leading)
        )
        client = connect(self, first, second, skipped, leading)
        client.cluster()
        client.cluster()
        calls = [len(s.requests) for s in (first, second, skipped, leading, stranger)]
        self.assertEqual(calls, [1, 1, 0, 2, 0])

    def test_leaves_a_hung_leader_only_when_another_leads(self) -> None:
        hung, heir = Scripted(self, Hang()), Scripted(self, "")
        hung.health, heir.health = None, NOT_SERVING
        client = connect(self, hung, heir)
        with ThreadPoolExecutor() as threads:
            call = threads.submit(client.cluster)
            watch = threads.submit(lambda: list(client.watch_events()))
            for _ in range(2):
                self.assertTrue(hung.checks.acquire(timeout=20))
            self.assertEqual([len(hung.requests), len(heir.requests)], [2, 0])
            heir.health = SERVING
            call.result()
            self.assertEqual(len(watch.result()), 1)

    def test_gives_up_soon_if_no_scheduler_was_ever_there(self) -> None:
        down = Down(self)
        with self.assertRaisesRegex(heddle.UnavailableError, f"scheduler at {down.address}"):
            connect(self, down, timeout=3600).cluster()

    def test_gives_up_at_the_timeout(self) -> None:
        with self.assertRaisesRegex(TimeoutError, "^NOT_LEADER$"):
            connect(self, Scripted(self, NOT_LEADER), timeout=1.5).cluster()
        client = connect(self, Scripted(self, Hang()), timeout=0.05)
        self.assertRaises(heddle.DeadlineError, client.cluster)
        self.assertRaises(heddle.DeadlineError, client.app("etl").wait)
        running = connect(self, Scripted(self, ["", Hang()])).app("etl")
        self.assertRaises(heddle.DeadlineError, running.wait, timeout=0.2)

    def test_closing_ends_a_watch(self) -> None:
        client = connect(self, Scripted(self, ["", Hang()]))
        watch = client.watch_events()
        next(watch)
        client.close()
        self.assertRaisesRegex(heddle.HeddleError, "closed", next, watch)
        self.assertRaisesRegex(heddle.HeddleError, "closed", client.cluster)

    def test_an_interrupt_at_any_moment_leaves_the_client_usable(self) -> None:
        client = connect(self, Scripted(self, ""), timeout=20)
        previous = signal.signal(signal.SIGALRM, signal.default_int_handler)
        self.addCleanup(signal.signal, signal.SIGALRM, previous)
        for microseconds in range(1, 1500, 5):
            with suppress(KeyboardInterrupt):
                signal.setitimer(signal.ITIMER_REAL, microseconds / 1e6)
                client.cluster()
                signal.setitimer(signal.ITIMER_REAL, 0)
        self.assertEqual(client.cluster().nodes, 0)

    def test_pages(self) -> None:
        scheduler = Scripted(
            self, 'nodes {name: "a"} next_page_token: "1"', CUT_OFF, 'nodes {name: "b"}'
        )
        self.assertEqual([node.name for node in connect(self, scheduler).nodes()], ["a", "b"])
        self.assertEqual(scheduler.seen("page_token"), ["", "1", "1"])


class WatchTest(unittest.TestCase):
    def test_resumes_from_the_cursor_or_with_a_whole_snapshot(self) -> None:
        scheduler = Scripted(
            self, ['cursor: "2"', CUT_OFF], NOT_LEADER, ["snapshot: true", CUT_OFF], 'cursor: "9"'
        )
        with self.assertLogs("heddle", "WARNING"):
            self.assertEqual(len(list(connect(self, scheduler).watch_events())), 3)
        self.assertEqual(scheduler.seen("cursor"), ["", "2", "2", ""])
        self.assertEqual(scheduler.seen("snapshot"), [False, False, False, True])

    def test_wait_stays_with_its_application(self) -> None:
        failed = 'application {name: "etl" state: APPLICATION_STATE_FAILED message: "why"}'
        scheduler = Scripted(self, ['application {id: "a1-1"}', CUT_OFF], failed)
        with self.assertLogs("heddle"), self.assertRaises(heddle.ApplicationFailedError) as raised:
            connect(self, scheduler).app("etl").wait()
        self.assertEqual(str(raised.exception), "etl failed: why")
        self.assertEqual(raised.exception.application.message, "why")
        self.assertEqual(scheduler.seen("id"), ["", "a1-1"])


class OptionsTest(unittest.TestCase):
    def test_a_token_travels_in_clear_text_only_to_loopback(self) -> None:
        scheduler = Scripted(self, "")
        connect(self, scheduler, token="secret").cluster()
        self.assertEqual(scheduler.metadata["authorization"], "Bearer secret")
        # This is refused before any channel is made.
        with self.assertRaisesRegex(heddle.InvalidError, "scheduler.invalid:7070 in clear text"):
            heddle.Client([scheduler.address, "scheduler.invalid:7070"], token="secret")

    def test_secrets_are_not_shown(self) -> None:
        shown = repr(heddle.Credentials(token="secret", certificate="c", key="secret"))
        with self.assertRaises(heddle.InvalidError) as raised:
            heddle.Credentials(token="secret\n")
        self.assertNotIn("secret", shown + str(raised.exception))

    def test_wrong_options(self) -> None:
        for address in "localhost", "http://localhost:7070", "localhost:70700", "localhost:1,":
            self.assertRaisesRegex(heddle.InvalidError, "host:port", heddle.Client, address)
        self.assertRaises(heddle.InvalidError, heddle.Client, timeout=0)
        self.assertRaises(heddle.InvalidError, heddle.Client, credentials=__file__)
        self.assertRaises(heddle.InvalidError, heddle.Client, credentials=__file__ + ".missing")

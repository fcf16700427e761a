"""Tests on real schedulers, which python_test.go starts."""

import os
import signal
import subprocess
import sys
import unittest
from datetime import datetime, timedelta
from pathlib import Path

import heddle

CPU = {"cpu": 1}


class LiveTest(unittest.TestCase):
    def setUp(self) -> None:
        self.client = heddle.Client()
        self.addCleanup(self.client.close)
        self.addCleanup(self.client.apply_config, self.client.config())
        self.client.apply_config("preemption: {grace: 1h}\nqueues: [{name: default}, {name: ml}]")

    def test_is_installed_from_the_wheel_with_its_types(self) -> None:
        package = Path(heddle.__file__).parent
        self.assertTrue(list(package.parent.glob("heddle-*.dist-info/WHEEL")))
        self.assertTrue((package / "py.typed").exists())
        self.assertTrue((package / "v1" / "scheduler_pb2.pyi").exists())

    def test_labels_dependencies_updates_and_verdicts(self) -> None:
        client, one = self.client, heddle.request(resources=CPU)
        labels = {"team": "vision"}
        spec = heddle.application("judge", one, open=True, lease="1h", labels=labels)
        first = client.submit(spec)
        second = client.submit(heddle.application("", one, depends_on="judge", at_most_once=True))
        self.assertEqual([app.name for app in client.applications(labels=labels)], ["judge"])
        self.assertEqual(heddle.word(second.get(), "waiting_for"), "dependency")
        moved = second.update(priority=0, queue="root.ml", held=True)
        self.assertEqual((moved.queue, moved.held), ("root.ml", True))
        self.assertFalse(second.update(held=False).held)

        framework = first.framework()
        framework.succeed(*next(update for update in framework.updates() if update.granted).granted)
        framework.renew()
        self.assertEqual(first.finish("enough").finished, 1)
        self.assertRaisesRegex(heddle.ApplicationFailedError, "depends on judge", second.wait)
        list(first.progress())

    def test_every_call(self) -> None:
        client = self.client
        client.dry_apply_config("queues: [{name: default}]")
        self.assertEqual([q.path for q in client.queues()], ["root", "root.default", "root.ml"])
        cursor = client.events().cursor

        spec = heddle.application("big", heddle.request(count=10, resources=CPU), queue="root.ml")
        self.assertEqual(client.dry_submit(spec).forecast.start_count, 8)
        app = client.submit(spec)
        self.assertRaises(heddle.ExistsError, client.submit, spec)
        status = next(status for status in app.progress() if status.running == 8)
        self.assertEqual(heddle.word(status, "state"), "running")
        self.assertEqual(client.app(id=app.id).spec().requests[0].count, 10)
        self.assertEqual(app.explain().waits[0].waiting, 2)
        self.assertEqual([a.name for a in client.applications(states="Running")], ["big"])
        self.assertRaisesRegex(ValueError, "one of waiting", list, client.applications(states="x"))
        self.assertEqual((client.cluster().running, client.queue("root.ml").running), (8, 8))
        usage = client.usage(since=datetime.now() - timedelta(days=1), by="queue", queue="root.ml")
        self.assertEqual([(u.queue, u.user) for u in usage.usage], [("root.ml", "")])
        self.assertGreater(usage.usage[0].used_resource_seconds["cpu"], 0)

        victim = next(client.containers(application="big")).id
        self.assertEqual(client.preempt(containers=victim).victim_count, 1)
        self.assertEqual(heddle.word(client.container(victim), "state"), "warned")
        batches = client.watch_events(types="preempt", cursor=cursor, timeout=30)
        self.assertEqual(next(e for batch in batches for e in batch.events).container.id, victim)

        self.assertEqual([node.name for node in client.nodes(states="ready")], ["n-0", "n-1"])
        client.drain("n-1")
        self.assertTrue(client.node("n-1").draining)
        self.assertFalse(client.undrain("n-1").draining)
        self.assertRaises(LookupError, client.node, "n-2")

        client.app("big").kill("enough")
        self.assertRaisesRegex(heddle.ApplicationKilledError, "big was killed: enough", app.wait)
        self.assertEqual(list(app.watch())[-1].application.running, 0)

    def test_a_stale_version_replaces_nothing(self) -> None:
        yaml, version = self.client.versioned_config()
        newer = self.client.replace_config(version, "queues: [{name: default}]")
        self.assertRaises(heddle.ConflictError, self.client.replace_config, version, yaml)
        self.assertEqual(self.client.replace_config(newer, yaml), version)

    def test_limits_and_gangs_reach_the_scheduler(self) -> None:
        tasks = heddle.request(resources=CPU, time_limit=7200, checkpoint=1800, within="rack")
        app = self.client.submit(heddle.application("", tasks, gang=True))
        spec = app.spec()
        app.kill()
        got = spec.requests[0]
        self.assertEqual((got.time_limit.seconds, got.checkpoint.seconds), (7200, 1800))
        self.assertEqual((got.within, spec.gang), ("rack", True))

    def test_a_long_error_arrives_whole(self) -> None:
        queues = "[{name: last, weight: -1}]"
        for _ in range(40):
            queues = f"[{{name: {'q' * 250}, queues: {queues}}}]"
        with self.assertRaises(heddle.InvalidError) as refused:
            self.client.apply_config(f"queues: {queues}")
        self.assertGreater(len(str(refused.exception)), 8 << 10)

    def test_zero_is_not_taken_for_unset(self) -> None:
        task = heddle.request(resources={"cpu": 0.5}, duration=timedelta(0), failure_rate=1)
        app = self.client.submit(heddle.application("", task, max_retries=0, priority=0))
        self.assertRaises(heddle.ApplicationFailedError, app.wait, 30)
        spec = app.spec()
        self.assertTrue(spec.requests[0].fake.HasField("duration") and spec.HasField("max_retries"))

    def test_a_framework_that_raises_fails_its_application(self) -> None:
        app = self.client.submit(heddle.application(open=True))
        with self.assertRaises(heddle.DeadlineError), app.framework() as framework:
            list(framework.updates(timeout=0.1))
        self.assertRaisesRegex(heddle.ApplicationFailedError, "DeadlineError", app.wait)

    def test_the_example_framework_handles_a_warning(self) -> None:
        example = Path(__file__).parent.parent / "examples" / "framework.py"
        with subprocess.Popen(
            [sys.executable, "-u", example],
            stdout=subprocess.PIPE,
            text=True,
            # A job in the background inherits an ignored SIGINT.
            preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
        ) as process:
            assert process.stdout
            try:
                for _ in range(3):
                    self.assertIn(" started on n-", process.stdout.readline())
                victim = self.client.preempt(application="trainer", count=1).victims[0].id
                self.assertIn(f"{victim} must yield (operator)", process.stdout.readline())
                after = process.stdout.readline() + process.stdout.readline()
                self.assertIn(f"{victim} left", after)
                self.assertIn(" started on n-", after)
            finally:
                process.send_signal(signal.SIGINT)
                try:
                    process.wait(30)
                finally:
                    process.kill()
        self.assertEqual(process.returncode, 0)
        final = list(self.client.app("trainer").progress())[-1]
        self.assertEqual(heddle.word(final, "state"), "finished")

    def test_credentials(self) -> None:
        address, files = os.environ["TEST_SECURE_SCHEDULER"], Path(os.environ["TEST_CREDENTIALS"])
        for user in "alice", "bob":  # One has a token and the other a certificate.
            with heddle.Client(address, credentials=files / f"{user}.json") as client:
                app = client.submit(heddle.application(user, open=True))
                self.assertEqual(app.get().user, user)
                self.assertRaises(heddle.DeniedError, client.drain, "n-0")
        with heddle.Client(address, credentials=files / "bob.json") as client:
            self.assertRaises(heddle.DeniedError, client.app("alice").spec)
        known = heddle.Credentials.load(files / "alice.json")
        wrong = heddle.Credentials(ca=known.ca, server_name=known.server_name, token="wrong")
        with heddle.Client(address, credentials=wrong) as client:
            self.assertRaises(heddle.UnauthenticatedError, client.cluster)

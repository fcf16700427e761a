import unittest
from collections.abc import Iterator

from scripted import Scripted, connect

import heddle

APPLICATION = 'application {id: "a" requests {name: "tasks" finished: 2}}'


def news(framework: heddle.Framework) -> Iterator[str]:
    for update in framework.updates():
        yield " ".join(
            f"{kind}={container.id}"
            for kind in ("granted", "warned", "reprieved", "exited")
            for container in getattr(update, kind)
        )


class FrameworkTest(unittest.TestCase):
    def test_turns_a_snapshot_into_news(self) -> None:
        c2, c3 = '{id: "c2" warning {plan: "p1"}}', '{id: "c3" warning {plan: "p1"}}'
        scheduler = Scripted(
            self,
            APPLICATION,
            f'snapshot: true granted [{{id: "c1"}}, {c2}, {{id: "c3"}}, {{id: "c4"}}] '
            f"warned [{c2}, {c3}]",
            "",
            "",
            f"snapshot: true granted {c2} application {{waiting_for: WAIT_CAUSE_RECOVERY}}",
            'more: true granted [{id: "c1"}, {id: "c3"}, {id: "c6"}]',
            'reprieved: "c2"',
            "application {finished: 1}",
            'exited {id: "c1"} application {state: APPLICATION_STATE_KILLED}',
        )
        framework = connect(self, scheduler).app("x").framework()
        updates = news(framework)
        self.assertEqual(
            next(updates), "granted=c1 granted=c2 granted=c3 granted=c4 warned=c2 warned=c3"
        )
        framework.release(framework.containers[0])
        framework.succeed(framework.containers[2])
        self.assertEqual(
            list(updates), ["granted=c6 reprieved=c3", "reprieved=c2 exited=c4", "", "exited=c1"]
        )
        self.assertEqual(scheduler.requests[6].release, ["c1"])
        self.assertEqual(scheduler.requests[6].succeeded, ["c3"])
        self.assertEqual([c.id for c in framework.containers], ["c2", "c3", "c6"])

    def test_ask_counts_only_the_finished_tasks_that_were_told(self) -> None:
        ahead = 'application {requests {name: "tasks" finished: 9}}'
        exited = 'exited {id: "c1" request: "tasks" outcome: OUTCOME_FINISHED}'
        scheduler = Scripted(self, APPLICATION, ahead, f"more: true {exited} {ahead}", "")
        framework = connect(self, scheduler).app("x").framework()
        framework.ask(heddle.request(count=5))
        next(framework.updates())
        framework.ask(heddle.request(count=5))
        self.assertEqual([r.asks[0].seen_finished.value for r in scheduler.requests[1::2]], [2, 3])

"""Keeps three workers running until it is interrupted.

A worker that is warned saves its work and leaves at once, and Heddle replaces it when there is
room. It finds the scheduler through HEDDLE_SCHEDULER, or else on this machine.
"""

from contextlib import suppress

import heddle

with heddle.Client() as client:
    app = client.submit(heddle.application("trainer", open=True))
    with app.framework() as framework, suppress(KeyboardInterrupt):
        framework.ask(heddle.request("workers", count=3, resources={"cpu": 1}))
        for update in framework.updates():
            for worker in update.granted:
                print(f"{worker.id} started on {worker.node}")
            for worker in update.warned:
                reason = heddle.word(worker.warning, "reason")
                print(f"{worker.id} must yield ({reason}): saving its work")
                framework.release(worker)
            for worker in update.exited:
                print(f"{worker.id} left")

"""Tests on a node that runs real programs, which python_test.go starts."""

import os
import unittest
from pathlib import Path

import heddle


class ProgramTest(unittest.TestCase):
    def test_a_program_gets_its_request_and_its_output_and_exit_come_back(self) -> None:
        credentials = Path(os.environ["TEST_CREDENTIALS"], "nobody.json")
        tasks = heddle.request(
            count=2,
            resources={"cpu": 1},
            command=["sh", "-c", "cat; echo $WORD $HEDDLE_TASK"],
            env={"WORD": "task"},
            payload=b"\xff",
        )
        with heddle.Client(os.environ["TEST_SECURE_SCHEDULER"], credentials=credentials) as client:
            app = client.submit(heddle.application("program", tasks))
            output = b"".join(piece.data for piece in app.logs(task=1, follow=True))
            self.assertEqual(output, b"\xfftask 1\n")
            self.assertEqual({piece.log.task for piece in app.logs()}, {0, 1})
            self.assertEqual([a.HasField("exit_code") for a in app.explain().attempts], [True] * 2)

    def test_a_command_is_a_list(self) -> None:
        self.assertRaises(heddle.InvalidError, heddle.request, command="python train.py")

import unittest

import heddle


class Durations(unittest.TestCase):
    def test_text_is_read_as_on_the_command_line(self) -> None:
        for text, milliseconds in {
            "0": 0, "1.5s": 1500, "250ms": 250, "1h 30m": 5_400_000, "2d": 172_800_000
        }.items():
            spec = heddle.application(lifetime=text)
            self.assertEqual(spec.lifetime.ToMilliseconds(), milliseconds, text)

    def test_other_text_is_refused(self) -> None:
        for text in ["", "5", "-1s", "2days", "1h30"]:
            with self.assertRaisesRegex(heddle.InvalidError, "such as 90s"):
                heddle.request(duration=text)

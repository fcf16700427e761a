"""Prints `go test -json` as plain `go test` would, and fails on a failed or skipped test."""

import collections
import json
import os
import sys

output = collections.defaultdict(list)
counts = collections.Counter()
faulty = False
for event in map(json.loads, sys.stdin):
    action, test = event["Action"], event.get("Test")
    key = event.get("Package"), test
    if action == "build-output":
        print(event["Output"], end="")
    elif action == "output":
        output[key].append(event["Output"])
    elif action in ("pass", "fail", "skip"):
        lines = output.pop(key, [])
        excused = action == "skip" and (not test or not os.path.isdir("../shared"))
        if action != "pass" and not excused:
            faulty = True
            print("".join(lines), end="", flush=True)
        elif action == "pass" and not test:
            print(lines[-1], end="", flush=True)
        if test:
            counts[action] += 1

# What is left belongs to tests that never ended: a panic or a timeout.
for lines in output.values():
    print("".join(lines), end="")
print(f"{counts['pass']} passed, {counts['fail']} failed, {counts['skip']} skipped")
sys.exit(faulty or not counts["pass"])

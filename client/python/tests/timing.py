"""Times the SDK on the scheduler that python_test.go starts. It prints a rate and a unit a line."""

import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor

import heddle

CALLS = 2000
# No node has this resource, so the applications stay to be explained and listed.
REQUEST = heddle.request(count=1, resources={"absent": 1})


def report(unit: str, work: Callable[[], int]) -> None:
    began = time.perf_counter()
    done = work()
    print(done / (time.perf_counter() - began), unit)


def repeat(call: Callable[[], object], threads: int) -> int:
    with ThreadPoolExecutor(threads) as pool:
        return len(list(pool.map(lambda _: call(), range(CALLS))))


with heddle.Client() as client:
    spec = heddle.application("", REQUEST)
    app = client.submit(spec)
    report("submits/s", lambda: repeat(lambda: client.submit(spec), 1))
    report("submits-by-16-threads/s", lambda: repeat(lambda: client.submit(spec), 16))
    report("explains/s", lambda: repeat(app.explain, 1))
    report("listed-apps/s", lambda: sum(1 for _ in client.applications()))

"""The stopwatch. It needs no package, so that a peer's interpreter can use it."""

import time
from collections.abc import Callable
from timeit import Timer
from typing import Any, TypeVar

from benchmarks.settings import QUICK

#: Seconds, alone or followed by a result.
Time = TypeVar("Time", float, tuple[float, Any])

MIN_RUNS = 3
LONG_SECONDS = 1.0
SHORTEST_RUN = 2e-4


def wait_until_idle() -> None:
    """Wait for BLAS and OpenMP threads, which spin for a while after their call."""
    for _ in range(50):
        before = time.process_time()
        time.sleep(0.01)
        if time.process_time() - before < 0.002:
            return


def measure(
    call: Callable[[], Any],
    setup: Callable[[], Any] | None = None,
    budget: float = 0.1,
) -> tuple[float, Any]:
    """Return the least time of `call` in seconds, and its first result.

    The first run is the warm-up: as the slowest, it counts only if it takes so
    long that there is no other.

    Parameters
    ----------
    call : callable
        What is timed. It runs `MIN_RUNS` times, or until `LONG_SECONDS` have passed.
    setup : callable, optional
        Runs before every call, off the clock, to undo what the last one changed.
    budget : float
        Seconds for which a short call is repeated.
    """
    wait_until_idle()
    if setup:
        setup()
    start = time.perf_counter()
    result = call()
    best = time.perf_counter() - start

    timer = Timer(call, setup or "pass")
    runs = 1
    while not QUICK:
        spent = time.perf_counter() - start
        if spent > (budget if runs >= MIN_RUNS else max(budget, LONG_SECONDS)):
            break
        number = 1 if setup else max(1, int(SHORTEST_RUN / max(best, 1e-8)))
        best = min(best, timer.timeit(number) / number)
        runs += 1
    return best, result


def in_turns(*timers: Callable[[], Time], rounds: int = 3) -> list[Time]:
    """Return the least time that each of `timers` gives, when they take turns.

    A shared machine's speed changes from second to second. Turns give each contender
    the same chance of a quiet spell.
    """
    turns = [[timer() for timer in timers] for _ in range(1 if QUICK else rounds)]
    return [
        min(times, key=lambda time: time[0] if isinstance(time, tuple) else time)
        for times in zip(*turns, strict=True)
    ]


def best_time(
    call: Callable[[], Any],
    setup: Callable[[], Any] | None = None,
    budget: float = 0.1,
) -> float:
    """Return the least time of `call` in seconds; see `measure`."""
    return measure(call, setup, budget)[0]

"""Python threads over kernels that release the GIL.

Threads last for one call, so nothing is left to hang in a forked child. They come
from `_thread`: `threading` waits for each to start, which is a fifth of a short call,
and `concurrent.futures` refuses work once the main thread has ended, when a program
may still be training in another.
"""

import _thread
import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from queue import Empty, SimpleQueue
from typing import TypeVar

from csom.validation import check_count

Task = TypeVar("Task")

# Costs are rough counts of nanoseconds on one core.
WORTH_A_THREAD = 300_000
#: The longest that the calling thread stays in a kernel, deaf to Ctrl-C.
RESPONSIVE = 30_000_000

_requested: int | None = None


def set_num_threads(n_threads: int | None) -> None:
    """Set how many threads csom may use in this process. Results never depend on it.

    Parameters
    ----------
    n_threads : int or None
        None restores the default: the cores that the process may run on, or
        ``OMP_NUM_THREADS`` if that is fewer.
    """
    global _requested
    _requested = None if n_threads is None else check_count(n_threads, "n_threads")


def get_num_threads() -> int:
    """Return how many threads csom may use; see `set_num_threads`."""
    if _requested is not None:
        return _requested
    if hasattr(os, "sched_getaffinity"):
        n_cores = len(os.sched_getaffinity(0))
    else:
        n_cores = os.cpu_count() or 1
    limit = os.environ.get("OMP_NUM_THREADS", "").partition(",")[0].strip()
    return min(n_cores, int(limit) or n_cores) if limit.isdecimal() else n_cores


def threads_for(cost: float) -> int:
    """Return how many threads a job of this cost can keep busy."""
    if cost < 2 * WORTH_A_THREAD:
        return 1
    return min(get_num_threads(), int(cost // WORTH_A_THREAD))


def slices(length: int, size: int) -> list[slice]:
    """Cut ``range(length)`` into pieces of `size`, the last one shorter."""
    size = max(1, size)
    if 0 < length <= size:
        return [slice(0, length)]
    return [slice(start, min(start + size, length)) for start in range(0, length, size)]


def shares(length: int, cost: float, longest: float = RESPONSIVE) -> list[slice]:
    """Cut a job into even pieces for `run_all`, none costing over `longest`."""
    n_threads = threads_for(cost)
    n_pieces = n_threads * (int(cost / n_threads // longest) + 1)
    return slices(length, -(-length // n_pieces))


@contextmanager
def helpers(
    work: Callable[[Task], object], tasks: Iterable[Task], stop: Callable[[], object]
) -> Iterator[Callable[[], None]]:
    """Run `work` on a thread for each task, and give a function that waits for them.

    On leaving, call `stop` and wait.
    """
    ended: SimpleQueue[None] = SimpleQueue()
    n_started, finished = 0, []

    def run(task: Task) -> None:
        try:
            work(task)
        finally:
            finished.append(task)
            ended.put(None)

    def wait() -> None:
        while len(finished) < n_started:
            with suppress(Empty):
                # On Windows, a wait without end ignores Ctrl-C.
                ended.get(timeout=0.05)

    try:
        for task in tasks:
            _thread.start_new_thread(run, (task,))
            n_started += 1
        yield wait
    finally:
        stop()
        wait()


def run_all(
    work: Callable[[Task], object],
    tasks: Sequence[Task],
    cost: float,
    cancelled: bytearray | None = None,
) -> None:
    """Call `work` on every task, sharing the tasks among threads.

    Tasks that can take longer than `RESPONSIVE` must watch ``cancelled[0]``. The
    calling thread then only waits, and sets it on Ctrl-C.
    """
    n_threads = min(threads_for(cost), len(tasks))
    waits = cancelled is not None and cost > RESPONSIVE * len(tasks)
    if n_threads <= 1 and not waits:
        for task in tasks:
            work(task)
        return

    flag = bytearray(1) if cancelled is None else cancelled
    queue = iter(tasks)
    errors: list[Exception] = []

    def drain(_: int) -> None:
        try:
            for task in queue:
                if flag[0]:
                    break
                work(task)
        except Exception as error:
            errors.append(error)
            stop()

    def stop() -> None:
        flag[0] = 1

    with helpers(drain, range(0 if waits else 1, n_threads), stop) as wait:
        if not waits:
            drain(0)
        wait()
    if errors:
        raise errors[0]

"""What threads gain in one process, and what they lose in too many processes."""

import multiprocessing
import os
from collections.abc import Iterator
from functools import partial
from multiprocessing.pool import Pool
from unittest import mock

import csom
from benchmarks.core_jobs import core_times
from benchmarks.maps import BULK_CALLS, initial_weights, new_map
from benchmarks.report import Table
from benchmarks.settings import scaled
from benchmarks.timing import best_time, in_turns
from benchmarks.workloads import Shape, dataset

CORES = os.cpu_count() or 1
PROCESSES = 2 * CORES
JOBS = [
    ("train_random", Shape(20, 20, 16, 3, scaled(20_000))),
    ("train_random", Shape(50, 50, 32, 5, scaled(4_000))),
    ("train_random", Shape(100, 100, 128, 10, scaled(500))),
    ("train_batch_offline", Shape(20, 20, 64, 3, scaled(50_000))),
    ("winners", Shape(50, 50, 32, 5, scaled(50_000))),
]


def prepare() -> None:
    for _, shape in JOBS:
        initial_weights(shape)


def work(name: str, shape: Shape) -> None:
    BULK_CALLS[name](new_map(csom, shape, initial_weights(shape)), dataset(shape))


def crowd(threads: int) -> Pool:
    """Return a pool of processes that are ready for the jobs."""
    with mock.patch.dict(os.environ, OMP_NUM_THREADS=str(threads)):
        pool = multiprocessing.get_context("spawn").Pool(PROCESSES, prepare)
    pool.starmap(work, JOBS * PROCESSES, 1)
    return pool


def time_in_crowd(pool: Pool, job: tuple[str, Shape]) -> float:
    return best_time(partial(pool.starmap, work, [job] * 2 * PROCESSES, 1))


def run() -> Iterator[Table]:
    columns = {"ours": f"{CORES} threads", "peer": "1 thread"}
    table = Table("One process", **columns)
    by_count = [core_times(OMP_NUM_THREADS=str(n)) for n in (CORES, 1, CORES, 1)]
    for case in by_count[0]:
        times = [run[case] for run in by_count]
        table.add(case, min(times[::2]), min(times[1::2]))
    yield table

    table = Table(
        f"{PROCESSES} processes on {CORES} cores",
        f"Time of {2 * PROCESSES} equal jobs, by the threads of each process.",
        **columns,
    )
    with crowd(CORES) as many, crowd(1) as one:
        for job in JOBS:
            timers = (partial(time_in_crowd, pool, job) for pool in (many, one))
            table.add("{}, {}".format(*job), *in_turns(*timers, rounds=5), 0.9)
    yield table

"""What threads gain in one process, and what they lose in too many processes."""

import multiprocessing
import os
from collections.abc import Iterator
from functools import partial
from unittest import mock

import csom
from benchmarks.core_jobs import core_times
from benchmarks.maps import BULK_CALLS, initial_weights, new_map
from benchmarks.report import Table
from benchmarks.settings import scaled
from benchmarks.timing import best_time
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


def crowded_times(threads: int) -> list[float]:
    """Return the seconds in which a pool of processes does each job many times."""
    with (
        mock.patch.dict(os.environ, OMP_NUM_THREADS=str(threads)),
        multiprocessing.get_context("spawn").Pool(PROCESSES, prepare) as pool,
    ):
        tasks = [[job] * 2 * PROCESSES for job in JOBS]
        pool.starmap(work, JOBS * PROCESSES, 1)  # lets the workers start
        return [best_time(partial(pool.starmap, work, same, 1)) for same in tasks]


def run() -> Iterator[Table]:
    columns = {"ours": f"{CORES} threads", "peer": "1 thread"}
    table = Table("One process", **columns)
    many, one = (core_times(OMP_NUM_THREADS=str(n)) for n in (CORES, 1))
    for case in many:
        table.add(case, many[case], one[case])
    yield table

    table = Table(
        f"{PROCESSES} processes on {CORES} cores",
        f"Time of {2 * PROCESSES} equal jobs, by the threads of each process.",
        **columns,
    )
    many, one = crowded_times(CORES), crowded_times(1)
    for (name, shape), *times in zip(JOBS, many, one, strict=True):
        table.add(f"{name}, {shape}", *times, 0.9)
    yield table

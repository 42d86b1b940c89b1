"""Single calls and a tutorial's whole job, where overhead is all that counts."""

from collections.abc import Callable, Iterator
from types import ModuleType

import minisom
import numpy as np

import csom
from benchmarks.maps import new_map, trained_weights
from benchmarks.report import Table
from benchmarks.timing import best_time, in_turns
from benchmarks.workloads import Shape, dataset

SHAPE = Shape(10, 10, 15, 1.5, rows=690)
TARGETS = {"`winner`": 10, "`update`": 10, "tutorial job": 12}


def tutorial_job(library: ModuleType, data: np.ndarray) -> None:
    som = new_map(library, SHAPE)
    som.random_weights_init(data)
    som.train_random(data, 100)
    som.distance_map()
    for row in data:
        som.winner(row)


def timers(library: ModuleType) -> dict[str, Callable[[], float]]:
    data = dataset(SHAPE)
    som = new_map(library, SHAPE, trained_weights(SHAPE))
    rows = list(data)
    cells = [som.winner(row) for row in rows]

    def winners() -> None:
        for row in rows:
            som.winner(row)

    def updates() -> None:
        for t, row in enumerate(rows):
            som.update(row, cells[t], t, 1000)

    return {
        "`winner`": lambda: best_time(winners) / len(rows),
        "`update`": lambda: best_time(updates) / len(rows),
        "tutorial job": lambda: best_time(lambda: tutorial_job(library, data)),
    }


def run() -> Iterator[Table]:
    table = Table(
        f"Single calls, {SHAPE}",
        "The tutorial job: construct, `random_weights_init`, 100 steps, "
        f"`distance_map`, and `winner` for each of {SHAPE.rows} rows.",
    )
    ours, theirs = timers(csom), timers(minisom)
    for case, target in TARGETS.items():
        table.add(case, *in_turns(ours[case], theirs[case], rounds=9), target)
    yield table

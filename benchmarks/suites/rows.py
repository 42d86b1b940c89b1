"""Ten times the rows must take at most eleven times as long."""

from collections.abc import Iterator
from functools import partial
from itertools import pairwise

import numpy as np

import csom
from benchmarks.maps import new_map, time_call, trained_weights
from benchmarks.report import Table
from benchmarks.settings import scaled
from benchmarks.timing import in_turns
from benchmarks.workloads import Shape, mixture

SHAPE = Shape(10, 10, 8, 1.5)
COUNTS = [scaled(count) for count in (100_000, 1_000_000, 10_000_000)]
CALLS = [
    "winners",
    "quantization_error",
    "topographic_error",
    "activation_response",
    "labels_map",
    "train_batch",
    "train_epochs",
    "train_batch_offline",
]


def time_a_row(name: str, data: np.ndarray) -> float:
    som = new_map(csom, SHAPE, trained_weights(SHAPE))
    return time_call(som, name, data) / len(data)


def run() -> Iterator[Table]:
    table = Table(
        f"Scaling with the rows, {SHAPE}",
        "csom's time a row of mixture data. Training takes a step a row, or two "
        "batch epochs.",
        peer="A tenth of the rows",
    )
    data = mixture(COUNTS[-1], SHAPE.features)
    for name in CALLS:
        times = in_turns(*(partial(time_a_row, name, data[:n]) for n in COUNTS))
        per_row = dict(zip(COUNTS, times, strict=True))
        for fewer, more in pairwise(COUNTS):
            table.add(f"{name}, {more:,}", per_row[more], per_row[fewer], 10 / 11)
    yield table

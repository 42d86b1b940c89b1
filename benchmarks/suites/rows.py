"""Ten times the rows must take at most eleven times as long."""

from collections.abc import Iterator
from itertools import pairwise

import csom
from benchmarks.maps import new_map, time_call, trained_weights
from benchmarks.report import Table
from benchmarks.settings import scaled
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


def run() -> Iterator[Table]:
    table = Table(
        f"Scaling with the rows, {SHAPE}",
        "csom's time a row of mixture data. Training takes a step a row, or two "
        "batch epochs.",
        peer="A tenth of the rows",
    )
    data = mixture(COUNTS[-1], SHAPE.features)
    for name in CALLS:
        per_row = {}
        for count in COUNTS:
            som = new_map(csom, SHAPE, trained_weights(SHAPE))
            per_row[count] = time_call(som, name, data[:count]) / count
        for fewer, more in pairwise(COUNTS):
            table.add(f"{name}, {more:,}", per_row[more], per_row[fewer], 10 / 11)
    yield table

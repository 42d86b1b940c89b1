"""The three main jobs, on maps that played no part in tuning."""

from collections.abc import Iterator

from benchmarks.report import Table
from benchmarks.settings import QUICK, scaled
from benchmarks.suites import batch, online, winners
from benchmarks.workloads import Shape

SHAPES = (
    Shape(6, 11, 7, 2, scaled(30_000), scaled(20_000)),
    Shape(1, 250, 2, 20, scaled(30_000), scaled(20_000)),
    Shape(19, 27, 45, 2, scaled(30_000), scaled(8_000)),
    Shape(72, 40, 10, 6, scaled(20_000), scaled(5_000)),
    Shape(13, 13, 210, 2, scaled(10_000), scaled(4_000)),
    Shape(200, 200, 3, 20, scaled(20_000), scaled(2_000)),
)[: 1 if QUICK else None]


def run() -> Iterator[Table]:
    for kind in ["mixture", "real"]:
        yield online.against_minisom(kind, "train_random", SHAPES)
        yield batch.against_peer("fastersom", kind, SHAPES[:-1])
        yield winners.against_peers(kind, SHAPES)

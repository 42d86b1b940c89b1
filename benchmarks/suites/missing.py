"""Training with a tenth of the cells missing."""

from collections.abc import Iterator
from functools import partial

import numpy as np

from benchmarks.peers.defaults import available, run_kohonen
from benchmarks.report import Table
from benchmarks.settings import scaled
from benchmarks.timing import best_time, in_turns
from benchmarks.workloads import SHAPES, dataset
from csom.estimators import SOM

EPOCHS = {"batch": 10, "online": 1}
KOHONEN_EPOCHS = 10


def with_gaps(data: np.ndarray) -> np.ndarray:
    gaps = np.random.default_rng(1).random(data.shape) < 0.1
    gaps[gaps.all(axis=1)] = False
    return np.where(gaps, np.nan, data)


def against_complete(algorithm: str) -> Table:
    table = Table(
        f"`SOM.fit`, {algorithm}, mixture data with 10% missing",
        f"Time of a fit with n_epochs={EPOCHS[algorithm]}.",
        ours="10% missing",
        peer="Complete",
    )
    for shape in SHAPES:
        som = SOM(shape[:2], algorithm=algorithm, n_epochs=EPOCHS[algorithm], tol=None)
        both = with_gaps(dataset(shape)), dataset(shape)
        timers = (partial(best_time, partial(som.fit, data)) for data in both)
        table.add(shape, *in_turns(*timers), 1 / 3)
    return table


def against_kohonen() -> Table:
    table = Table(
        "`SOM.fit` with 10% missing, against R's kohonen",
        f"Time of {KOHONEN_EPOCHS} epochs, each library with its default algorithm. "
        "The errors are quantization errors on the complete rows.",
        "kohonen",
    )
    for shape in [SHAPES[0]._replace(rows=scaled(5_000) + 100), *SHAPES[:3]]:
        complete = dataset(shape)
        data = with_gaps(complete)
        som = SOM(shape[:2], n_epochs=KOHONEN_EPOCHS, tol=None)
        ours, theirs = best_time(partial(som.fit, data)), None
        extra = {"Error, csom": f"{som.quantization_error(complete):.4g}"}
        if available("kohonen"):
            theirs, weights = run_kohonen(shape.x, data, 0, KOHONEN_EPOCHS)
            som.weights_ = weights.reshape(som.weights_.shape)
            extra["Error, peer"] = f"{som.quantization_error(complete):.4g}"
        table.add(f"{shape}, {shape.rows:,} rows", ours, theirs, 10, extra)
    return table


def run() -> Iterator[Table]:
    yield from map(against_complete, EPOCHS)
    yield against_kohonen()

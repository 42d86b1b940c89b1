"""Batch training on a sparse matrix, beside sparse-som."""

from collections.abc import Iterator
from functools import partial

import numpy as np
from scipy import sparse

from benchmarks.peers import installed
from benchmarks.report import Table
from benchmarks.settings import scaled
from benchmarks.timing import measure
from csom.estimators import SOM

SIZE = scaled(20_000)
DENSITY = 0.005
EPOCHS = 10
SIDES = [10, 20]


def documents() -> sparse.csr_matrix:
    """Return rows that draw half of their cells from the columns of one topic in 20."""
    rng = np.random.default_rng(0)
    shape = SIZE, max(2, round(DENSITY * SIZE))
    columns = rng.integers(SIZE, size=shape)
    columns[:, ::2] = columns[:, ::2] // 20 * 20 + rng.integers(20, size=(SIZE, 1))
    values = rng.random(columns.size, np.float32)
    places = np.repeat(np.arange(SIZE), shape[1]), columns.ravel()
    return sparse.csr_matrix((values, places), (SIZE, SIZE))


def sparse_som(side: int, data: sparse.csr_matrix) -> np.ndarray:
    from sparse_som import BSom

    som = BSom(side, side, data.shape[1])
    som.train(data, EPOCHS)
    return np.array(som.codebook)


def run() -> Iterator[Table]:
    table = Table(
        f"`SOM.fit` on {SIZE:,} × {SIZE:,} at {DENSITY:.1%}, against sparse-som",
        f"Time of {EPOCHS} batch epochs on float32 values, each library with its "
        "default start and sigma. The errors are quantization errors.",
        "sparse-som",
    )
    data = documents()
    for side in SIDES:
        som = SOM((side, side), n_epochs=EPOCHS, tol=None)
        ours, theirs = measure(partial(som.fit, data))[0], None
        extra = {"Error, csom": f"{som.quantization_error(data):.4g}"}
        if installed("sparse_som"):
            theirs, som.weights_ = measure(partial(sparse_som, side, data))
            extra["Error, peer"] = f"{som.quantization_error(data):.4g}"
        table.add(f"{side}×{side}", ours, theirs, 2, extra)
    yield table

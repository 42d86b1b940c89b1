"""Online trainers. Each returns its time in seconds and its weights."""

import contextlib
import io
from pathlib import Path

import numpy as np

from benchmarks.external import has_r_package, run_r
from benchmarks.peers import installed
from benchmarks.timing import measure
from benchmarks.workloads import Shape

Result = tuple[float, np.ndarray]

# Before it trains, kohonen builds several tables of units × units.
KOHONEN_MAX_UNITS = 1000


def numbasom(shape: Shape, data: np.ndarray, start: np.ndarray, steps: int) -> Result:
    """It takes no start, rate or radius, and truncates its neighbourhood."""
    from numbasom import SOM

    som = SOM((shape.x, shape.y))
    with contextlib.redirect_stdout(io.StringIO()):
        som.train(data, 1)  # compiles
        return measure(lambda: som.train(data, steps))


def sparse_som(shape: Shape, data: np.ndarray, start: np.ndarray, steps: int) -> Result:
    from scipy.sparse import csr_matrix
    from sparse_som import Som

    som = Som(shape.x, shape.y, shape.features)
    # Its set-up reads every row, so it gets no more than it has steps.
    rows = csr_matrix(data[:steps], dtype=np.float32)

    def reset() -> None:
        som.codebook = start.copy()

    def train() -> np.ndarray:
        # It cuts the gaussian off at the radius, which is sigma / std.
        radius = 2 * shape.sigma
        som.train(rows, steps, r0=radius, rN=radius / 3, a0=0.5, aN=0.5 / 3, std=0.5)
        return np.array(som.codebook)

    return measure(train, reset)


def kohonen(shape: Shape, data: np.ndarray, start: np.ndarray, steps: int) -> Result:
    """Its default neighbourhood, the bubble, is also its fastest."""
    result = run_r(
        Path(__file__).with_name("kohonen.R"),
        data=data[:steps],
        start=start.reshape(shape.units, shape.features),
        sides=[shape.y, shape.x],
        sigma=shape.sigma,
    )
    return result["seconds"] * steps / min(steps, len(data)), result["weights"]


PEERS = {"numbasom": numbasom, "sparse_som": sparse_som, "kohonen": kohonen}


def available(peer: str, shape: Shape) -> bool:
    if peer == "kohonen":
        return shape.units <= KOHONEN_MAX_UNITS and has_r_package(peer)
    return installed(peer)

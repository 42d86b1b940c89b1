"""Batch trainers. Each returns its time in seconds and its weights.

All do the same job: from the same start, an uncut gaussian whose sigma falls
exponentially toward 1, and each unit replaced by its weighted mean.
"""

import contextlib
import io

import numpy as np

from benchmarks.timing import measure
from benchmarks.workloads import Shape

Result = tuple[float, np.ndarray]


def cached_rows(shape: Shape) -> int:
    """Return a chunk length whose distances stay in cache, which the peers gain by."""
    return min(max(2_500_000 // shape.units, 512), 8192)


def fastersom(shape: Shape, data: np.ndarray, start: np.ndarray, epochs: int) -> Result:
    from fastersom import SOM

    data = data.astype(np.float32)
    som = SOM(
        shape.x,
        shape.y,
        epochs,
        sigma_initial=shape.sigma,
        sigma_final=1,
        init=start.astype(np.float32),
        device="cpu",
        batch_size=cached_rows(shape),
    )
    return measure(lambda: som.fit(data).weights_)


def xpysom(shape: Shape, data: np.ndarray, start: np.ndarray, epochs: int) -> Result:
    with contextlib.redirect_stdout(io.StringIO()):
        from xpysom import XPySom

    data = data.astype(np.float32)
    som = XPySom(
        shape.x,
        shape.y,
        shape.features,
        sigma=shape.sigma,
        sigmaN=1,
        std_coeff=1,
        n_parallel=cached_rows(shape),
        xp=np,
    )

    def reset() -> None:
        som._weights = start.astype(np.float32)

    def train() -> np.ndarray:
        som.train(data, epochs)
        return som.get_weights()

    return measure(train, reset)


def somoclu(shape: Shape, data: np.ndarray, start: np.ndarray, epochs: int) -> Result:
    from somoclu import Somoclu

    data = data.astype(np.float32)
    som = Somoclu(shape.y, shape.x, compactsupport=False, std_coeff=1)

    def reset() -> None:
        som.codebook = start.astype(np.float32)

    def train() -> np.ndarray:
        som.train(data, epochs, shape.sigma, 1, "exponential", scale0=1, scaleN=1)
        return som.codebook

    return measure(train, reset)


PEERS = {"fastersom": fastersom, "xpysom": xpysom, "somoclu": somoclu}

"""Nearest-unit searches. Each returns its time in seconds and flat unit indices."""

from functools import cache

import numpy as np

from benchmarks.timing import best_time, measure

Result = tuple[float, np.ndarray]


def faiss(data: np.ndarray, units: np.ndarray) -> Result:
    from faiss import IndexFlatL2

    data = data.astype(np.float32)
    index = IndexFlatL2(units.shape[1])
    index.add(units.astype(np.float32))
    return measure(lambda: index.search(data, 1)[1].ravel())


def numpy(data: np.ndarray, units: np.ndarray) -> Result:
    """The greatest x·w − ‖w‖² / 2, by a float32 product on chunks of rows."""
    data, units = data.astype(np.float32), units.astype(np.float32)
    chunk = min(max(4_000_000 // len(units), 1024), 8192)
    buffer = np.empty((chunk, len(units)), np.float32)

    def search() -> np.ndarray:
        half_norms = np.einsum("ij,ij->i", units, units) / 2
        winners = np.empty(len(data), np.intp)
        for start in range(0, len(data), chunk):
            rows = data[start : start + chunk]
            scores = np.matmul(rows, units.T, out=buffer[: len(rows)])
            scores -= half_norms
            scores.argmax(axis=1, out=winners[start : start + chunk])
        return winners

    return measure(search)


def sklearn(data: np.ndarray, units: np.ndarray) -> Result:
    """It computes in float64 whatever it is given."""
    from sklearn.metrics import pairwise_distances_argmin

    return measure(lambda: pairwise_distances_argmin(data, units))


PEERS = {"faiss": faiss, "numpy": numpy, "sklearn": sklearn}


@cache
def peak_flops() -> float:
    """Return the operations a second of a large float32 matrix product."""
    side = 2048
    matrix, other, out = np.ones((3, side, side), np.float32)
    return 2 * side**3 / best_time(lambda: np.matmul(matrix, other, out), budget=1)

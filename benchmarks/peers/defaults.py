"""Each library's map with its default settings: (side, data, seed) to weights.

Where a library has no default length of training, it gets `EPOCHS` passes.
"""

import contextlib
import io
from pathlib import Path

import numpy as np

from benchmarks.external import has_r_package, run_r
from benchmarks.peers import installed

EPOCHS = 30


def minisom(side: int, data: np.ndarray, seed: int) -> np.ndarray:
    """csom's MiniSom stands in for it: the same map, sooner."""
    from csom import MiniSom

    som = MiniSom(side, side, data.shape[1], random_seed=seed)
    som.random_weights_init(data)
    som.train_random(data, EPOCHS * len(data))
    return som.get_weights()


def fastersom(side: int, data: np.ndarray, seed: int) -> np.ndarray:
    from fastersom import SOM

    som = SOM(side, side, random_state=seed, device="cpu")
    return som.fit(data.astype(np.float32)).weights_


def xpysom(side: int, data: np.ndarray, seed: int) -> np.ndarray:
    with contextlib.redirect_stdout(io.StringIO()):
        from xpysom import XPySom

    som = XPySom(side, side, data.shape[1], random_seed=seed, xp=np)
    som.train(data.astype(np.float32), EPOCHS)
    return som.get_weights()


def somoclu(side: int, data: np.ndarray, seed: int) -> np.ndarray:
    """It takes no seed."""
    from somoclu import Somoclu

    som = Somoclu(side, side)
    som.train(data.astype(np.float32))
    return som.codebook


def sparse_som(side: int, data: np.ndarray, seed: int) -> np.ndarray:
    """It takes no seed."""
    from scipy.sparse import csr_matrix
    from sparse_som import BSom

    som = BSom(side, side, data.shape[1])
    som.train(csr_matrix(data, dtype=np.float32))
    return np.array(som.codebook)


def kohonen(side: int, data: np.ndarray, seed: int) -> np.ndarray:
    return run_kohonen(side, data, seed)[1]


def run_kohonen(
    side: int, data: np.ndarray, seed: int, epochs: int = 100
) -> tuple[float, np.ndarray]:
    """Return the seconds and the weights; `data` may have NaN."""
    script = Path(__file__).with_name("kohonen_defaults.R")
    result = run_r(script, data=data, side=side, seed=seed, epochs=epochs)
    return result["seconds"], result["weights"]


PEERS = {
    peer.__name__: peer
    for peer in (minisom, fastersom, xpysom, somoclu, sparse_som, kohonen)
}


def available(peer: str) -> bool:
    return has_r_package(peer) if peer == "kohonen" else installed(peer)

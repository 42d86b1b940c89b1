"""How good a map is with no tuning, beside each peer's defaults."""

from collections.abc import Iterator

import numpy as np
from sklearn import datasets
from sklearn.preprocessing import scale

from benchmarks.peers.defaults import EPOCHS, PEERS, available
from benchmarks.report import Table
from benchmarks.settings import QUICK
from csom.estimators import SOM

FINAL_SIGMAS = [0.3, 0.4, 0.6, 0.8, 1.0]
VERDICTS = ["worse in both", "a trade", "no worse in both"]
SEEDS = range(1 if QUICK else 3)


def data_sets() -> Iterator[tuple[str, np.ndarray]]:
    yield "iris", datasets.load_iris().data
    yield "wine, standardised", scale(datasets.load_wine().data)
    if not QUICK:
        yield "digits", datasets.load_digits().data
        photo = datasets.load_sample_image("china.jpg")
        yield "photo pixels", photo[::8, ::8].reshape(-1, 3).astype(float)


def errors(som: SOM, data: np.ndarray) -> np.ndarray:
    return np.array([som.quantization_error(data), som.topographic_error(data)])


def peer_errors(peer: str, data: np.ndarray) -> np.ndarray:
    som = SOM(n_epochs=1).fit(data)
    results = []
    for seed in SEEDS:
        weights = PEERS[peer](som.grid_.nx, data, seed)
        som.weights_ = np.reshape(weights, som.weights_.shape)
        results.append(errors(som, data))
    return np.mean(results, axis=0)


def run() -> Iterator[Table]:
    for name, data in data_sets():
        som = SOM().fit(data)
        ours = errors(som, data)
        table = Table(
            f"Default maps of {name}, {som.grid_.nx}×{som.grid_.ny}",
            "The costs are quantization errors, and TE is the topographic error. The "
            "first rows trade one for the other with `final_sigma`. A peer's errors "
            f"are means of {len(SEEDS)} runs; one without a default length trains for "
            f"{EPOCHS} epochs.",
            ours="SOM()",
            peer="Other",
            unit="{:.4g}".format,
        )
        others = {
            f"final_sigma={sigma}": errors(SOM(final_sigma=sigma).fit(data), data)
            for sigma in FINAL_SIGMAS
        }
        others |= {peer: peer_errors(peer, data) for peer in filter(available, PEERS)}
        for other, theirs in others.items():
            extra = {
                "TE, SOM()": f"{ours[1]:.3f}",
                "TE, other": f"{theirs[1]:.3f}",
                "SOM() is": VERDICTS[np.count_nonzero(ours <= theirs)],
            }
            table.add(other, ours[0], theirs[0], extra=extra)
        yield table

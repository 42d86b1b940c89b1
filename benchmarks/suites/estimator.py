"""`SOM.fit` must cost at most a tenth more than MiniSom's trainers."""

import math
from collections.abc import Iterator
from functools import partial

import numpy as np

import csom
from benchmarks.maps import initial_weights, new_map, time_training
from benchmarks.report import Table
from benchmarks.timing import best_time, in_turns
from benchmarks.workloads import SHAPES, Shape, dataset
from csom.estimators import SOM

EPOCHS = {"batch": 20, "online": 2}


def train_minisom(som: csom.MiniSom, data: np.ndarray, algorithm: str) -> None:
    train = som.train_batch_offline if algorithm == "batch" else som.train_epochs
    train(data, EPOCHS[algorithm])
    som.winners(data)


def times(shape: Shape, algorithm: str) -> list[float]:
    """Both trainers have the same sigma: at every epoch, or online on average."""
    data, start = dataset(shape), initial_weights(shape)
    # Holding MiniSom's sigma would cost it a Python call at every online step.
    sigma = shape.sigma * (1 if algorithm == "batch" else math.log(3) / 2)
    estimator = SOM(
        algorithm=algorithm,
        sigma=sigma,
        final_sigma=sigma,
        n_epochs=EPOCHS[algorithm],
        tol=None,
        init=start,
        random_state=0,
    )
    som = new_map(csom, shape, start)
    if algorithm == "batch":
        som._sigma_decay_function = lambda sigma, t, total: sigma
        som._learning_rate_decay_function = lambda rate, t, total: 1.0
    return in_turns(
        partial(best_time, partial(estimator.fit, data)),
        partial(time_training, som, partial(train_minisom, som, data, algorithm)),
        rounds=5,
    )


def run() -> Iterator[Table]:
    for algorithm, epochs in EPOCHS.items():
        table = Table(
            f"`SOM.fit`, {algorithm}, mixture data",
            f"Time of {epochs} epochs from the same start, and of finding the rows' "
            "units. Only `SOM` also records both errors at every epoch.",
            ours="SOM",
            peer="csom.MiniSom",
        )
        for shape in SHAPES:
            table.add(shape, *times(shape, algorithm), 1 / 1.1)
        table.add_mean(target=1 / 1.1)
        yield table

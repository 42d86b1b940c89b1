"""Maps to start from, for csom and minisom alike, and the calls timed on them."""

import warnings
from collections.abc import Callable
from functools import cache
from types import ModuleType
from typing import Any

import numpy as np

import csom
from benchmarks.timing import best_time
from benchmarks.workloads import Shape, dataset

# csom.MiniSom or minisom.MiniSom
Som = Any
Call = Callable[[Som, np.ndarray], Any]

OPTIONS = {
    "neighborhood_function": ["bubble", "triangle", "mexican_hat"],
    "activation_distance": ["manhattan", "chebyshev", "cosine"],
    "topology": ["hexagonal"],
    "decay_function": ["linear_decay_to_zero", "inverse_decay_to_zero"],
    "sigma_decay_function": ["linear_decay_to_one", "inverse_decay_to_one"],
}

# Short runs and a fractional sigma are on purpose here.
warnings.filterwarnings("ignore", message=".*(train_epochs|sigma)")


def new_map(
    library: ModuleType, shape: Shape, weights: np.ndarray | None = None, **options: Any
) -> Som:
    """Return a seeded map, at a rate that suits its neighbourhood."""
    # The triangle peaks at sigma squared, and the hat's brim pushes units away.
    rates = {"triangle": 0.5 / shape.sigma**2, "mexican_hat": 0.001}
    rate = rates.get(options.get("neighborhood_function"), 0.5)
    options = {"sigma": shape.sigma, "learning_rate": rate, "random_seed": 0, **options}
    som = library.MiniSom(shape.x, shape.y, shape.features, **options)
    if weights is not None:
        som.get_weights()[...] = weights
    return som


@cache
def initial_weights(shape: Shape, kind: str = "mixture") -> np.ndarray:
    som = new_map(csom, shape)
    som.random_weights_init(dataset(shape, kind))
    return som.get_weights()


@cache
def trained_weights(shape: Shape, kind: str = "mixture") -> np.ndarray:
    som = new_map(csom, shape, initial_weights(shape, kind))
    som.train_random(dataset(shape, kind), shape.steps)
    return som.get_weights()


def quantization_error(weights: np.ndarray, shape: Shape, data: np.ndarray) -> float:
    """Return the error of any library's codebook, with its units in any order."""
    weights = np.reshape(weights, (shape.x, shape.y, shape.features))
    return new_map(csom, shape, weights).quantization_error(data)


def time_training(som: Som, train: Callable[[], Any], budget: float = 0.1) -> float:
    """Time a call that moves the weights, starting from the same ones each time."""
    start = som.get_weights().copy()
    return best_time(train, lambda: np.copyto(som.get_weights(), start), budget)


def time_per_step(
    library: ModuleType,
    shape: Shape,
    steps: int,
    kind: str = "mixture",
    method: str = "train_random",
    **options: Any,
) -> float:
    """Return the seconds that a step of online training takes."""
    som = new_map(library, shape, initial_weights(shape, kind), **options)
    train, data = getattr(som, method), dataset(shape, kind)
    return time_training(som, lambda: train(data, steps), budget=0.3) / steps


def time_call(som: Som, name: str, data: np.ndarray, budget: float = 0.1) -> float:
    """Return the seconds that one of `BULK_CALLS` takes."""
    call = BULK_CALLS[name]
    if name.startswith("train"):
        return time_training(som, lambda: call(som, data), budget)
    return best_time(lambda: call(som, data), budget=budget)


BULK_CALLS: dict[str, Call] = {
    "random_weights_init": lambda som, data: som.random_weights_init(data),
    "pca_weights_init": lambda som, data: som.pca_weights_init(data),
    "train": lambda som, data: som.train(data, len(data)),
    "train_random": lambda som, data: som.train_random(data, len(data)),
    "train_batch": lambda som, data: som.train_batch(data, len(data)),
    "train_batch_offline": lambda som, data: som.train_batch_offline(data, 2),
    "quantization": lambda som, data: som.quantization(data),
    "quantization_error": lambda som, data: som.quantization_error(data),
    "topographic_error": lambda som, data: som.topographic_error(data),
    "distortion_measure": lambda som, data: som.distortion_measure(data),
    "distance_map": lambda som, data: som.distance_map(),
    "activation_response": lambda som, data: som.activation_response(data),
    "win_map": lambda som, data: som.win_map(data),
    "labels_map": lambda som, data: som.labels_map(data, np.arange(len(data)) % 10),
    # These two are csom's own.
    "train_epochs": lambda som, data: som.train_epochs(data, 1),
    "winners": lambda som, data: som.winners(data),
}

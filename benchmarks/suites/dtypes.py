"""float32 and uint8 data: no slower than float64, and never copied to it."""

from collections.abc import Iterator
from functools import partial

import numpy as np

import csom
from benchmarks.maps import new_map, time_call
from benchmarks.memory import peak_memory
from benchmarks.report import Table, megabytes
from benchmarks.settings import scaled
from benchmarks.timing import in_turns
from benchmarks.workloads import Shape, photo_patches

SHAPE = Shape(10, 10, 32, 1.5, scaled(300_000), scaled(20_000))
CALLS = [
    "winners",
    "quantization_error",
    "topographic_error",
    "distortion_measure",
    "activation_response",
    "pca_weights_init",
    "train_random",
    "train_batch_offline",
]


def time_one(weights: np.ndarray, name: str, data: np.ndarray) -> float:
    return time_call(new_map(csom, SHAPE, weights), name, data)


def run() -> Iterator[Table]:
    pixels = photo_patches(SHAPE.rows, SHAPE.features)
    doubles, narrow = pixels.astype("float64"), (pixels.astype("float32"), pixels)
    som = new_map(csom, SHAPE)
    som.random_weights_init(doubles)
    som.train_random(doubles, SHAPE.steps)
    weights = som.get_weights()

    job = f"{SHAPE}, {SHAPE.rows:,} patches of a photo"
    times = Table("Time by dtype", f"{job}: the same values in each.", "float64")
    memory = Table(
        "Peak memory by dtype",
        f"{job}. A call that made a float64 copy would have a ratio of 1 or less.",
        "A float64 copy",
        unit=megabytes,
    )
    for name in CALLS:
        baseline, *others = in_turns(
            *(partial(time_one, weights, name, data) for data in (doubles, *narrow))
        )
        for data, seconds in zip(narrow, others, strict=True):
            case = f"{name}, {data.dtype}"
            times.add(case, seconds, baseline, 1)
            peak = peak_memory("csom", name, weights, SHAPE.sigma, data)
            memory.add(case, peak, doubles.nbytes, 2)
    yield times
    yield memory

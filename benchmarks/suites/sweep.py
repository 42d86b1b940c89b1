"""Every public call, at every size and option, to find any that minisom wins."""

import contextlib
import io
import pickle
import warnings
from collections.abc import Callable, Iterator
from functools import partial
from types import ModuleType
from typing import Any

import minisom
import numpy as np

import csom
from benchmarks.maps import BULK_CALLS, OPTIONS, new_map, time_training, trained_weights
from benchmarks.report import Table
from benchmarks.settings import QUICK
from benchmarks.timing import best_time, in_turns
from benchmarks.workloads import Shape, dataset

SHOWN = 40
BUDGET = 0.003
SIZES = [
    Shape(1, 3, 2, 1, rows=100, steps=100),
    Shape(5, 5, 4, 1, rows=5, steps=100),
    Shape(5, 5, 4, 1, rows=150, steps=100),
    Shape(1, 80, 2, 8, rows=100, steps=100),
    Shape(10, 10, 15, 1.5, rows=700, steps=100),
    Shape(10, 10, 1000, 1.5, rows=100, steps=100),
    Shape(30, 30, 100, 4, rows=5, steps=100),
    Shape(30, 30, 100, 4, rows=100, steps=100),
    Shape(200, 200, 3, 20, rows=20, steps=100),
][: 1 if QUICK else None]
OPTION_SIZES = SIZES[::7]
OPTION_CALLS = [
    "winner",
    "update",
    "train_random",
    "train_batch_offline",
    "quantization_error",
    "topographic_error",
    "distortion_measure",
]
VARIANTS = {
    **{value: {name: value} for name, values in OPTIONS.items() for value in values},
    "callable decay": {"decay_function": lambda rate, t, total: rate * (1 - t / total)},
    "callable distance": {
        "activation_distance": lambda x, w: np.linalg.norm(x - w, axis=-1)
    },
}


def calls(
    library: ModuleType, som: Any, shape: Shape
) -> dict[str, Callable[[], object]]:
    data = dataset(shape)
    row, cell, steps = data[0], (0, 1), shape.rows
    return {
        "constructor": partial(library.MiniSom, shape.x, shape.y, shape.features),
        "winner": partial(som.winner, row),
        "activate": partial(som.activate, row),
        "update": partial(som.update, row, cell, 1, 100),
        "get_weights": som.get_weights,
        "get_euclidean_coordinates": som.get_euclidean_coordinates,
        "convert_map_to_euclidean": partial(som.convert_map_to_euclidean, cell),
        "pickle": lambda: pickle.loads(pickle.dumps(som)),
        **{
            name: partial(call, som, data)
            for name, call in BULK_CALLS.items()
            if hasattr(minisom.MiniSom, name)
        },
        "train, one step": partial(som.train, data, 1),
        "train, use_epochs": partial(som.train, data, 2, use_epochs=True),
        "train, fixed_points": partial(som.train, data, steps, fixed_points={0: cell}),
        "train, verbose": partial(som.train, data, steps, verbose=True),
        "train, a list": partial(som.train, data.tolist(), steps),
    }


def time_one(library: ModuleType, shape: Shape, name: str, **options: Any) -> float:
    som = new_map(library, shape, trained_weights(shape), **options)
    call = calls(library, som, shape)[name]
    timer = partial(time_training, som) if name.startswith("train") else best_time
    return timer(call, budget=BUDGET)


def cases() -> Iterator[tuple[Shape, str, str]]:
    for shape in SIZES:
        for name in calls(csom, new_map(csom, shape), shape):
            yield shape, name, ""
    for shape in OPTION_SIZES:
        for variant in VARIANTS:
            for name in OPTION_CALLS:
                yield shape, name, variant


def run() -> Iterator[Table]:
    table = Table("The worst ratios of all calls")
    sink = io.StringIO()
    # minisom holds on to the stream that it was imported with.
    minisom.stdout = sink
    with warnings.catch_warnings(action="ignore"), contextlib.redirect_stdout(sink):
        for shape, name, variant in cases():
            options = VARIANTS.get(variant, {})
            times = in_turns(
                partial(time_one, csom, shape, name, **options),
                partial(time_one, minisom, shape, name, **options),
            )
            case = [name, variant, str(shape), f"{shape.rows} rows"]
            table.add(", ".join(filter(None, case)), *times, 1)

    table.rows.sort(key=lambda row: row.ratio)
    shown = max(SHOWN, len(table.misses()))
    table.note = (
        f"The lowest {shown} of {len(table.rows)} cases. Both libraries do the same "
        "job; training takes a step a row, or two epochs."
    )
    table.add_mean("all cases")
    del table.rows[shown:-1]
    yield table

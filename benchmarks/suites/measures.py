"""The error measures and the maps of hits and labels, on a trained map."""

from collections.abc import Iterator

import minisom

import csom
from benchmarks.maps import new_map, time_call, trained_weights
from benchmarks.report import Table
from benchmarks.workloads import SHAPES, Shape, dataset

# By call: the target on each shape, and for the geometric mean.
TARGETS = {
    "quantization": (1, 10),
    "quantization_error": (1, 10),
    "topographic_error": (1, 10),
    "distortion_measure": (1, 10),
    "distance_map": (1, 10),
    "win_map": (20, 20),
    "labels_map": (20, 20),
    "activation_response": (20, 20),
}


def minisom_rows(name: str, shape: Shape) -> int:
    if name in ["quantization", "quantization_error", "topographic_error"]:
        # These take a few matrices of rows × units.
        return min(shape.rows, 10_000_000 // shape.units)
    return min(shape.rows, shape.minisom_steps)


def run() -> Iterator[Table]:
    for name, (each, mean) in TARGETS.items():
        per_row = name != "distance_map"
        note = "Time a row of mixture data; minisom gets fewer." if per_row else ""
        table = Table(f"`{name}`", note)
        for shape in SHAPES:
            few = minisom_rows(name, shape)
            times = []
            for library, rows in [(csom, shape.rows), (minisom, few)]:
                som = new_map(library, shape, trained_weights(shape))
                seconds = time_call(som, name, dataset(shape)[:rows])
                times.append(seconds / rows if per_row else seconds)
            extra = {"Rows": f"{shape.rows:,} / {few:,}"} if per_row else {}
            table.add(shape, *times, each, extra)
        table.add_mean(target=mean)
        yield table

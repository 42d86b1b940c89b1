"""Peak memory, which must grow with the map and never with rows × units."""

from collections.abc import Iterator

from benchmarks.maps import trained_weights
from benchmarks.memory import peak_memory
from benchmarks.report import Table, megabytes
from benchmarks.settings import scaled
from benchmarks.workloads import Shape, dataset

MEDIUM = Shape(30, 30, 16, 4, scaled(20_000), scaled(10_000))
LARGE = Shape(115, 115, 8, 10, scaled(100_000), scaled(10_000))
MATRIX_CALLS = ["quantization", "quantization_error", "topographic_error"]
OTHER_CALLS = [
    "distortion_measure",
    "winners",
    "labels_map",
    "train_random",
    "train_batch_offline",
]


def peak(library: str, name: str, shape: Shape) -> int | None:
    weights = trained_weights(shape)
    return peak_memory(library, name, weights, shape.sigma, dataset(shape))


def run() -> Iterator[Table]:
    note = "Resident memory that the call adds to a fresh process, result included."
    table = Table(f"Peak memory, {MEDIUM}, {MEDIUM.rows:,} rows", note, unit=megabytes)
    for name in MATRIX_CALLS:
        table.add(name, peak("csom", name, MEDIUM), peak("minisom", name, MEDIUM))
    yield table

    table = Table(
        f"Peak memory, {LARGE}, {LARGE.rows:,} rows",
        "Beside the size of one float64 matrix of rows × units.",
        "Rows × units",
        unit=megabytes,
    )
    for name in MATRIX_CALLS + OTHER_CALLS:
        table.add(name, peak("csom", name, LARGE), 8 * LARGE.rows * LARGE.units)
    yield table

"""Peak resident memory of a call, measured in a fresh process on Linux."""

import importlib
from pathlib import Path

import numpy as np

from benchmarks.external import run_python
from benchmarks.maps import BULK_CALLS, new_map
from benchmarks.workloads import Shape

STATUS = Path("/proc/self/status")
# Smaller amounts are lost in the allocator's own movements.
RESOLUTION = 100_000


def status_bytes(field: str) -> int:
    fields = dict(line.split(":", 1) for line in STATUS.read_text().splitlines())
    return 1024 * int(fields[field].split()[0])


def probe(
    library: str, name: str, weights: np.ndarray, sigma: float, data: np.ndarray
) -> dict[str, int]:
    shape = Shape(*weights.shape, sigma)
    som = new_map(importlib.import_module(library), shape, weights)
    before = status_bytes("VmRSS")
    BULK_CALLS[name](som, data)
    return {"peak": status_bytes("VmHWM") - before}


def peak_memory(
    library: str, name: str, weights: np.ndarray, sigma: float, data: np.ndarray
) -> int | None:
    """Return the bytes that one of `BULK_CALLS` takes, its result included."""
    if not STATUS.exists():
        return None
    result = run_python(
        f"{__name__}:probe",
        library=library,
        name=name,
        weights=weights,
        sigma=sigma,
        data=data,
    )
    return max(result["peak"], RESOLUTION)

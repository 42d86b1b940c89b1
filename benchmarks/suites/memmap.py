"""Fifty million rows from a memory-mapped file; needs Linux, and 4 GB twice over."""

import threading
import time
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np

from benchmarks.memory import RESOLUTION, STATUS, status_bytes
from benchmarks.report import Table, megabytes
from benchmarks.settings import scaled
from benchmarks.workloads import mixture
from csom import parallel
from csom.estimators import SOM

ROWS, FEATURES, SHAPE = scaled(50_000_000), 16, (30, 30)
ALLOWED_BYTES = 500e6


def write_rows(path: Path) -> None:
    """Write one block of mixture data again and again, each time a little shifted."""
    block = mixture(scaled(1_000_000), FEATURES).astype(np.float32)
    rows = np.lib.format.open_memmap(path, "w+", np.float32, (ROWS, FEATURES))
    for k, span in enumerate(parallel.slices(ROWS, len(block))):
        np.add(block, k / 1000, out=rows[span])
    rows.flush()


def watched(call: Callable[[], Any]) -> tuple[float, int]:
    """Return a call's seconds, and its peak anonymous memory beyond its result."""
    readings, done = [status_bytes("RssAnon")], threading.Event()

    def watch(_: int) -> None:
        while not done.wait(0.01):
            readings.append(status_bytes("RssAnon"))

    with parallel.helpers(watch, [0], done.set):
        start = time.perf_counter()
        result = call()
        seconds = time.perf_counter() - start
    extra = max(readings) - readings[0] - getattr(result, "nbytes", 0)
    return seconds, max(extra, RESOLUTION)


def run() -> Iterator[Table]:
    if not STATUS.exists():
        return
    title = f"{ROWS:,} × {FEATURES} float32 rows on a {SHAPE[0]}×{SHAPE[1]} map"
    speed = Table(
        f"Time for {title}",
        "One run each, with the file in the page cache. The fit has one epoch, "
        "besides its PCA start and its labels.",
        ours="Memory-mapped",
        peer="In memory",
    )
    memory = Table(
        f"Anonymous memory for {title}",
        "The peak beyond the result, read every 10 ms.",
        ours="Memory-mapped",
        peer="Allowed",
        unit=megabytes,
    )
    with TemporaryDirectory() as folder:
        path = Path(folder, "rows.npy")
        write_rows(path)
        mapped, loaded = np.load(path, mmap_mode="r"), np.load(path)
        som = SOM(SHAPE, n_epochs=1)
        for call in (som.fit_predict, som.quantization_error):
            seconds, peak = watched(partial(call, mapped))
            speed.add(call.__name__, seconds, watched(partial(call, loaded))[0], 0.8)
            memory.add(call.__name__, peak, ALLOWED_BYTES, 1)
    yield from (speed, memory)

"""Ten million rows on Dask's worker processes, beside threads in one process."""

from collections.abc import Iterator
from functools import partial

import dask.array as da
import numpy as np
from distributed import Client, LocalCluster, wait

import csom
from benchmarks.report import Table
from benchmarks.settings import scaled
from benchmarks.timing import best_time
from benchmarks.workloads import mixture
from csom.estimators import SOM

BLOCK_ROWS, BLOCKS, FEATURES = scaled(625_000), 16, 16
SHAPE, EPOCHS = (30, 30), 5


def block(number: int) -> np.ndarray:
    return (mixture(BLOCK_ROWS, FEATURES) + number / 1000).astype(np.float32)


def fit(data: np.ndarray | da.Array) -> SOM:
    return SOM(SHAPE, n_epochs=EPOCHS, tol=None).fit(data)


def on_workers(n_workers: int) -> float:
    with (
        LocalCluster(
            n_workers=n_workers,
            threads_per_worker=1,
            host="127.0.0.1",
            dashboard_address=None,
            env={"OMP_NUM_THREADS": "1"},
        ) as cluster,
        Client(cluster),
    ):
        data = da.map_blocks(
            lambda block_id: block(block_id[0]),
            chunks=((BLOCK_ROWS,) * BLOCKS, (FEATURES,)),
            meta=np.empty((0, 0), np.float32),
        ).persist()
        wait(data)
        SOM((2, 2), n_epochs=1).fit(data[::1000])  # lets the workers import
        return best_time(partial(fit, data))


def on_threads(n_threads: int) -> float:
    data = np.concatenate([block(number) for number in range(BLOCKS)])
    csom.set_num_threads(n_threads)
    try:
        return best_time(partial(fit, data))
    finally:
        csom.set_num_threads(None)


def run() -> Iterator[Table]:
    totals = np.zeros((SHAPE[0] * SHAPE[1], FEATURES + 1))
    table = Table(
        f"`SOM.fit` on {BLOCK_ROWS * BLOCKS:,} × {FEATURES} float32 rows",
        f"Time of a whole fit of {EPOCHS} epochs on a {SHAPE[0]}×{SHAPE[1]} map. Each "
        f"worker has one thread, and the {BLOCKS} partitions are in the workers' "
        f"memory. The sums of one take {totals.nbytes:,} bytes.",
        ours="Two workers",
        peer="Other",
    )
    two = on_workers(2)
    table.add("one worker", two, on_workers(1), 1.7)
    table.add("two threads, without Dask", two, on_threads(2), 1 / 1.25)
    yield table

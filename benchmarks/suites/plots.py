"""The time to draw a 100×100 map."""

from collections.abc import Callable, Iterator
from functools import partial

import numpy as np

from benchmarks.peers import installed
from benchmarks.report import Table
from benchmarks.settings import scaled
from benchmarks.timing import best_time
from csom import MiniSom

LIMIT_SECONDS = 1.0


def render(draw: Callable[[], object]) -> None:
    import matplotlib.pyplot as plt

    draw()
    plt.gcf().canvas.draw()
    plt.close()


def calls(topology: str) -> dict[str, Callable[[], object]]:
    from csom import plot

    rng = np.random.default_rng(0)
    side, n_rows = scaled(100), scaled(20_000)
    data, labels = rng.random((n_rows, 64)), rng.integers(10, size=n_rows)
    som = MiniSom(side, side, 64, topology=topology, random_seed=0)
    som.random_weights_init(data)
    regions = rng.integers(10, size=(side, side))
    return {
        "`u_matrix`": partial(plot.u_matrix, som),
        "`u_matrix` with marks": partial(plot.u_matrix, som, data, labels),
        "`hits`": partial(plot.hits, som, data),
        "`labels`": partial(plot.labels, som, data, labels),
        "`labels` as pies": partial(plot.labels, som, data, labels, pies=True),
        "`clusters`": partial(plot.clusters, som, regions),
        "`codebook` of curves": partial(plot.codebook, som),
        "`codebook` of images": partial(plot.codebook, som, (8, 8)),
        "`component_planes`, 4": partial(plot.component_planes, som, range(4)),
        "`component_planes`, 12": partial(plot.component_planes, som, range(12)),
    }


def run() -> Iterator[Table]:
    note = (
        "The call and its rendering by Agg, with 64 features. Plots of data include "
        "the search for the winners of 20,000 rows, in 10 random classes."
    )
    table = Table("Plots of a 100×100 map", note, peer="Limit")
    if installed("matplotlib"):
        import matplotlib

        matplotlib.use("agg")
        for topology in ["rectangular", "hexagonal"]:
            for name, draw in calls(topology).items():
                seconds = best_time(partial(render, draw))
                table.add(f"{name}, {topology}", seconds, LIMIT_SECONDS, target=1)
    else:
        table.add("all", None, LIMIT_SECONDS)
    yield table

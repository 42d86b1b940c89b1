"""`winners` on a trained map, beside faiss, a NumPy product and scikit-learn."""

from collections.abc import Iterator
from functools import cache, partial

import numpy as np

import csom
from benchmarks.maps import new_map, trained_weights
from benchmarks.peers import installed
from benchmarks.peers.winners import PEERS, peak_flops
from benchmarks.report import Table, duration
from benchmarks.timing import in_turns, measure
from benchmarks.workloads import DATA, SHAPES, Shape, dataset

# By data: the target on each shape.
TARGETS = {"mixture": 2, "real": 2, "noise": 1}


@cache
def contest(shape: Shape, kind: str) -> tuple[dict[str, float], dict[str, int]]:
    """Return each library's time, and how many of its winners another one beat."""
    data, weights = dataset(shape, kind), trained_weights(shape, kind)
    units = weights.reshape(shape.units, shape.features)
    som = new_map(csom, shape, weights)
    peers = [peer for peer in PEERS if installed(peer)]
    (seconds, cells), *theirs = in_turns(
        partial(measure, partial(som.winners, data)),
        *(partial(PEERS[peer], data, units) for peer in peers),
    )
    results = {"csom": (seconds, cells @ [shape.y, 1])}
    results.update(zip(peers, theirs, strict=True))

    distances = {
        name: np.linalg.norm(data - units[winners], axis=1)
        for name, (_, winners) in results.items()
    }
    least = np.min(list(distances.values()), axis=0)
    return (
        {name: seconds for name, (seconds, _) in results.items()},
        {name: int(np.sum(found > least)) for name, found in distances.items()},
    )


def against_peers(kind: str, shapes: tuple[Shape, ...] = SHAPES) -> Table:
    peak = peak_flops()
    table = Table(
        f"`winners`, {kind} data",
        "The peer is the faster of faiss and the NumPy product, both in float32; "
        "csom and scikit-learn have float64. A row is wrong if another library "
        "found a nearer unit. The last column is the speed that csom's time "
        "implies for a full search, against a float32 matrix product's "
        f"{peak / 1e9:.0f} GFLOP/s; pruning can take it past 100%.",
        "Best peer",
    )
    for shape in shapes:
        times, wrong = contest(shape, kind)
        best = min((times[p] for p in ["faiss", "numpy"] if p in times), default=None)
        extra = {"Rows": f"{shape.rows:,}"}
        for peer in PEERS:
            extra[peer] = duration(times[peer]) if peer in times else "skipped"
        extra[f"Wrong: {' / '.join(wrong)}"] = " / ".join(map(str, wrong.values()))
        flops = 2 * shape.rows * shape.units * shape.features / times["csom"]
        extra["Of peak"] = f"{flops / peak:.0%}"
        table.add(shape, times["csom"], best, TARGETS[kind], extra)
    table.add_mean()
    return table


def run() -> Iterator[Table]:
    yield from map(against_peers, DATA)

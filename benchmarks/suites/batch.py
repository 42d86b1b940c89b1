"""Batch training beside minisom, fastersom, xpysom and somoclu."""

from collections.abc import Iterator
from functools import cache, partial

import minisom

import csom
from benchmarks.maps import initial_weights, new_map, quantization_error, time_training
from benchmarks.peers import installed
from benchmarks.peers.batch import PEERS
from benchmarks.report import Table
from benchmarks.workloads import SHAPES, Shape, dataset

EPOCHS = 20


@cache
def against_minisom() -> Table:
    table = Table(
        "`train_batch_offline`, mixture data, against minisom",
        f"Time a row an epoch, with the default options. csom runs {EPOCHS} epochs, "
        "and minisom one on fewer rows.",
    )
    for shape in SHAPES:
        few = min(shape.rows, 2 * shape.minisom_steps)
        times = []
        for library, rows, epochs in [(csom, shape.rows, EPOCHS), (minisom, few, 1)]:
            som = new_map(library, shape, initial_weights(shape))
            train = partial(som.train_batch_offline, dataset(shape)[:rows], epochs)
            times.append(time_training(som, train) / (rows * epochs))
        table.add(shape, *times, 100, {"Rows": f"{shape.rows:,} / {few:,}"})
    table.add_mean(target=100)
    return table


@cache
def against_peer(peer: str, kind: str, shapes: tuple[Shape, ...] = SHAPES) -> Table:
    """The slower peers get a smaller job, which csom then gets too."""
    fastest = peer == "fastersom"
    epochs, share = (EPOCHS, 1) if fastest else (3, 10)
    each, mean = (2, 4) if fastest else (None, None)
    table = Table(
        f"`train_batch_offline`, {kind} data, against {peer}",
        f"Time of {epochs} epochs, with the same start and the same sigma at each "
        "epoch. csom has float64 data and the peer float32. The errors are "
        "quantization errors.",
        peer,
    )
    for shape in shapes:
        if not installed(peer):
            table.add(shape, None, None, each)
            continue
        data = dataset(shape, kind)[: shape.rows // share]
        start = initial_weights(shape, kind)
        som = new_map(csom, shape, start, decay_function=lambda rate, t, total: 1.0)
        som._sigma_decay_function = lambda sigma, t, total: sigma ** (1 - t / total)
        ours = time_training(som, partial(som.train_batch_offline, data, epochs))
        theirs, weights = PEERS[peer](shape, data, start, epochs)
        extra = {
            "Rows": f"{len(data):,}",
            "Error, csom": f"{som.quantization_error(data):.4g}",
            "Error, peer": f"{quantization_error(weights, shape, data):.4g}",
        }
        table.add(shape, ours, theirs, each, extra)
    table.add_mean(target=mean)
    return table


def run() -> Iterator[Table]:
    yield against_minisom()
    for peer in PEERS:
        yield against_peer(peer, "mixture")

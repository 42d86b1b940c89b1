"""Online training with the default options, beside minisom and compiled peers."""

from collections.abc import Iterator
from functools import cache, partial

import minisom

import csom
from benchmarks.maps import initial_weights, new_map, quantization_error, time_per_step
from benchmarks.peers.online import KOHONEN_MAX_UNITS, PEERS, available
from benchmarks.report import Table
from benchmarks.timing import in_turns
from benchmarks.workloads import DATA, SHAPES, Shape, dataset

# By data: the target on each shape, and for the geometric mean.
MINISOM_TARGETS = {"mixture": (30, 60), "real": (12, 25), "noise": (12, 30)}
PEER_TARGETS = {("numbasom", "mixture"): (2, 5)}


@cache
def csom_step(shape: Shape, kind: str) -> float:
    return time_per_step(csom, shape, shape.steps, kind)


@cache
def against_minisom(
    kind: str, method: str, shapes: tuple[Shape, ...] = SHAPES
) -> Table:
    table = Table(
        f"`{method}`, {kind} data, against minisom",
        "Time a step, from the same start. minisom runs fewer steps.",
    )
    each, mean = MINISOM_TARGETS[kind]
    for shape in shapes:
        times = in_turns(
            partial(time_per_step, csom, shape, shape.steps, kind, method),
            partial(time_per_step, minisom, shape, shape.minisom_steps, kind, method),
        )
        steps = {"Steps": f"{shape.steps:,} / {shape.minisom_steps:,}"}
        table.add(shape, *times, each, steps)
    table.add_mean(target=mean)
    return table


@cache
def against_peer(peer: str, kind: str) -> Table:
    note = (
        "Time a step. The peer runs fewer steps on the larger maps, and truncates its "
        "neighbourhood. Both quantization errors are after the peer's number of steps."
    )
    if peer == "kohonen":
        note += f" Set-up is deducted; maps over {KOHONEN_MAX_UNITS} units are skipped."
    table = Table(f"`train_random`, {kind} data, against {peer}", note, peer)
    each, mean = PEER_TARGETS.get((peer, kind), (None, None))
    for shape in SHAPES:
        ours = csom_step(shape, kind)
        if not available(peer, shape):
            table.add(shape, ours, None, each)
            continue
        steps = min(shape.steps, 15 * shape.minisom_steps)
        data, start = dataset(shape, kind), initial_weights(shape, kind)
        seconds, weights = PEERS[peer](shape, data, start, steps)
        som = new_map(csom, shape, start)
        som.train_random(data, steps)
        sample = data[-1000:]
        extra = {
            "Steps": f"{shape.steps:,} / {steps:,}",
            "Error, csom": f"{som.quantization_error(sample):.4g}",
            "Error, peer": f"{quantization_error(weights, shape, sample):.4g}",
        }
        table.add(shape, ours, seconds / steps, each, extra)
    table.add_mean(target=mean)
    return table


def run() -> Iterator[Table]:
    for kind in DATA:
        yield against_minisom(kind, "train_random")
    for method in ["train", "train_batch"]:
        yield against_minisom("mixture", method)
    for kind in DATA:
        yield against_peer("numbasom", kind)
    for peer in ["sparse_som", "kohonen"]:
        yield against_peer(peer, "mixture")

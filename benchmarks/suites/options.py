"""Online training with every other neighbourhood, distance, topology and decay."""

from collections.abc import Iterator
from functools import partial

import minisom

import csom
from benchmarks.maps import OPTIONS, time_per_step
from benchmarks.report import Table
from benchmarks.timing import in_turns
from benchmarks.workloads import SHAPES, Shape


def step_times(shape: Shape, **options: str) -> list[float]:
    return in_turns(
        partial(time_per_step, csom, shape, shape.steps // 4, **options),
        partial(time_per_step, minisom, shape, shape.minisom_steps // 2, **options),
        rounds=2,
    )


def run() -> Iterator[Table]:
    table = Table(
        "`train_random` by option, mixture data",
        "Time a step: csom runs a quarter of its steps in the `online` suite, and "
        "minisom half of its own. The target is half the default's ratio. The rate is "
        "0.5 / sigma² for `triangle` and 0.001 for `mexican_hat`, which else diverge.",
    )
    for shape in SHAPES:
        table.add(f"default, {shape}", *step_times(shape))
    table.add_mean("default")
    *targets, mean_target = (row.ratio / 2 for row in table.rows)

    for option, values in OPTIONS.items():
        for value in values:
            for shape, target in zip(SHAPES, targets, strict=True):
                times = step_times(shape, **{option: value})
                table.add(f"{value}, {shape}", *times, target)
            table.add_mean(value, mean_target)
    yield table

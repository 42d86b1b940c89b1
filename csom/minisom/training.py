"""A MiniSom's online training: compiled, but for the parts that a program replaced."""

from __future__ import annotations

import numbers
from collections.abc import Callable, Mapping
from types import FunctionType
from typing import TYPE_CHECKING, Any

import numpy as np

from csom.kernels.neighborhood import Shape
from csom.kernels.rows import extremes
from csom.minisom import state
from csom.minisom.hooks import compiled
from csom.minisom.ordering import Order, rewinding
from csom.minisom.queries import flat_index
from csom.neighborhoods import Neighborhood
from csom.progress import Progress
from csom.som.guard import divergence_error, guarded
from csom.som.online import Steps, train_online
from csom.validation import (
    Data,
    Floats,
    Indices,
    as_plain,
    as_real,
    check_cells,
    check_real,
    is_readable,
    readable,
)

if TYPE_CHECKING:
    from csom.minisom.model import MiniSom


def check_fixed_points(
    fixed_points: Any, n_rows: int, weights: Floats
) -> dict[int, int]:
    """Return the flat winner of each fixed row."""
    if not fixed_points:
        return {}
    if not isinstance(fixed_points, Mapping):
        raise TypeError(f"fixed_points must be a dict, got {type(fixed_points)}")
    pins = {}
    for row, cell in fixed_points.items():
        if not isinstance(row, numbers.Integral):
            raise TypeError(f"the keys of fixed_points must be integers, got {row!r}")
        if not 0 <= int(row) < n_rows:
            raise ValueError(
                f"fixed_points names row {row}, but data has {n_rows} rows"
            )
        pins[int(row)] = flat_index(cell, weights, f"the fixed point of row {row}")
    return pins


def check_rates(som: MiniSom) -> None:
    """Check the starting values, which a program may have assigned."""
    check_real(som._sigma, "sigma", positive=True)
    if not isinstance(som._learning_rate, np.ndarray):
        check_real(som._learning_rate, "learning_rate")


def decayed(som: MiniSom, times: Indices, horizon: int) -> tuple[Floats, Floats]:
    """Return the learning rate and sigma at each of `times`."""
    values = []
    for name, decay, start in (
        ("the learning rate", som._learning_rate_decay_function, som._learning_rate),
        ("sigma", som._sigma_decay_function, som._sigma),
    ):
        formula = compiled(decay, FunctionType)
        if formula is not None and not isinstance(start, np.ndarray):
            values.append(formula(float(start), times, horizon))
            continue
        results = as_real([decay(start, t, horizon) for t in times.tolist()], name)
        if results.size != len(times) or not np.isfinite(results).all():
            raise ValueError(f"the decay of {name} must return one finite number")
        values.append(as_plain(results).ravel())
    return values[0], values[1]


def train_steps(
    som: MiniSom,
    weights: Floats,
    data: Data,
    make_order: Callable[[], Order],
    *,
    shuffles: bool,
    n_steps: int,
    steps_per_tick: int,
    pins: dict[int, int],
    verbose: bool,
) -> None:
    """Train online. The decay's clock ticks once every `steps_per_tick` steps."""
    check_rates(som)
    used = data[:n_steps]
    metric, own_update = state.metric_of(som), compiled(som.update)
    # A program that replaces both the search and the update may be handling NaN.
    data_range = check_cells(used) if own_update or metric is not None else None
    neighborhood = state.neighborhood_of(som, weights)
    is_compiled = (
        own_update
        and metric is not None
        and isinstance(neighborhood, Neighborhood)
        and not isinstance(som._learning_rate, np.ndarray)
    )
    rewinds = shuffles and not (
        is_compiled and _is_safe(som, neighborhood, weights, data_range)
    )

    with (
        rewinding(som._random_generator if rewinds else None),
        state.writing(som, weights) as live,
        guarded(state.flat(live), used),
    ):
        run = _Run(som, used, make_order(), steps_per_tick, n_steps, pins)
        progress = Progress(n_steps, verbose)
        # The last step goes through `winner`, to leave its `_activation_map`.
        n_compiled = n_steps - 1 if is_compiled and _is_long(n_steps, live) else 0
        if n_compiled:
            assert isinstance(neighborhood, Neighborhood)
            assert metric is not None and data_range is not None
            units = state.flat(live)
            train_online(
                units,
                neighborhood,
                metric,
                run.plan,
                n_compiled,
                data_range,
                progress,
                used,
            )
        run.call_methods(n_compiled, live.shape[1], progress)
        if som._weights is not live and not np.isfinite(som._weights).all():
            raise divergence_error()
    if verbose:
        report_error(som, data)


def _is_long(n_steps: int, weights: Floats) -> bool:
    """Return whether a run repays laying the weights out in tiles."""
    return n_steps > (4 if weights.size > 5000 else 16)


def _is_safe(som: MiniSom, neighborhood: Any, weights: Floats, data_range: Any) -> bool:
    """Return whether compiled training is sure to stay finite."""
    return (
        neighborhood.shape in (Shape.GAUSSIAN, Shape.BOX)
        and 0 <= som._learning_rate <= 1
        and 1e-100 < som._sigma < 1e100
        and compiled(som._learning_rate_decay_function, FunctionType) is not None
        and compiled(som._sigma_decay_function, FunctionType) is not None
        and all(
            -1e100 < bound < 1e100
            for array in (*data_range, weights)
            for bound in extremes(array)
        )
    )


class _Run:
    """The steps of an online run, as arrays for the kernel or as method calls."""

    def __init__(
        self,
        som: MiniSom,
        data: Data,
        order: Order,
        steps_per_tick: int,
        n_steps: int,
        pins: dict[int, int],
    ) -> None:
        self.som, self.data, self.order, self.pins = som, data, order, pins
        self.n_steps, self.steps_per_tick = n_steps, steps_per_tick
        self.horizon = n_steps // steps_per_tick
        if pins:
            table = np.array(sorted(pins.items()), np.intp)
            self.pinned_rows, self.pinned_units = table.T.copy()

    def plan(self, start: int, stop: int) -> Steps:
        data, rows, pinned = self.data, self.order(start, stop), None
        if self.pins:
            at = np.minimum(self.pinned_rows.searchsorted(rows), len(self.pins) - 1)
            pinned = np.where(self.pinned_rows[at] == rows, self.pinned_units[at], -1)
        if not is_readable(data):
            data, rows = readable(data[rows]), np.arange(len(rows))
        ticks = np.arange(start, stop) // self.steps_per_tick
        return Steps(data, rows, *decayed(self.som, ticks, self.horizon), pinned)

    def call_methods(self, first_step: int, ny: int, progress: Progress) -> None:
        for start in range(first_step, self.n_steps, 1024):
            rows = self.order(start, min(start + 1024, self.n_steps)).tolist()
            for step, row in enumerate(rows, start):
                sample = as_plain(self.data[row])
                cell: Any = self.som.winner(sample)
                if row in self.pins:
                    cell = divmod(self.pins[row], ny)
                self.som.update(sample, cell, step // self.steps_per_tick, self.horizon)
                progress(step + 1)


def report_error(som: MiniSom, data: Data) -> None:
    """End a verbose run. A bad row that training never used makes the error NaN."""
    try:
        error = som.quantization_error(data)
    except ValueError:
        error = np.float64("nan")
    print("\n quantization error:", error)

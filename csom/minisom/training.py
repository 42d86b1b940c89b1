"""A MiniSom's training runs: compiled, but for the parts that a program replaced."""

from __future__ import annotations

import numbers
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from types import FunctionType
from typing import TYPE_CHECKING, Any

import numpy as np

from csom.minisom import state
from csom.minisom.hooks import compiled
from csom.minisom.ordering import Order
from csom.minisom.queries import Query, flat_index
from csom.minisom.rounding import smoothed_totals
from csom.neighborhoods import Neighborhood
from csom.progress import Progress
from csom.som import batch
from csom.som.guard import divergence_error, guarded
from csom.som.online import Steps, train_online
from csom.validation import (
    Data,
    Floats,
    Indices,
    as_plain,
    as_real,
    check_cells,
    check_data,
    check_real,
    is_readable,
    readable,
)

if TYPE_CHECKING:
    from csom.minisom.model import MiniSom

# A run this short costs less than laying the weights out in tiles.
_FEW_STEPS = 4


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
        if formula is not None and np.ndim(start) == 0:
            values.append(formula(float(start), times, horizon))
            continue
        results = as_real([decay(start, t, horizon) for t in times.tolist()], name)
        if results.size != len(times) or not np.isfinite(results).all():
            raise ValueError(f"the decay of {name} must return one finite number")
        values.append(as_plain(results).ravel())
    return values[0], values[1]


@contextmanager
def rewinding(generator: np.random.RandomState | None) -> Iterator[None]:
    """Put the random stream back on an error."""
    saved = None if generator is None else generator.get_state()
    try:
        yield
    except Exception:
        if generator is not None and saved is not None:
            generator.set_state(saved)
        raise


def train_steps(
    som: MiniSom,
    weights: Floats,
    data: Data,
    make_order: Callable[[], Order],
    *,
    n_steps: int,
    steps_per_tick: int,
    pins: dict[int, int],
    verbose: bool,
) -> None:
    """Train online. The decay's clock ticks once every `steps_per_tick` steps."""
    check_rates(som)
    all_rows, data = data, data[:n_steps]
    horizon = n_steps // steps_per_tick
    metric = state.metric_of(som)
    own_update = compiled(som.update)
    # A program that replaces both the search and the update may be handling NaN.
    data_range = check_cells(data) if own_update or metric is not None else None
    neighborhood = state.neighborhood_of(som, weights)
    order = make_order()
    progress = Progress(n_steps, verbose)

    with state.writing(som, weights) as live, guarded(state.flat(live), data):
        n_compiled = 0
        if (
            n_steps > _FEW_STEPS
            and own_update
            and metric is not None
            and data_range is not None
            and isinstance(neighborhood, Neighborhood)
            and np.ndim(som._learning_rate) == 0
        ):
            pinned_rows = np.array([*sorted(pins), len(data)], np.intp)
            pinned_units = np.array([*map(pins.get, sorted(pins)), -1], np.intp)

            def plan(start: int, stop: int) -> Steps:
                rows, pinned = order(start, stop), None
                if pins:
                    at = np.minimum(pinned_rows.searchsorted(rows), len(pins))
                    pinned = np.where(pinned_rows[at] == rows, pinned_units[at], -1)
                rates = decayed(som, np.arange(start, stop) // steps_per_tick, horizon)
                if is_readable(data):
                    return Steps(data, rows, *rates, pinned)
                return Steps(readable(data[rows]), np.arange(len(rows)), *rates, pinned)

            # The last step goes through `winner`, to leave its `_activation_map`.
            n_compiled = n_steps - 1
            train_online(
                state.flat(live),
                neighborhood,
                metric,
                plan,
                n_compiled,
                data_range,
                progress,
            )

        for start in range(n_compiled, n_steps, 1024):
            rows = order(start, min(start + 1024, n_steps)).tolist()
            for step, row in enumerate(rows, start):
                sample = as_plain(data[row])
                cell: Any = som.winner(sample)
                if row in pins:
                    cell = divmod(pins[row], weights.shape[1])
                som.update(sample, cell, step // steps_per_tick, horizon)
                progress(step + 1)
        if not np.isfinite(som._weights).all():  # An `update` may rebind them.
            raise divergence_error()
    if verbose:
        report_error(som, all_rows)


def report_error(som: MiniSom, data: Data) -> None:
    """End a verbose run. A bad row that training never used makes the error NaN."""
    try:
        error = som.quantization_error(data)
    except ValueError:
        error = np.float64("nan")
    print("\n quantization error:", error)


def train_epochs_in_batch(
    som: MiniSom, data: Any, n_epochs: int, verbose: bool
) -> None:
    """Train with the batch algorithm."""
    check_rates(som)
    weights = state.weights_of(som)
    data = check_data(data, weights.shape[2])
    if state.metric_of(som) is None:
        check_cells(data)
    neighborhood = state.neighborhood_of(som, weights)
    progress = Progress(n_epochs, verbose)
    with state.writing(som, weights) as live, guarded(state.flat(live), data):
        for epoch in range(n_epochs):
            if not np.isfinite(live).all():
                raise divergence_error()
            (rate,), (sigma,) = decayed(som, np.array([epoch]), n_epochs)
            query = Query(som, data)
            smoothed = smoothed_totals(
                query.matches, query.units.shape, query.metric, neighborhood, sigma
            )
            batch.blend(query.units, smoothed, rate, floor=0.0)
            progress(epoch + 1)
    if verbose:
        print(f"\nQuantization Error: {som.quantization_error(data):.4f}")

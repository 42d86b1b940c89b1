"""The one online trainer."""

import math
import time
from collections import Counter
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from csom import parallel
from csom.kernels import tiles as tile_kernel
from csom.kernels.distance import Metric
from csom.kernels.online import BLOCK, Trainer
from csom.kernels.rows import middle
from csom.neighborhoods import Neighborhood
from csom.screening import scale_for
from csom.som.guard import divergence_error
from csom.validation import Data, Floats, Indices, evenly_spaced

_MAX_STEPS_AT_ONCE = 2**13
# In nanoseconds: the least work that repays one handover between threads.
_WORTH_A_SHARE = 4_000
# A step above this cost always repays it; below, trials of the next cost are timed.
_SURELY_WORTH_SHARING = 40_000
_TRIAL = 1_000_000
# Merged steps were seen to change a later winner from about 25 units a row.
_MOST_UNITS_A_ROW = 6


class Steps(NamedTuple):
    """A stretch of training, with one entry for each step."""

    #: A matrix that kernels can read, and the row of it that each step learns.
    data: Data
    order: Indices
    rates: Floats
    sigmas: Floats
    #: Winners that are fixed in advance, with -1 for the others.
    pinned: Indices | None = None


class _Pace:
    """Finds out by the clock whether helper threads pay. No result depends on it.

    A short sweep gains from a second core only if the two are close, and the system
    may move them at any time. So each long stretch follows a short trial of both ways.
    """

    def __init__(self, step_cost: float, in_doubt: bool) -> None:
        self.alone = False
        self._step_cost, self._in_doubt = step_cost, in_doubt
        self._n_stretches = 0
        self._last = math.inf

    def stretch(self) -> int:
        """Return how many steps to take next: whole blocks."""
        # The first stretch warms up, and has the dearest steps.
        is_long = self._n_stretches > 0 and self._n_stretches % 3 == 0
        cost = _TRIAL if self._in_doubt and not is_long else parallel.RESPONSIVE
        n_blocks = max(1, int(cost / (BLOCK * self._step_cost)))
        return min(BLOCK * n_blocks, _MAX_STEPS_AT_ONCE)

    def record(self, seconds_per_step: float) -> None:
        phase = self._n_stretches % 3
        if self._in_doubt and (
            phase == 1 or (phase == 2 and seconds_per_step > self._last)
        ):
            self.alone = not self.alone
        self._n_stretches += 1
        self._last = seconds_per_step


def _repeats(rows: Data, n_units: int) -> bool:
    """Return whether some row is common enough to have several units to itself."""
    sample = evenly_spaced(rows, n_units + 64)
    with np.errstate(over="ignore"):
        counts = Counter(map(bytes, sample.astype(np.float32, order="C")))
    return max(counts.values()) * n_units > _MOST_UNITS_A_ROW * len(sample)


def train_online(
    units: Floats,
    neighborhood: Neighborhood,
    metric: Metric,
    plan: Callable[[int, int], Steps],
    n_steps: int,
    data_range: tuple[Floats, Floats],
    progress: Callable[[int], object],
    rows: Data | None = None,
) -> None:
    """Train `units` in place, one sample at a time.

    ``plan(start, stop)`` is asked for consecutive stretches of the `n_steps`
    steps, and `progress` is told how many are done. `data_range` is the result
    of `csom.validation.check_cells`. Call this within `guarded`.

    Pass the `rows` if winners must be those of single steps even where units
    converge on repeated rows, and the weights' last bits pick them.
    """
    tiles = tile_kernel.pack(units)
    n_tiles, n_features, width = tiles.shape
    step_cost = 0.15 * n_tiles * width * (n_features + 4)
    # On smaller or narrower maps, following a forecast costs more than it saves.
    is_wide = n_tiles > 3 and n_tiles * (n_features - 10) > 120
    forecasts = metric == Metric.EUCLIDEAN and is_wide
    sweep_cost = step_cost * (4 if forecasts else 1)
    n_threads = min(
        parallel.threads_for(n_steps * step_cost),
        max(1, int(sweep_cost // _WORTH_A_SHARE)),
        n_tiles,
    )
    low, high = data_range
    centre, spread = middle(low, high)
    trainer = Trainer(
        tiles,
        neighborhood.spec,
        metric,
        centre,
        scale_for(spread),
        n_threads,
        forecasts and (rows is None or not _repeats(rows, len(units))),
    )
    pace = _Pace(step_cost, n_threads > 1 and step_cost < _SURELY_WORTH_SHARING)
    stop = 0

    try:
        with parallel.helpers(trainer.assist, range(1, n_threads), trainer.dismiss):
            while stop < n_steps:
                start, stop = stop, min(stop + pace.stretch(), n_steps)
                steps = plan(start, stop)
                overshoot = math.inf
                if forecasts:
                    overshoot = neighborhood.overshoot(steps.rates, steps.sigmas)
                began = time.perf_counter()
                if not trainer.run(*steps, start, overshoot, pace.alone):
                    raise divergence_error()
                pace.record((time.perf_counter() - began) / (stop - start))
                progress(stop)
    finally:
        floor = low if trainer.needs_clipping else None
        finite = tile_kernel.unpack(tiles, units, floor, high)
    if not finite:
        raise divergence_error()

"""The epochs of a fit, on any source of rows."""

import math
import operator
from collections.abc import Iterable
from typing import Any, NamedTuple

import numpy as np
from scipy.sparse import issparse

from csom import search
from csom.estimators import queries
from csom.estimators.parts import Part, Source, metric
from csom.estimators.start import Survey
from csom.grid import Grid
from csom.neighborhoods import Neighborhood, smooth
from csom.search import Matches
from csom.som import batch, measures
from csom.som.guard import guarded
from csom.som.online import Steps, train_online
from csom.validation import Floats, Indices, is_readable

#: The share of the epochs during which the neighbourhood narrows.
_ORDERING = 0.8
#: The last learning rate, as a share of the first.
_LAST_RATE = 0.05
#: The history watches every so-manieth row, if that leaves it a thousand.
#: Primes, so that rows that come in a cycle are all seen.
_WATCHING_STEPS = (11, 13, 17, 19, 23, 29, 37, 47, 61, 79, 97)
#: A narrower neighbourhood holds the winner alone, too, and its square may vanish.
_LEAST_SIGMA = 0.01
#: In a stream, an epoch lasts for at least this many rows to a unit.
_ROWS_PER_UNIT = 2


class Schedule(NamedTuple):
    """Sigma and the learning rate, by a clock that counts epochs."""

    n_epochs: int
    first_sigma: float
    last_sigma: float
    first_rate: float

    @property
    def n_ordering(self) -> int:
        """After this many epochs sigma stays the same."""
        return math.floor(_ORDERING * self.n_epochs)

    def sigma(self, clock: Floats | float) -> Floats:
        done = np.minimum(clock / self.n_ordering, 1) if self.n_ordering else clock**0
        first, last = math.log(self.first_sigma), math.log(self.last_sigma)
        sigma = np.exp(first + done * (last - first))
        return np.maximum(sigma, _LEAST_SIGMA)

    def rate(self, clock: Floats) -> Floats:
        done = np.minimum(clock / self.n_epochs, 1)
        return self.first_rate * np.exp(math.log(_LAST_RATE) * done)

    def stream_step(self, clock: float, rows_per_unit: float) -> tuple[float, float]:
        """Return how many epochs a batch is worth, and what is left of older rows.

        Their half-life grows with the age of the stream, so that the map settles.
        """
        duration = min(1.0, rows_per_unit / _ROWS_PER_UNIT)
        return duration, 0.5 ** (duration / max(0.5, (clock - self.n_ordering) / 4))


class Trainer(NamedTuple):
    """Runs epochs on one source. They return new units, and leave the old alone."""

    source: Source
    data: Survey
    neighborhood: Neighborhood
    schedule: Schedule

    def errors(self, units: Floats) -> Floats:
        """Return the error sums of the rows that the history watches."""
        return self.source.reduce(_watch, operator.add, units, *self._settings)

    @property
    def _settings(self) -> tuple[Grid, bool, int]:
        most = self.data.n_rows // 1000
        step = max((step for step in _WATCHING_STEPS if step <= most), default=1)
        return self.neighborhood.grid, self.data.missing, step

    def label(self, units: Floats) -> tuple[Any, Floats, Floats]:
        """Return each row's unit, the weight that each unit wins, and the `errors`."""
        if isinstance(self.source, Part):
            return _label(self.source, units, *self._settings)
        lazy = self.source.map(queries.winners, queries.NO_WINNERS, units)
        return lazy, *self.source.reduce(_count, _add, units, *self._settings)

    def batch_epoch(
        self, units: Floats, clock: float, memory: Floats | None = None
    ) -> tuple[Floats, Floats]:
        """Return the new units, and the `errors` of the old ones.

        `memory` is the weight of earlier rows that holds each unit where it is.
        """
        totals, errors = self.source.reduce(_tally, _add, units, *self._settings)
        n_features = units.shape[1]
        sigma = float(self.schedule.sigma(clock))
        smoothed = smooth(totals, self.neighborhood, sigma)
        if memory is not None:
            inertia = smooth(memory[:, np.newaxis].copy(), self.neighborhood, sigma)
            smoothed[:, :n_features] += inertia * units
            smoothed[:, n_features:] += inertia
        moved = np.empty_like(units)
        batch.blend(units, smoothed, 1.0, moved)
        return moved, errors

    def online_epoch(
        self, units: Floats, clock: float, duration: float, seed: int
    ) -> Floats:
        """Return the units after one shuffled pass, which takes `duration` epochs."""
        part, data = self.source, self.data
        assert isinstance(part, Part)
        order = _shuffled(part, np.random.default_rng([seed, round(1e6 * clock)]))
        in_place = not issparse(part.rows) and is_readable(part.rows)

        def plan(start: int, stop: int) -> Steps:
            times = clock + np.arange(start, stop) * (duration / len(order))
            rates = self.schedule.rate(times), self.schedule.sigma(times)
            if in_place:
                return Steps(part.rows, order[start:stop], *rates)
            return Steps(part.take(order[start:stop]), np.arange(stop - start), *rates)

        units = units.copy()
        # A column that is all missing has no range.
        ranges = np.where(data.low <= data.high, [data.low, data.high], units[0])
        with guarded(units, ranges):
            train_online(
                units,
                self.neighborhood,
                metric(data.missing),
                plan,
                len(order),
                (ranges[0], ranges[1]),
                lambda done: None,
            )
        return units


def _shuffled(part: Part, generator: np.random.Generator) -> Indices:
    """Return each row once or, with weights, as often as is its share."""
    if part.weights is None:
        return generator.permutation(part.n_rows)
    edges = np.cumsum(part.weights)
    n_steps = np.count_nonzero(part.weights)
    marks = (np.arange(n_steps) + 1 - generator.random()) / n_steps * edges[-1]
    return generator.permutation(edges.searchsorted(marks))


def _watch(part: Part, units: Floats, grid: Grid, missing: bool, step: int) -> Floats:
    return queries.errors(part.every(step), units, grid, missing)


def _search(
    part: Part, units: Floats, grid: Grid, missing: bool, step: int
) -> tuple[Iterable[Matches], Floats]:
    """Return the matches of all rows, and the error sums of the watched ones."""
    find, watched = part.searcher(units, missing), part.every(step)
    matches = list(find(watched.rows, seconds=True, lengths=True))
    errors = measures.error_sums(matches, watched.weights, grid)
    return find(part.rows) if step > 1 else matches, errors


def _tally(
    part: Part, units: Floats, grid: Grid, missing: bool, step: int
) -> tuple[Floats, Floats]:
    matches, errors = _search(part, units, grid, missing, step)
    return part.sum_by_winner(matches, units.shape, missing), errors


def _label(part: Part, units: Floats, *settings: Any) -> tuple[Indices, Floats, Floats]:
    matches, errors = _search(part, units, *settings)
    labels = search.collect_winners(iter(matches), part.n_rows)
    return labels, np.bincount(labels, part.weights, len(units)).astype(float), errors


def _count(part: Part, units: Floats, *settings: Any) -> tuple[Floats, Floats]:
    return _label(part, units, *settings)[1:]


def _add(a: tuple[Floats, Floats], b: tuple[Floats, Floats]) -> tuple[Floats, Floats]:
    return a[0] + b[0], a[1] + b[1]

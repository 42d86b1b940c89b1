"""A MiniSom's answers for many rows."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import lru_cache
from itertools import chain
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from csom import search
from csom.minisom import state
from csom.search import Distance, Matches
from csom.som import measures
from csom.validation import Data, Floats, Indices, as_plain, check_data, warn

if TYPE_CHECKING:
    from csom.minisom.model import MiniSom

Cell = tuple[np.intp, np.intp]


class Query:
    """The checked weights of a map, and checked rows to look up in it."""

    def __init__(
        self, som: MiniSom, data: Any, on_tie: Callable[[], object] | None = None
    ) -> None:
        self.som, self.on_tie = som, on_tie
        self.metric = state.metric_of(som)
        self.weights = state.weights_of(som, finite=self.metric is not None)
        self.shape = self.weights.shape[:2]
        self.units = state.flat(self.weights)
        self.data = check_data(data, self.weights.shape[2])

    def matches(
        self, seconds: bool = False, lengths: bool = False
    ) -> Iterator[Matches]:
        """Search as `winner` does."""
        if self.metric is None:
            return self._ask_winner(seconds, lengths)
        return search.match(
            self.units,
            self.data,
            Distance(self.metric),
            seconds=seconds,
            lengths=lengths,
            on_tie=self.on_tie,
        )

    def _ask_winner(self, seconds: bool, lengths: bool) -> Iterator[Matches]:
        for span, rows in search.blocks(self.data):
            cells, others = [], []
            for row in as_plain(rows):
                cells.append(self.som.winner(row))
                if seconds:
                    others.append(self._runner_up(row, cells[-1]))
            winners = np.ravel_multi_index(tuple(np.transpose(cells)), self.shape)
            yield Matches(
                span,
                rows,
                winners,
                np.array(others, np.intp) if seconds else None,
                np.linalg.norm(rows - self.units[winners], axis=1) if lengths else None,
            )

    def _runner_up(self, row: Floats, winner: Cell) -> np.intp:
        first, second = np.argsort(self.som.activate(row), None, kind="stable")[:2]
        return second if divmod(first, self.shape[1]) == tuple(winner) else first

    def _nearest_among(self, row: Data, units: Indices) -> np.intp:
        return units[np.ravel(self.som.activate(as_plain(row)))[units].argmin()]

    def winners(self) -> Indices:
        """Return each row's winner as a flat index."""
        return search.collect_winners(self.matches(), len(self.data))

    def cells(self) -> Indices:
        """Return each row's winner as two coordinates."""
        return self.look_up(_coordinates(self.shape))

    def look_up(self, table: NDArray[Any]) -> NDArray[Any]:
        """Return ``table[winner]`` for each row."""
        return search.look_up(self.matches(), len(self.data), table)

    def group(self, items: Iterable[Any]) -> defaultdict[Cell, Any]:
        """Return the rows' `items` by winner, in order of first appearance."""
        by_unit = defaultdict(list)
        for unit, item in self._paired(items):
            by_unit[unit].append(item)
        return self._by_cell(by_unit)

    def tally(self, labels: Iterable[Any]) -> defaultdict[Cell, Any]:
        """Return a Counter of the rows' `labels` by winner, in the same order."""
        by_unit: defaultdict[int, Counter[Any]] = defaultdict(Counter)
        for (unit, label), count in Counter(self._paired(labels)).items():
            by_unit[unit][label] = count
        return self._by_cell(by_unit)

    def _paired(self, items: Iterable[Any]) -> Iterator[tuple[int, Any]]:
        winners = (found.winners.tolist() for found in self.matches())
        return zip(chain.from_iterable(winners), items, strict=True)

    def _by_cell(self, by_unit: Mapping[int, Any]) -> defaultdict[Cell, Any]:
        cells = zip(*np.divmod(list(by_unit), self.shape[1]), strict=True)
        return defaultdict(list, zip(cells, by_unit.values(), strict=True))

    def topographic_error(self, topology: str) -> float:
        """Return the share of rows whose two nearest units do not touch."""
        if len(self.units) == 1:
            warn("The topographic error is not defined for a map of one unit")
            return np.nan
        grid = state.grid_of(self.weights, topology)
        sums = measures.error_sums(self.matches(seconds=True), grid=grid)
        return sums[1] / sums[2]

    def classify(self, winmap: Mapping[Any, Any]) -> NDArray[Any]:
        """Return the majority label of the nearest unit that has one."""
        units, labels = self._majorities(winmap)
        if self.metric is not None:
            matches = search.match(self.units[units], self.data, Distance(self.metric))
            return labels[search.collect_winners(matches, len(self.data))]
        winners = self.winners()
        for number in np.flatnonzero(~np.isin(winners, units)):
            winners[number] = self._nearest_among(self.data[number], units)
        return labels[np.searchsorted(units, winners)]

    def _majorities(self, winmap: Mapping[Any, Any]) -> tuple[Indices, NDArray[Any]]:
        if not isinstance(winmap, Mapping):
            raise TypeError(f"winmap must come from labels_map, got {type(winmap)}")
        majority = {}
        for cell, votes in winmap.items():
            if len(votes) == 0:  # Looking up a unit in a defaultdict leaves this.
                continue
            if not isinstance(votes, Mapping):
                raise TypeError("winmap must come from labels_map, not from win_map")
            unit = flat_index(cell, self.weights, "a unit of winmap")
            majority[unit] = Counter(votes).most_common(1)[0][0]
        if not majority:
            raise ValueError("winmap holds no labels; make it with labels_map")
        units = sorted(majority)
        labels = np.fromiter((majority[unit] for unit in units), object, len(units))
        if len(set(map(type, labels))) == 1 and np.isscalar(labels[0]):
            labels = np.array(labels.tolist())
        return np.array(units, np.intp), labels


@lru_cache(maxsize=4)
def _coordinates(shape: tuple[int, ...]) -> Indices:
    return np.indices(shape, np.intp).reshape(2, -1).T.copy()


def flat_index(cell: Any, weights: Floats, name: str) -> int:
    """Return the flat index of a pair of coordinates that lies on the map."""
    pair = np.asarray(cell)
    if pair.shape != (2,) or pair.dtype.kind not in "iu":
        raise TypeError(f"{name} must be a pair of integers, got {cell!r}")
    (i, j), (nx, ny) = pair.tolist(), weights.shape[:2]
    if not (0 <= i < nx and 0 <= j < ny):
        raise ValueError(f"{name} is ({i}, {j}), outside the {nx}x{ny} map")
    return i * ny + j

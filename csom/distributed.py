"""The rows of a Dask array or DataFrame, worked on where they lie.

Everything here builds a task graph, which the active scheduler runs.
"""

from collections.abc import Callable
from copy import deepcopy
from functools import cached_property, partial, reduce
from typing import Any, TypeVar

import dask
import dask.array as da
import numpy as np
from dask.delayed import Delayed

from csom import parallel
from csom.validation import Data

Result = TypeVar("Result")
#: Turns a partition's rows, their weights or None, and its first row's number
#: into what the work is given.
Opener = Callable[[Any, Any, int], Any]

#: How many results one task merges.
_FAN_IN = 8


class Partitions:
    """A Dask collection as a source of rows; see `csom.estimators.parts.Source`."""

    def __init__(self, data: Any, weights: Any, open_part: Opener) -> None:
        if not isinstance(data, da.Array) and not hasattr(type(data), "to_dask_array"):
            raise TypeError(f"a Dask array or DataFrame was expected, got {data!r}")
        if data.ndim != 2 or np.isnan(data.shape[1]) or not data.shape[1]:
            raise ValueError(
                "Dask data must have two dimensions and a known number of columns, "
                "at least one"
            )
        #: An empty table with the data's columns.
        self.header: Any
        if isinstance(data, da.Array):
            self.header = np.empty((0, data.shape[1]))
            self._data = data.rechunk({1: -1})
            self._known = self._data.chunks[0]
        else:
            from dask.dataframe.utils import make_meta  # needs pandas

            self.header = make_meta(data)
            self._data = data
            self._known = (np.nan,) * len(self._blocks)
        self._weights = weights
        self._open = open_part

    @cached_property
    def _blocks(self) -> list[Delayed]:
        return _blocks_of(self._data)

    @cached_property
    def _parts(self) -> list[tuple[int, Delayed, Any, int]]:
        """The number, rows, weights and first row's number of each that has rows."""
        lengths = self._known
        if np.isnan(lengths).any():
            lengths = dask.compute(*map(dask.delayed(len), self._blocks))
        if not sum(lengths):
            raise ValueError("data is empty, but at least one row was expected")
        numbers = np.flatnonzero(lengths).tolist()
        blocks = [self._blocks[number] for number in numbers]
        lengths = tuple(filter(None, lengths))
        starts = np.cumsum([0, *lengths[:-1]]).tolist()
        weights = _aligned(self._weights, lengths)
        return list(zip(numbers, blocks, weights, starts, strict=True))

    def reduce(
        self,
        work: Callable[..., Result],
        merge: Callable[[Result, Result], Result],
        *args: Any,
    ) -> Result:
        """Merge ``work(part, *args)`` over the partitions, as a tree."""
        job = self._share(work, args)
        results = [dask.delayed(_run)(job, *part) for part in self._parts]
        while len(results) > 1:
            results = [
                dask.delayed(reduce)(merge, results[group])
                for group in parallel.slices(len(results), _FAN_IN)
            ]
        return _received(results[0].compute(optimize_graph=False))

    def map(self, work: Callable[..., Data], like: Data, *args: Any) -> da.Array:
        """Return the lazy array that has ``work(part, *args)`` for each partition."""
        job = self._share(work, args)
        pieces = [
            da.from_delayed(
                dask.delayed(_run_unless_empty)(job, number, block, like),
                (length, *like.shape[1:]),
                meta=like,
            )
            for number, (block, length) in enumerate(
                zip(self._blocks, self._known, strict=True)
            )
        ]
        return da.concatenate(pieces)

    def _share(self, work: Callable[..., Any], args: tuple[Any, ...]) -> Delayed:
        """Return the job as one node of the graph, which goes once to each worker."""
        return dask.delayed(partial(_job, self._open, work, args), traverse=False)


def _job(open_part: Opener, work: Callable[..., Any], args: Any, *part: Any) -> Any:
    return work(open_part(*part), *_received(args))


def _received(value: Result) -> Result:
    """Return a copy: arrays off the network may be misaligned or read-only."""
    return deepcopy(value)


def _blocks_of(collection: Any) -> list[Delayed]:
    return list(np.ravel(collection.to_delayed()))


def _run(
    job: Callable[..., Any], number: int, rows: Any, weights: Any, start: int
) -> Any:
    try:
        return job(rows, weights, start)
    except ValueError as error:
        raise ValueError(f"in partition {number} of the Dask data: {error}") from error


def _run_unless_empty(
    job: Callable[..., Any], number: int, rows: Any, like: Data
) -> Data:
    return _run(job, number, rows, None, 0) if len(rows) else like


def _aligned(weights: Any, lengths: tuple[int, ...]) -> list[Any]:
    """Return the weights of each partition."""
    if weights is None or np.isscalar(weights):
        return [weights] * len(lengths)
    if hasattr(weights, "to_dask_array"):
        weights = weights.to_dask_array()
    weights = da.asarray(weights)
    if np.isnan(weights.shape).any():
        weights = weights.copy().compute_chunk_sizes()
    if weights.shape != (sum(lengths),):
        raise ValueError(
            f"sample_weight has shape {weights.shape}, "
            f"but ({sum(lengths)},) was expected"
        )
    return _blocks_of(weights.rechunk((lengths,)))

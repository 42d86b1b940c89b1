"""minisom's random stream, and the rows that it draws for training."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cache
from typing import Any

import numpy as np

from csom.kernels.shuffle import swap_down
from csom.validation import Indices, check_memory

#: Gives the rows for the steps from `start` to `stop`, asked for in sequence.
Order = Callable[[int, int], Indices]

_SWAPS_AT_ONCE = 2**19


def seeded(seed: Any) -> np.random.RandomState:
    """Return ``RandomState(seed)``, in a twentieth of the time for an integer."""
    if type(seed) is not int:
        return np.random.RandomState(seed)
    generator = np.random.RandomState(np.random.MT19937(_blank_seed()))
    generator.seed(seed)
    return generator


@cache
def _blank_seed() -> Any:
    # Stands in for the hashed entropy that RandomState makes only to overwrite.
    class Blank(np.random.bit_generator.ISeedSequence):
        def generate_state(self, n_words: int, dtype: Any = None) -> Any:
            return [0] * n_words

    return Blank()


@contextmanager
def rewinding(generator: np.random.RandomState | None) -> Iterator[None]:
    """Put the random stream back on an error.

    Saving it takes as long as a hundred steps, so pass None where nothing can fail.
    """
    saved = None if generator is None else generator.get_state()
    try:
        yield
    except Exception:
        if generator is not None and saved is not None:
            generator.set_state(saved)
        raise


def step_order(
    n_rows: int, n_steps: int, generator: np.random.RandomState | None, use_epochs: bool
) -> Order:
    """Cycle through the rows, or shuffle once: one epoch, or else all the steps."""
    if generator is None:
        return lambda start, stop: np.arange(start, stop) % n_rows
    if use_epochs:
        epoch = _shuffled(n_rows, generator)
        return lambda start, stop: epoch[np.arange(start, stop) % n_rows]
    check_memory(8 * n_steps, f"shuffling {n_steps:,} steps (train_epochs does not)")
    steps = _shuffled(n_steps, generator)
    return lambda start, stop: steps[start:stop] % n_rows


def fresh_epochs(n_rows: int, generator: np.random.RandomState) -> Order:
    """Shuffle the rows anew for every epoch."""
    unused = np.empty(0, np.intp)

    def order(start: int, stop: int) -> Indices:
        nonlocal unused
        n_epochs = -((len(unused) - (stop - start)) // n_rows)
        if n_epochs > 0:
            epochs = [_shuffled(n_rows, generator) for _ in range(n_epochs)]
            unused = np.concatenate([unused, *epochs])
        rows, unused = unused[: stop - start], unused[stop - start :]
        return rows

    return order


def _shuffled(n: int, generator: np.random.RandomState) -> Indices:
    """Return ``generator.permutation(n)``, in pieces short enough for Ctrl-C."""
    if n <= _SWAPS_AT_ONCE:
        values = np.arange(n, dtype=np.intp)
    else:
        values = np.empty(n, np.intp)
        for start in range(0, n, _SWAPS_AT_ONCE):
            stop = min(start + _SWAPS_AT_ONCE, n)
            values[start:stop] = np.arange(start, stop)
    while n > 4 * _SWAPS_AT_ONCE:
        # These are the draws that `shuffle` makes; NumPy has frozen both streams.
        limits = np.arange(n, n - _SWAPS_AT_ONCE, -1)
        swap_down(values, n - 1, generator.randint(limits, dtype=np.intp))
        n -= _SWAPS_AT_ONCE
    generator.shuffle(values[:n])
    return values

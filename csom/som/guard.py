"""Undoing a training run that fails."""

from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np

from csom.validation import Data, Floats, warn

_CAUSE = (
    "Units overshoot where learning rate times neighbourhood is below 0 (mexican_hat) "
    "or above 1 (triangle peaks at sigma squared); lower the learning rate, and check "
    "that any function you supplied returns finite values"
)


def divergence_error() -> ValueError:
    """Return the error for training that would end in NaN or inf."""
    return ValueError(f"training diverged to NaN or inf, and was undone. {_CAUSE}")


@contextmanager
def guarded(units: Floats, data: Data) -> Iterator[None]:
    """Check `units` after training on `data`, and restore them on any error.

    Ctrl-C is no error: it keeps the steps that were finished.
    """
    backup = units.copy()
    try:
        yield
        low, high = float(units.min()), float(units.max())
        if not -np.inf < low <= high < np.inf:
            raise divergence_error()
        # The data is scanned only if the old weights do not explain the new.
        if _far_outside(low, high, backup) and _far_outside(low, high, backup, data):
            reach = max(-low, high)
            warn(f"the weights ran far outside the data, to {reach:.3g}. {_CAUSE}")
    except Exception:
        units[...] = backup
        raise


def _far_outside(low: float, high: float, *arrays: Data) -> bool:
    floor = min(float(np.fmin.reduce(array, axis=None)) for array in arrays)
    ceiling = max(float(np.fmax.reduce(array, axis=None)) for array in arrays)
    margin = 10 * (ceiling - floor) + 1e-9 * abs(ceiling)
    return low < floor - margin or high > ceiling + margin

"""Undoing a training run that fails."""

from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np

from csom.kernels.rows import extremes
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
def guarded(units: Floats, data: Data) -> Iterator[Floats]:
    """Check `units` after training on `data`, and restore them on any error.

    Gives a copy of them as they were. Ctrl-C is no error: it keeps the steps that
    were finished.
    """
    backup = units.copy()
    try:
        yield backup
        low, high = extremes(units)
        if not -np.inf < low <= high < np.inf:
            raise divergence_error()
        floor, ceiling = extremes(backup)
        # The data is scanned only if the old weights do not explain the new.
        if _far_outside(low, high, floor, ceiling) and _far_outside(
            low,
            high,
            min(floor, float(np.fmin.reduce(data, axis=None))),
            max(ceiling, float(np.fmax.reduce(data, axis=None))),
        ):
            reach = max(-low, high)
            warn(f"the weights ran far outside the data, to {reach:.3g}. {_CAUSE}")
    except Exception:
        units[...] = backup
        raise


def _far_outside(low: float, high: float, floor: float, ceiling: float) -> bool:
    margin = 10 * (ceiling - floor) + 1e-9 * abs(ceiling)
    return low < floor - margin or high > ceiling + margin

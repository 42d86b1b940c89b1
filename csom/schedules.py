"""How a learning rate or sigma decays from `start`, at step `t` of `n`.

`t` may be an array. The order of the operations fixes the last bit of each value,
and with it which units a bubble holds.
"""

from collections.abc import Callable
from typing import Any

Decay = Callable[[Any, Any, Any], Any]


def asymptotic_decay(start: Any, t: Any, n: Any) -> Any:
    """Return ``start / (1 + t / (n / 2))``, which ends at a third of `start`."""
    return start / (1 + t / (n / 2))


def inverse_decay_to_zero(start: Any, t: Any, n: Any) -> Any:
    """Fall as 1 / t, to about a hundredth of `start`."""
    half_life = n / 100.0
    return start * half_life / (half_life + t)


def linear_decay_to_zero(start: Any, t: Any, n: Any) -> Any:
    """Fall in a straight line to zero."""
    return start * (1 - t / n)


def inverse_decay_to_one(start: Any, t: Any, n: Any) -> Any:
    """Move as 1 / t to one."""
    return start / (1 + t * ((start - 1) / n))


def linear_decay_to_one(start: Any, t: Any, n: Any) -> Any:
    """Move in a straight line to one."""
    return start + t * (1 - start) / n

"""A drop-in for the ``minisom`` module. Its names and quirks live only here."""

from csom.minisom.functions import (
    _build_iteration_indexes,
    _wrap_index__in_verbose,
    fast_norm,
)
from csom.minisom.model import MiniSom
from csom.schedules import asymptotic_decay

__all__ = [
    "MiniSom",
    "_build_iteration_indexes",
    "_wrap_index__in_verbose",
    "asymptotic_decay",
    "fast_norm",
]

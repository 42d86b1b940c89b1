"""Telling csom's own methods from those that a program has put in their place.

Programs override, assign and patch the methods that training calls. Compiled
code may stand in for a method only while it is the original.
"""

from collections.abc import Callable
from typing import Any, TypeVar

Function = TypeVar("Function", bound=Callable[..., Any])

#: What the kernels know each original method as.
COMPILED: dict[Any, Any] = {}


def compiled_as(equivalent: Any = True) -> Callable[[Function], Function]:
    """Mark a method as one that compiled code can stand in for."""

    def register(function: Function) -> Function:
        COMPILED[function] = equivalent
        return function

    return register


def compiled(method: Any, kind: Any = object) -> Any:
    """Return the equivalent of a bound method if it is of `kind`, or else None."""
    equivalent = COMPILED.get(getattr(method, "__func__", None))
    return equivalent if isinstance(equivalent, kind) else None

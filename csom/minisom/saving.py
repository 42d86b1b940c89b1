"""Saving a MiniSom, whose chosen functions are its own bound methods."""

from types import MethodType
from typing import Any, Self

from csom.minisom.hooks import compiled
from csom.schedules import asymptotic_decay
from csom.storage import Saveable

_FUNCTIONS = (
    "neighborhood",
    "_activation_distance",
    "_learning_rate_decay_function",
    "_sigma_decay_function",
)


class SaveableMap(Saveable):
    """Saves each built-in function by the name of its method."""

    def _to_state(self) -> dict[str, Any]:
        state = dict(vars(self))
        for attribute in _FUNCTIONS:
            function = state.get(attribute)
            if function is asymptotic_decay:
                state[attribute] = "_asymptotic_decay"
            elif (
                isinstance(function, MethodType)
                and function.__self__ is self
                and compiled(function) is not None
            ):
                state[attribute] = function.__name__
            elif not callable(function):
                raise TypeError(f"cannot save a map whose {attribute} is {function!r}")
        return state

    @classmethod
    def _from_state(cls, state: dict[str, Any]) -> Self:
        som = super()._from_state(state)
        for attribute in _FUNCTIONS:
            method = getattr(som, state[attribute], None)
            if compiled(method) is None:
                raise ValueError(f"{attribute} is the unknown {state[attribute]!r}")
            setattr(som, attribute, method)
        return som

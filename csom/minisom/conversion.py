"""Taking over the state of a map that minisom made."""

import copy
from types import MethodType
from typing import Any


def copy_state(source: Any, target: Any) -> None:
    """Give `target` a deep copy of the attributes of the MiniSom `source`."""
    lineage = type(source).__mro__
    bases = [cls for cls in lineage if cls.__name__ == "MiniSom"]
    if not bases or not hasattr(source, "_sigma_decay_function"):
        raise TypeError(f"a MiniSom of minisom 2.3.6 was expected, got {type(source)}")
    original = vars(bases[-1])
    overridden = [
        name
        for name, member in original.items()
        if callable(member)
        and not name.startswith("__")
        and getattr(type(source), name) is not member
    ]
    if overridden:
        raise TypeError(
            f"{type(source).__name__} overrides {', '.join(overridden)}, which a copy "
            "would lose; derive it from csom.MiniSom instead"
        )
    for name, value in copy.deepcopy(vars(source), {id(source): target}).items():
        if (
            isinstance(value, MethodType)
            and value.__self__ is target
            and original.get(value.__name__) is value.__func__
        ):
            value = getattr(target, value.__name__)
        setattr(target, name, value)
    # A subclass may set its own row height.
    if source.Y_HEX_CONV_FACTOR != target.Y_HEX_CONV_FACTOR:
        target.Y_HEX_CONV_FACTOR = source.Y_HEX_CONV_FACTOR

"""Reading what a plot needs from a MiniSom, an LVQ or an estimator."""

from collections.abc import Iterable
from typing import Any

import numpy as np

from csom.grid import Grid
from csom.minisom import MiniSom, state
from csom.validation import Floats, Indices, as_plain


def fitted(model: Any, attribute: str, wanted: str) -> Any:
    """Return a fitted attribute; `wanted` names the models that have it."""
    if not hasattr(model, attribute):
        kind = f"{type(model).__name__} from {type(model).__module__.partition('.')[0]}"
        hint = "; pass its last step, pipeline[-1]" if hasattr(model, "steps") else ""
        raise ValueError(
            f"this plot needs {wanted}, but the {kind} has no {attribute}{hint}"
        )
    return getattr(model, attribute)


def read_map(som: Any) -> tuple[Grid, Floats]:
    """Return a map's grid, and its weights with a row for each unit."""
    if isinstance(som, MiniSom):
        weights = state.weights_of(som)
        return state.grid_of(weights, som.topology), state.flat(weights)
    weights = fitted(
        som, "weights_", "a fitted SOM or SOMClassifier, or a csom.MiniSom"
    )
    return som.grid_, state.flat(as_plain(weights))


def flat_winners(som: Any, grid: Grid, data: Any) -> Indices:
    """Return the flat index of each row's winner."""
    winners = np.asarray(som.winners(data))
    return winners @ (grid.ny, 1) if isinstance(som, MiniSom) else winners


def names_of(model: Any, n_features: int, given: Iterable[Any] | None) -> list[str]:
    """Return the names given, or those seen in fitting, or else numbered ones."""
    if given is None:
        given = getattr(model, "feature_names_in_", None)
    if given is None:
        return [f"feature {column}" for column in range(n_features)]
    names = [given] if isinstance(given, str) else list(map(str, given))
    if len(names) != n_features:
        raise ValueError(f"got {len(names)} feature names for {n_features} features")
    return names


def columns_of(features: Any, names: list[str]) -> list[int]:
    """Return the columns of one or more features, each a name or a position."""
    if isinstance(features, str) or not np.iterable(features):
        features = [features]
    columns = []
    for feature in features:
        if isinstance(feature, str) and feature in names:
            columns.append(names.index(feature))
        elif np.issubdtype(type(feature), np.integer) and 0 <= feature < len(names):
            columns.append(int(feature))
        else:
            raise ValueError(
                f"there is no feature {feature!r}; give a position from 0 to "
                f"{len(names) - 1}, or a name such as {names[0]!r}"
            )
    if not columns:
        raise ValueError("features is empty, but at least one was expected")
    return columns

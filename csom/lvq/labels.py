"""Class labels of any kind, and the numbers that stand for them."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from csom.validation import Indices, is_missing

Labels = NDArray[Any]


def encode(values: Any, n_rows: int, name: str = "labels") -> tuple[Labels, Indices]:
    """Return the sorted classes, and the place among them of each row's label."""
    labels = _as_vector(values, n_rows, name)
    if labels.dtype.kind != "O":
        classes = np.unique(labels)
        codes = np.searchsorted(classes, labels)
        _reject_missing(classes != classes, codes, name)
        return classes, codes
    # Sorting objects is slow, so only the distinct ones are sorted.
    places: dict[Any, int] = {}
    codes = np.array([places.setdefault(label, len(places)) for label in labels])
    _reject_missing(np.array([is_missing(label) for label in places]), codes, name)
    try:
        classes, ranks = np.unique(np.fromiter(places, object), return_inverse=True)
    except TypeError as error:
        kinds = " and ".join(sorted({type(label).__name__ for label in places}))
        raise TypeError(f"{name} of type {kinds} cannot be sorted") from error
    return classes, ranks[codes]


def find(wanted: Labels, classes: Labels) -> Indices:
    """Return the place of each wanted label among `classes`, or -1."""
    places = {label: place for place, label in enumerate(classes.tolist())}
    return np.array([places.get(label, -1) for label in wanted.tolist()], np.intp)


def recode(found: Labels, codes: Indices, classes: Labels) -> Indices:
    """Renumber a result of `encode` by the `classes` that have prototypes."""
    places = find(found, classes)
    if places.min() < 0:
        raise ValueError(
            f"class {show(found[places < 0])} has no prototype; "
            f"the prototypes' classes are {show(classes)}"
        )
    return places[codes]


def owners_of(labels: Labels, n_prototypes: int, classes: Labels) -> Indices:
    """Return the place among `classes` of each fitted prototype's label."""
    found, codes = encode(labels, n_prototypes, "prototype_labels_")
    if not np.array_equal(found, classes):
        raise ValueError(
            f"prototype_labels_ has {show(found)}, but classes_ has {show(classes)}"
        )
    return codes


def show(labels: Labels) -> str:
    """Return the first few labels, for a message."""
    return ", ".join(map(repr, labels[:10].tolist())) + ", ..." * (len(labels) > 10)


def _as_vector(values: Any, n_rows: int, name: str) -> Labels:
    labels = np.asarray(values)
    if labels.ndim == 2 and labels.shape[1] == 1:
        labels = labels[:, 0]
    if labels.shape != (n_rows,):
        raise ValueError(
            f"{name} have shape {labels.shape}, "
            f"but one for each of the {n_rows} rows was expected"
        )
    if isinstance(values, np.ma.MaskedArray):
        _reject_missing(np.ma.getmaskarray(values).ravel(), np.arange(n_rows), name)
    if labels.dtype.kind == "U" and not isinstance(values, np.ndarray):
        # NumPy has turned any number or NaN among the strings into a string too.
        objects = np.asarray(values, dtype=object).ravel()
        if not all(isinstance(label, str) for label in objects):
            return objects
    return labels


def _reject_missing(missing: NDArray[np.bool_], codes: Indices, name: str) -> None:
    if missing.any():
        row = missing[codes].argmax()
        raise ValueError(f"{name} have a missing value at row {row}; drop that row")

"""Every array and number that a user gives enters here."""

import math
import numbers
import os
import sys
import warnings
from collections.abc import Collection, Mapping
from typing import Any, NoReturn, TypeVar

import numpy as np
from numpy.typing import NDArray

from csom.kernels.rows import bounds, extremes

Floats = NDArray[np.float64]
Indices = NDArray[np.intp]
#: A matrix of any real dtype and layout.
Data = NDArray[Any]
Choice = TypeVar("Choice")

MAX_UNITS = 2**30
MAX_STEPS = 2**53
_READABLE = (np.dtype(np.float64), np.dtype(np.float32), np.dtype(np.uint8))
_MISSING_TYPES = ("NoneType", "NAType", "MaskedConstant")
_CELLS_AT_ONCE = 2**20


def warn(message: str) -> None:
    """Issue a UserWarning that points at the nearest caller outside csom."""
    frame, level = sys._getframe(), 1
    while frame.f_back is not None:
        package = frame.f_globals.get("__name__", "").partition(".")[0]
        if package not in ("csom", "contextlib"):
            break
        frame, level = frame.f_back, level + 1
    warnings.warn(message, stacklevel=level)


def check_count(value: Any, name: str, limit: int = MAX_STEPS) -> int:
    """Return a whole number of at least 1, which may be given as ``1e3``."""
    if type(value) is not int:
        value = _scalar(value, name, "a whole number")
    if not 1 <= value <= limit:
        raise ValueError(f"{name} must be from 1 to {limit:,}, got {value}")
    if value != int(value):
        raise TypeError(f"{name} must be a whole number, got {value}")
    return int(value)


def check_real(value: Any, name: str, positive: bool = False) -> float:
    """Return a finite number as a float."""
    number = float(_scalar(value, name, "a number"))
    if not math.isfinite(number) or (positive and number <= 0):
        wanted = "positive and finite" if positive else "finite"
        raise ValueError(f"{name} must be {wanted}, got {value}")
    return number


def _scalar(value: Any, name: str, wanted: str) -> Any:
    if isinstance(value, np.ndarray) and value.ndim == 0:
        value = value.item()
    if not isinstance(value, (float, int, numbers.Real)):
        raise TypeError(f"{name} must be {wanted}, got {value!r}")
    return value


def check_choice(value: Any, name: str, choices: Mapping[str, Choice]) -> Choice:
    """Return what the string `value` stands for."""
    if isinstance(value, str) and value in choices:
        return choices[value]
    raise ValueError(f"{name} {value!r} not supported; use one of {', '.join(choices)}")


def check_memory(n_bytes: int, what: str) -> None:
    """Refuse a job that needs more than the machine's memory, before it starts."""
    if n_bytes > 2**26 and hasattr(os, "sysconf"):
        total = os.sysconf("SC_PAGE_SIZE") * os.sysconf("SC_PHYS_PAGES")
        if n_bytes > total:
            raise MemoryError(
                f"{what} needs {n_bytes / 2**30:,.1f} GiB, "
                f"but this machine has {total / 2**30:,.1f} GiB"
            )


def check_map_size(shape: tuple[int, int], n_features: int) -> None:
    """Refuse a map that could not be trained in memory."""
    n_units = shape[0] * shape[1]
    what = f"a {shape[0]}x{shape[1]} map of {n_features} features"
    # Training holds the weights, a backup and the tiles, and scratch for each unit.
    check_memory(n_units * (24 * n_features + 256), what)
    if n_units > MAX_UNITS:
        raise ValueError(f"{what} has {n_units:,} units; the limit is {MAX_UNITS:,}")


def as_real(values: Any, name: str) -> Data:
    """Return an array of real numbers, with NaN in place of missing cells.

    An array that is real already is not copied or converted.
    """
    if type(values) is np.ndarray:
        array = values
    elif hasattr(values, "nnz"):
        raise TypeError(
            f"{name} is sparse, but a dense array was expected; "
            "call .toarray(), or use csom.estimators.SOM"
        )
    elif _is_masked(values):
        array = as_real(values.data, name)
        return np.where(values.mask, np.nan, array) if values.mask.any() else array
    else:
        if isinstance(values, (list, tuple)) and values and _has_masked_row(values):
            values = [as_real(row, name) for row in values]
        try:
            array = np.asarray(values)
        except ValueError as error:
            raise ValueError(
                f"{name} is ragged, but rows of equal length were expected"
            ) from error
    if array.dtype.kind == "O":
        return _from_objects(array, name)
    if array.dtype.kind not in "biuf":
        found = "text" if array.dtype.kind in "UST" else f"{array.dtype} values"
        raise TypeError(f"{name} holds {found}, but real numbers were expected")
    return array


def _is_masked(values: Any) -> bool:
    # Looked up, because NumPy imports its `ma` package only on demand.
    masked = sys.modules.get("numpy.ma")
    return masked is not None and isinstance(values, masked.MaskedArray)


def _has_masked_row(rows: Any) -> bool:
    return any(map(_is_masked, {type(row): row for row in rows}.values()))


def _from_objects(array: Data, name: str) -> Data:
    if array.ndim == 1 and array.size and np.ndim(array[0]) == 1:
        return as_real(list(array), name)  # such as a pandas column of vectors
    cells = array.ravel().tolist()
    for kind in set(map(type, cells)):
        if kind.__name__ in _MISSING_TYPES:
            cells = [np.nan if type(cell) is kind else cell for cell in cells]
        elif not issubclass(kind, (numbers.Real, np.bool_)) and (
            kind.__name__ != "Decimal"
        ):
            first = next(k for k, cell in enumerate(cells) if type(cell) is kind)
            place = np.unravel_index(first, array.shape)
            where = f" at {_place(place)}" if place else ""
            raise TypeError(
                f"{name} holds a {kind.__name__}{where}, "
                f"but real numbers were expected: {cells[first]!r:.60}"
            )
    try:
        return np.array(cells, dtype=np.float64).reshape(array.shape)
    except OverflowError as error:
        raise ValueError(f"{name} holds a number too large for float64") from error


def _place(index: tuple[Any, ...]) -> str:
    if len(index) == 2:
        return f"row {index[0]}, column {index[1]}"
    return f"column {index[0]}" if len(index) == 1 else str(tuple(map(int, index)))


def check_data(data: Any, n_features: int | None, name: str = "data") -> Data:
    """Return a (rows, features) matrix. Its cells are checked where they are used."""
    array = as_real(data, name)
    if array.shape[:1] == (0,) or (array.size == 0 and n_features is None):
        raise ValueError(f"{name} is empty, but at least one row was expected")
    if array.ndim == 1 and n_features == 1:
        array = array[:, np.newaxis]
    if array.ndim != 2:
        raise ValueError(
            f"{name} has shape {array.shape}, "
            f"but (rows, {n_features or 'features'}) was expected"
        )
    if n_features is not None and array.shape[1] != n_features:
        raise ValueError(f"Received {array.shape[1]} features, expected {n_features}.")
    return array


def check_sample(sample: Any, n_features: int | None) -> Floats:
    """Return one row as contiguous float64. Its cells are not checked."""
    array = as_real(sample, "the sample")
    if array.ndim != 1:
        if array.ndim and array.size != array.shape[-1]:
            raise ValueError(
                f"one sample was expected, got shape {array.shape}; "
                "use winners(data) for many rows"
            )
        array = array.reshape(-1)
    if n_features is not None and len(array) != n_features:
        hint = "; use winners(data) for many rows" if n_features == 1 else ""
        raise ValueError(
            f"Received {len(array)} features, expected {n_features}{hint}."
        )
    return as_plain(array)


def check_labels(labels: Any, n_rows: int) -> Collection[Any]:
    """Return a collection that gives one label for each row."""
    if getattr(labels, "ndim", 1) == 2 and labels.shape[1] == 1:
        labels = np.asarray(labels)[:, 0]
    if getattr(labels, "ndim", 1) != 1 or not isinstance(labels, Collection):
        labels = list(labels)
    if len(labels) != n_rows:
        raise ValueError(
            f"data and labels must have the same length, got {n_rows} and {len(labels)}"
        )
    return labels


def is_missing(label: Any) -> bool:
    """Return whether a label is None, NaN or pandas' NA."""
    return type(label).__name__ in _MISSING_TYPES or label != label


def as_plain(array: Data) -> Floats:
    """Return aligned, C-ordered float64: `array` itself if it is that already."""
    array = np.ascontiguousarray(array, dtype=np.float64)
    return array if array.flags.aligned else array.copy()


def is_finite(array: Data) -> bool:
    """Return whether every cell is finite."""
    return not math.isnan(extremes(as_plain(array))[0])


def is_readable(data: Data) -> bool:
    """Return whether kernels can read a matrix where it lies."""
    return data.dtype in _READABLE and data.flags.aligned


def readable(data: Data) -> Data:
    """Return a matrix that kernels can read: `data` itself if they can already."""
    return data if is_readable(data) else as_plain(data)


def rows_at_once(data: Data) -> int:
    """Return how many rows it is cheap to copy, and quick to scan."""
    return max(1, _CELLS_AT_ONCE // data.shape[1])


def evenly_spaced(rows: Data, count: int) -> Data:
    """Return `count` rows from all over a matrix, or all if it has no more."""
    if len(rows) <= count:
        return rows
    return rows[np.arange(0, len(rows) * count, len(rows)) // count]


def check_cells(data: Data, missing: bool = False) -> tuple[Floats, Floats]:
    """Check that every cell is finite, and return each column's range.

    With `missing`, NaN is allowed in any row that has an observed value.
    """
    size = rows_at_once(data)
    for start in range(0, len(data), size):
        rows = readable(data[start : start + size])
        block_low, block_high, finite = bounds(rows)
        if not finite:
            if missing:
                bad = np.isinf(rows).any(axis=1) | np.isnan(rows).all(axis=1)
            else:
                bad = ~np.isfinite(rows).all(axis=1)
            if bad.any():
                reject_row(rows[bad.argmax()], start + int(bad.argmax()), missing)
        if start == 0:
            low, high = block_low, block_high
        else:
            low, high = np.minimum(low, block_low), np.maximum(high, block_high)
    return low, high


def reject_row(row: Data, number: int | None, missing: bool = False) -> NoReturn:
    """Raise the error for a row that has no nearest unit; None numbers a sample."""
    row = as_plain(row)
    bad = np.isinf(row) if missing else ~np.isfinite(row)
    subject = "the sample" if number is None else f"row {number} of data"
    if bad.any():
        column = int(bad.argmax())
        found = "NaN" if np.isnan(row[column]) else str(row[column])
        if number is None:
            place = f"the sample has {found} at column {column}"
        else:
            place = f"data has {found} at row {number}, column {column}"
        raise ValueError(f"{place}; drop or impute it first")
    if np.isnan(row).all():
        raise ValueError(f"{subject} is all NaN; drop it first")
    raise ValueError(f"the distances to {subject} overflow; rescale the data")


def check_finite_weights(weights: Floats) -> None:
    """Check weights, which a program may have assigned or written into."""
    if not is_finite(weights):
        finite = np.isfinite(weights)
        place = tuple(map(int, np.unravel_index(finite.argmin(), weights.shape)))
        found = "NaN" if np.isnan(weights[place]) else weights[place]
        raise ValueError(f"the weights have {found} at {place}; initialise them again")

"""The input checking and the care round a fit that all estimators share."""

from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from functools import cache
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.utils import check_array, check_consistent_length, column_or_1d
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data
from threadpoolctl import ThreadpoolController  # type: ignore[import-untyped]

from csom.validation import Floats, Indices, as_plain, as_real


def check_rows(estimator: Any, X: Any, *, reset: bool, sparse: bool = False) -> Any:
    """Return a real matrix, CSR if `sparse` allows; its cells are not checked.

    With `reset` the estimator records the columns; without, it must be fitted and
    `X` must have those columns. A real array is neither copied nor converted.
    """
    if not reset:
        check_is_fitted(estimator)
    rows = as_rows(X, sparse)
    validate_data(estimator, X, reset=reset, skip_check_array=True)
    return rows


def as_rows(X: Any, sparse: bool = False) -> Any:
    """Return a real matrix with NaN for missing cells, or a CSR matrix."""
    if isinstance(X, (list, tuple, np.ma.MaskedArray, np.matrix)):
        X = as_real(X, "X")
    rows = check_array(
        X, accept_sparse=sparse and "csr", ensure_all_finite=False, input_name="X"
    )
    return rows if hasattr(rows, "nnz") else as_real(rows, "X")


def check_classes(estimator: Any, y: Any, rows: Any) -> tuple[NDArray[Any], Indices]:
    """Return the sorted classes, and each row's index among them."""
    if y is None:
        name = type(estimator).__name__
        raise ValueError(f"{name} requires y to be passed, but the target y is None")
    y = check_array(y, ensure_2d=False, dtype=None, input_name="y")
    y = column_or_1d(y, warn=True)
    check_consistent_length(rows, y)
    check_classification_targets(y)
    return np.unique(y, return_inverse=True)


def check_weights(sample_weight: Any, n_rows: int) -> Floats | None:
    """Return one finite weight of at least 0 for each row, or None."""
    if sample_weight is None:
        return None
    weights = as_real(sample_weight, "sample_weight")
    if weights.ndim == 0:
        weights = np.full(n_rows, weights)
    if weights.shape != (n_rows,):
        raise ValueError(
            f"sample_weight has shape {weights.shape}, but ({n_rows},) was expected"
        )
    valid = (weights >= 0) & (weights < np.inf)
    if not valid.all():
        row = int(valid.argmin())
        raise ValueError(
            f"sample_weight must be finite and not negative, "
            f"but is {weights[row]} at row {row}"
        )
    return as_plain(weights)


@contextmanager
def restoring(estimator: Any) -> Iterator[None]:
    """Put the estimator's attributes back if a fit fails."""
    saved = dict(vars(estimator))
    try:
        yield
    except BaseException:
        vars(estimator).clear()
        vars(estimator).update(saved)
        raise


def one_blas_thread() -> AbstractContextManager[Any]:
    """Hold BLAS to one thread: its others would spin on, in the way of csom's."""
    return _thread_pools().limit(limits=1, user_api="blas")


@cache
def _thread_pools() -> ThreadpoolController:
    return ThreadpoolController()

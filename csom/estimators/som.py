"""The self-organizing map as a scikit-learn estimator."""

import os
from typing import Any, Self

import numpy as np

from csom.estimators import queries
from csom.estimators.base import restoring
from csom.estimators.fitting import BaseSOM
from csom.estimators.parts import as_source, is_dask
from csom.validation import Floats, Indices


class SOM(BaseSOM):
    """A self-organizing map, with defaults that need no tuning.

    The data may be an array of any real dtype, in memory or memory-mapped, a
    DataFrame, a SciPy sparse matrix, or a Dask array or DataFrame. In dense data NaN
    is a missing value, and distances run over the features that a row has.

    Parameters
    ----------
    shape : (int, int), optional
        The sides (nx, ny). By default a square of about ``5 * sqrt(n_rows)`` units,
        where a row's weight counts as up to ten repeats of it.
    algorithm : {"batch", "online"}, default="batch"
        Whether units move once an epoch, to weighted means of the rows, or after
        every row. Only "batch" can be distributed.
    topology : {"rectangular", "hexagonal"}, default="rectangular"
    toroidal : bool, default=False
        Whether opposite edges join. Hexagons need an even ny for that.
    neighborhood : {"gaussian", "bubble", "triangle"}, default="gaussian"
        How the pull on a unit falls, from 1, with its distance d from the winner
        on the map: ``exp(-(d / sigma)**2 / 2)``, ``d < sigma``, or
        ``max(0, 1 - d / sigma)``.
    sigma, final_sigma : float, optional
        Sigma falls exponentially from one to the other over the first four fifths of
        the epochs. By default `sigma` follows the map's size. A lower `final_sigma`
        buys a closer fit with a less orderly map.
    learning_rate : float, default=0.5
        The first rate of online training, at most 1. It falls exponentially.
    n_epochs : int, default=30
        The most passes over the data.
    tol : float or None, default=1e-3
        Once sigma is final, stop when an epoch moves the units by no more than this
        share of their spread. None never stops early.
    init : {"pca", "random"} or array of shape (nx, ny, n_features), default="pca"
        Start on the plane of the two principal axes, on random rows, or as given.
    verbose : bool, default=False
        Whether `fit` shows its progress.
    random_state : int or RandomState, optional
        Seeds a random start and the order of online training. The default fit
        draws nothing.

    Attributes
    ----------
    weights_ : ndarray of shape (nx, ny, n_features)
    grid_ : csom.grid.Grid
    labels_ : ndarray of shape (n_rows,)
        The unit of each training row. For Dask data it is lazy, and is not saved.
    hits_ : ndarray of shape (nx, ny)
        The weight of the training rows that each unit wins.
    history_ : dict of ndarray
        The "quantization_error" and "topographic_error" after each epoch. From 11,000
        rows on, they are measured on an evenly spaced sample of 1,000 or more.
    n_iter_ : int
        How many epochs, or calls of `partial_fit`, have run.
    n_features_in_ : int
    feature_names_in_ : ndarray of shape (n_features,)
        Only if the data had column names that are all strings.

    Examples
    --------
    >>> from sklearn.datasets import load_iris
    >>> X = load_iris().data
    >>> som = SOM().fit(X)
    >>> som.weights_.shape
    (8, 8, 4)
    >>> som.transform(X).shape
    (150, 2)
    """

    def fit(
        self,
        X: Any,
        y: None = None,
        sample_weight: Any = None,
        *,
        checkpoint: str | os.PathLike[str] | None = None,
    ) -> Self:
        """Train a new map.

        Parameters
        ----------
        X : array-like, sparse matrix or Dask collection of shape (n_rows, n_features)
        y : ignored
        sample_weight : array-like of shape (n_rows,), optional
            A weight acts as that many repeats of its row. Online training draws
            each row in proportion to it.
        checkpoint : path, optional
            A file that is written after every epoch. If it exists, the fit resumes
            from it, provided that the parameters and the data are the same.
        """
        with restoring(self):
            self._fit(as_source(self, X, sample_weight, reset=True), checkpoint)
        return self

    def partial_fit(self, X: Any, y: None = None, sample_weight: Any = None) -> Self:
        """Learn from one more batch of rows, and keep what earlier ones taught.

        The first batch chooses the map's size and start. A call counts as one of
        the `n_epochs`, or as part of one if it has fewer than two rows to a unit;
        after the last, the map goes on learning at `final_sigma`. The parameters
        are those of `fit`.
        """
        first = not self.__sklearn_is_fitted__()
        with restoring(self):
            self._partial_fit(as_source(self, X, sample_weight, reset=first), first)
        return self

    def fit_predict(self, X: Any, y: None = None, sample_weight: Any = None) -> Indices:
        """Train a new map, and return `labels_`."""
        return self.fit(X, sample_weight=sample_weight).labels_

    def predict(self, X: Any) -> Indices:
        """Return the flat index of each row's nearest unit; see `winners`."""
        return self.winners(X)

    def score(self, X: Any, y: None = None, sample_weight: Any = None) -> float:
        """Return minus the quantization error, so that higher is better."""
        return -self.quantization_error(X, sample_weight)

    def score_samples(self, X: Any) -> Floats:
        """Return minus each row's distance to its unit: outliers score lowest.

        The distance of a row with missing cells is scaled up to the full width, by
        ``sqrt(n_features / n_observed)``. For Dask data the result is lazy.
        """
        return as_source(self, X).map(queries.closeness, np.empty(0), self._units())

    def impute(self, X: Any) -> Any:
        """Return a copy of `X` that has the winner's value in each missing cell.

        A pandas DataFrame keeps its index and columns, and float32 stays float32.
        Dask data gives a lazy Dask array.
        """
        if hasattr(X, "nnz"):
            raise TypeError("X is sparse, so it has no missing cells to impute")
        source, units = as_source(self, X), self._units()
        single = getattr(X, "dtype", None) == np.float32
        like = np.empty((0, units.shape[1]), np.float32 if single else np.float64)
        filled = source.map(queries.imputed, like, units, like.dtype)
        if hasattr(X, "iloc") and not is_dask(X):
            return type(X)(filled, index=X.index, columns=X.columns)
        return filled

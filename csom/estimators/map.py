"""What a trained map can say about rows, whichever estimator trained it."""

import operator
from typing import Any

import numpy as np
from sklearn.base import (
    BaseEstimator,
    ClassNamePrefixFeaturesOutMixin,
    TransformerMixin,
)
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted

from csom.estimators import queries
from csom.estimators.clusters import cluster_units
from csom.estimators.parts import as_source, is_dask
from csom.grid import Grid
from csom.som import measures
from csom.storage import Saveable
from csom.validation import Data, Floats, Indices, as_plain, check_finite_weights


class TrainedMap(
    Saveable, ClassNamePrefixFeaturesOutMixin, TransformerMixin, BaseEstimator
):
    """The queries that `SOM` and `SOMClassifier` share."""

    weights_: Floats
    #: Whether the grid is hexagonal, and whether it is toroidal.
    _layout: tuple[bool, bool]

    @property
    def grid_(self) -> Grid:
        """Where the units of the fitted map lie."""
        check_is_fitted(self)
        nx, ny, _ = self.weights_.shape
        return Grid(nx, ny, *self._layout)

    def winners(self, X: Any) -> Indices:
        """Return the flat index, ``i * ny + j``, of each row's nearest unit.

        Parameters
        ----------
        X : array-like, sparse matrix or Dask collection of shape (n_rows, n_features)

        Returns
        -------
        ndarray of shape (n_rows,), or a lazy Dask array for Dask data
        """
        return as_source(self, X).map(
            queries.winners, queries.NO_WINNERS, self._units()
        )

    def transform(self, X: Any) -> Floats:
        """Return the place of each row's unit on the plane of the map.

        Units that share an edge are 1 apart; on a rectangular map, unit (i, j)
        lies at (i, j).

        Parameters
        ----------
        X : array-like, sparse matrix or Dask collection of shape (n_rows, n_features)

        Returns
        -------
        ndarray of shape (n_rows, 2), or a lazy Dask array for Dask data
        """
        return self._look_up(X, np.dstack(self.grid_.coordinates()))

    def quantize(self, X: Any) -> Floats:
        """Return the weights of each row's unit; for Dask data, lazily."""
        return self._look_up(X, self._units().reshape(self.weights_.shape))

    def quantization_error(self, X: Any, sample_weight: Any = None) -> float:
        """Return the mean distance from a row to its unit."""
        return self._errors(X, sample_weight, None)[0]

    def topographic_error(self, X: Any, sample_weight: Any = None) -> float:
        """Return the share of rows whose two nearest units do not touch."""
        return self._errors(X, sample_weight, self.grid_)[1]

    def u_matrix(self) -> Floats:
        """Return each unit's mean distance to those that touch it, as (nx, ny)."""
        return measures.u_matrix(self._units(), self.grid_, mean=True)

    def cluster_units(self, clusterer: Any, *, connected: bool = False) -> Indices:
        """Cluster the units' weights, and return an (nx, ny) array of clusters.

        ``som.cluster_units(...).ravel()[som.winners(X)]`` is each row's cluster.

        Parameters
        ----------
        clusterer : scikit-learn clusterer
            Anything with ``fit_predict``. A clone is fitted. Noise stays -1.
        connected : bool, default=False
            Make each cluster one region of the map. A clusterer that takes a
            ``connectivity`` is given the grid. For any other, each cluster keeps
            its largest region, and stray units join a cluster that they touch.
        """
        return cluster_units(self._units(), self.grid_, clusterer, connected)

    def _units(self) -> Floats:
        """Return the weights, which a program may have assigned, as a matrix."""
        check_is_fitted(self)
        check_finite_weights(self.weights_)
        return as_plain(self.weights_).reshape(-1, self.weights_.shape[2])

    def _look_up(self, X: Any, by_unit: Data) -> Data:
        table = by_unit.reshape(-1, *by_unit.shape[2:])
        return as_source(self, X).map(queries.look_up, table[:0], self._units(), table)

    def _errors(self, X: Any, sample_weight: Any, grid: Grid | None) -> list[float]:
        source = as_source(self, X, sample_weight)
        sums = source.reduce(queries.errors, operator.add, self._units(), grid)
        if not sums[2]:
            raise ValueError("sample_weight is zero for every row")
        return list(map(float, sums[:2] / sums[2]))

    def _to_state(self) -> dict[str, Any]:
        # Lazy labels are a recipe that holds the training data.
        return {name: value for name, value in vars(self).items() if not is_dask(value)}

    def __getstate__(self) -> dict[str, Any]:
        state = super().__getstate__()
        return {name: value for name, value in state.items() if not is_dask(value)}

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "weights_")

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        tags.input_tags.sparse = True
        return tags

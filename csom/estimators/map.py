"""What `SOM` and `SOMClassifier` share: the parameters, the fit and the queries."""

import os
from typing import Any

import numpy as np
from sklearn.base import (
    BaseEstimator,
    ClassNamePrefixFeaturesOutMixin,
    TransformerMixin,
)
from sklearn.utils import Tags, check_random_state
from sklearn.utils.validation import check_is_fitted

from csom.estimators import checkpoints, queries, start
from csom.estimators.clusters import cluster_units
from csom.estimators.parts import Part, Source, as_source, is_dask
from csom.estimators.start import Survey
from csom.estimators.training import Schedule, Trainer
from csom.grid import TOPOLOGIES, Grid, suggest_map_size
from csom.kernels.neighborhood import Shape
from csom.neighborhoods import Neighborhood
from csom.progress import Progress
from csom.som import measures
from csom.storage import Saveable
from csom.validation import (
    Data,
    Floats,
    Indices,
    as_real,
    check_choice,
    check_count,
    check_finite_weights,
    check_map_size,
    check_real,
)

#: Each neighbourhood, its first sigma as a share of the longer side, and its last.
_NEIGHBORHOODS = {
    "gaussian": (Shape.GAUSSIAN, 1 / 3, 0.5),
    "bubble": (Shape.DISC, 1 / 2, 1.1),
    "triangle": (Shape.CONE, 2 / 3, 1.25),
}
_ALGORITHMS = {"batch": False, "online": True}
_NO_UNITS = np.empty(0, np.intp)


class BaseSOM(
    Saveable, ClassNamePrefixFeaturesOutMixin, TransformerMixin, BaseEstimator
):
    """A self-organizing map; `SOM` documents the parameters and attributes."""

    weights_: Floats
    hits_: Floats
    history_: dict[str, Floats]
    n_iter_: int
    _n_features_out: int

    def __init__(
        self,
        shape: tuple[int, int] | None = None,
        *,
        algorithm: str = "batch",
        topology: str = "rectangular",
        toroidal: bool = False,
        neighborhood: str = "gaussian",
        sigma: float | None = None,
        final_sigma: float | None = None,
        learning_rate: float = 0.5,
        n_epochs: int = 30,
        tol: float | None = 1e-3,
        init: Any = "pca",
        verbose: bool = False,
        random_state: int | np.random.RandomState | None = None,
    ) -> None:
        self.shape = shape
        self.algorithm = algorithm
        self.topology = topology
        self.toroidal = toroidal
        self.neighborhood = neighborhood
        self.sigma = sigma
        self.final_sigma = final_sigma
        self.learning_rate = learning_rate
        self.n_epochs = n_epochs
        self.tol = tol
        self.init = init
        self.verbose = verbose
        self.random_state = random_state

    @property
    def grid_(self) -> Grid:
        """Where the units of the fitted map lie."""
        check_is_fitted(self)
        return Grid(*self.weights_.shape[:2], *self._layout)

    def winners(self, X: Any) -> Indices:
        """Return the flat index, ``i * ny + j``, of each row's nearest unit.

        Parameters
        ----------
        X : array-like, sparse matrix or Dask collection of shape (n_rows, n_features)

        Returns
        -------
        ndarray of shape (n_rows,), or a lazy Dask array for Dask data
        """
        return as_source(self, X).map(queries.winners, _NO_UNITS, self._units())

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
        units = self.weights_.reshape(-1, self.weights_.shape[2])
        return np.require(units, np.float64, "CA")

    def _look_up(self, X: Any, by_unit: Data) -> Data:
        table = by_unit.reshape(-1, *by_unit.shape[2:])
        return as_source(self, X).map(queries.look_up, table[:0], self._units(), table)

    def _errors(self, X: Any, sample_weight: Any, grid: Grid | None) -> list[float]:
        source = as_source(self, X, sample_weight)
        sums = source.reduce(queries.errors, np.add, self._units(), grid)
        if not sums[2]:
            raise ValueError("sample_weight is zero for every row")
        return list(map(float, sums[:2] / sums[2]))

    def _fit(self, source: Source, checkpoint: str | os.PathLike[str] | None) -> None:
        """Train from the start, or from a checkpoint. Call this within `restoring`."""
        online = self._is_online(source)
        tol = -1.0 if self.tol is None else check_real(self.tol, "tol")
        data = start.survey(source)
        if checkpoint is not None and os.path.exists(checkpoint):
            vars(self).update(checkpoints.read(checkpoint, self, data))
        else:
            self._begin(source, data)
        trainer = self._trainer(source, data, self.grid_)
        schedule = trainer.schedule
        progress = Progress(schedule.n_epochs, self.verbose)

        units = self._units()
        while self.n_iter_ < schedule.n_epochs and not self._settled:
            old = units
            if online:
                errors = trainer.errors(old) if self.n_iter_ else None
                units = trainer.online_epoch(old, self._clock, 1.0, self._seed)
            else:
                units, errors = trainer.batch_epoch(old, self._clock)
            # An epoch's search also measures the map that the one before left.
            if self.n_iter_ and errors is not None:
                self._record(errors)
            self._advance(units, 1.0)
            if tol >= 0 and self.n_iter_ > schedule.n_ordering:
                self._settled = _movement(old, units) <= tol
            if checkpoint is not None:
                checkpoints.write(checkpoint, self, data)
            progress(schedule.n_epochs if self._settled else self.n_iter_)
        self._record(trainer.errors(units))
        self._label(source, data)
        if self.verbose:
            print(f"\n quantization error: {self.history_['quantization_error'][-1]:g}")

    def _partial_fit(self, source: Source, first: bool) -> None:
        """Learn from more rows. Call this within `restoring`."""
        online = self._is_online(source)
        data = start.survey(source)
        if first:
            self._begin(source, data)
        trainer = self._trainer(source, data, self.grid_)
        duration, keep = trainer.schedule.stream_step(
            self._clock, data.n_rows / self.hits_.size
        )
        memory = keep * self.hits_
        if online:
            units = trainer.online_epoch(
                self._units(), self._clock, duration, self._seed
            )
        else:
            units, _ = trainer.batch_epoch(self._units(), self._clock, memory.ravel())
        self._advance(units, duration)
        self._record(trainer.errors(units))
        self._label(source, data)
        self.hits_ += memory

    def _is_online(self, source: Source) -> bool:
        online = check_choice(self.algorithm, "algorithm", _ALGORITHMS)
        if online and not isinstance(source, Part):
            raise ValueError(
                'algorithm="online" cannot be distributed: each step needs the weights '
                'that the step before it left. Use algorithm="batch" for Dask data'
            )
        return online

    def _begin(self, source: Source, data: Survey) -> None:
        """Set the map to its state before the first epoch."""
        if not data.observed.all():
            raise ValueError(
                f"column {data.observed.argmin()} of data is all NaN; drop it first"
            )
        given = None if isinstance(self.init, str) else as_real(self.init, "init")
        grid = self._choose_grid(data, given)
        self._trainer(source, data, grid)  # Checks the parameters before the work.
        shape = grid.nx, grid.ny, len(data.sums)
        check_map_size(shape[:2], shape[2])
        self._seed = int(check_random_state(self.random_state).randint(2**31 - 1))
        if given is not None:
            if given.shape != shape or not np.isfinite(given).all():
                raise ValueError(
                    f"init must be a finite array of shape {shape}, got {given.shape}"
                )
            units = np.array(given, np.float64, order="C")
        elif check_choice(self.init, "init", {"pca": True, "random": False}):
            units = start.principal_plane(source, data, grid)
        else:
            units = start.random_rows(source, data, grid, self._seed)
        self.weights_ = units.reshape(shape)
        self.hits_ = np.zeros(shape[:2])
        self.history_ = {
            name: np.empty(0) for name in ("quantization_error", "topographic_error")
        }
        self._layout = grid.hexagonal, grid.toroidal
        self.n_iter_, self._clock, self._settled = 0, 0.0, False
        self._n_features_out = 2

    def _choose_grid(self, data: Survey, given: Data | None) -> Grid:
        hexagonal = check_choice(self.topology, "topology", TOPOLOGIES)
        if not isinstance(self.toroidal, (bool, np.bool_)):
            raise TypeError(f"toroidal must be True or False, got {self.toroidal!r}")
        needs_even = hexagonal and self.toroidal
        shape: Any = self.shape
        if shape is None and given is not None and given.ndim == 3:
            shape = given.shape[:2]
        elif shape is None:
            side = suggest_map_size(round(data.size))
            shape = side, side + side % 2 if needs_even else side
        if np.shape(shape) != (2,):
            raise ValueError(f"shape must be a pair (nx, ny) or None, got {shape!r}")
        nx, ny = (check_count(side, "each side of shape") for side in shape)
        if needs_even and ny % 2:
            raise ValueError(
                f"hexagons wrap round only if shape[1] is even, got shape ({nx}, {ny})"
            )
        return Grid(nx, ny, hexagonal, bool(self.toroidal))

    def _trainer(self, source: Source, data: Survey, grid: Grid) -> Trainer:
        shape, share, last = check_choice(
            self.neighborhood, "neighborhood", _NEIGHBORHOODS
        )
        first = max(last, share * max(grid.nx, grid.ny))
        if self.sigma is not None:
            first = check_real(self.sigma, "sigma", positive=True)
        if self.final_sigma is None:
            last = min(first, last)
        else:
            last = check_real(self.final_sigma, "final_sigma", positive=True)
            first = max(first, last) if self.sigma is None else first
        rate = check_real(self.learning_rate, "learning_rate", positive=True)
        if rate > 1:
            raise ValueError(f"learning_rate must be at most 1, got {rate}")
        schedule = Schedule(check_count(self.n_epochs, "n_epochs"), first, last, rate)
        return Trainer(source, data, Neighborhood(grid, shape), schedule)

    def _advance(self, units: Floats, duration: float) -> None:
        self.weights_ = units.reshape(self.weights_.shape)
        self.n_iter_ += 1
        self._clock += duration

    def _record(self, sums: Floats) -> None:
        with np.errstate(invalid="ignore"):
            errors = sums[:2] / sums[2]
        self.history_ = {
            name: np.append(values, error)
            for (name, values), error in zip(self.history_.items(), errors, strict=True)
        }

    def _label(self, source: Source, data: Survey) -> None:
        """Find the training rows' units, and the weight that each unit wins."""
        units = self._units()
        self.labels_ = source.map(queries.winners, _NO_UNITS, units, data.missing)
        if isinstance(source, Part):
            hits = np.bincount(self.labels_, source.weights, len(units))
        else:
            hits = source.reduce(queries.hits, np.add, units, data.missing)
        self.hits_ = hits.astype(np.float64).reshape(self.hits_.shape)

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


def _movement(old: Floats, new: Floats) -> float:
    """Return how far the units moved, as a share of their distance from their mean."""
    step, spread = new - old, new - new.mean(axis=0)
    moved, size = (np.einsum("ij,ij->", array, array) for array in (step, spread))
    return float(np.sqrt(moved / size)) if size else 0.0

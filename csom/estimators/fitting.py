"""The parameters and the fit that `SOM` and `SOMClassifier` share."""

import os
from typing import Any

import numpy as np
from sklearn.utils import check_random_state

from csom.estimators import checkpoints, start
from csom.estimators.map import TrainedMap
from csom.estimators.parts import Part, Source
from csom.estimators.start import Survey
from csom.estimators.training import Schedule, Trainer
from csom.grid import TOPOLOGIES, Grid, suggest_map_size
from csom.kernels.neighborhood import Shape
from csom.neighborhoods import Neighborhood
from csom.progress import Progress
from csom.validation import (
    Data,
    Floats,
    Indices,
    as_real,
    check_choice,
    check_count,
    check_map_size,
    check_real,
)

#: Each neighbourhood, its first sigma as a share of the longer side, and its last.
_NEIGHBORHOODS = {
    "gaussian": (Shape.GAUSSIAN, 0.35, 0.5),
    "bubble": (Shape.DISC, 0.5, 1.1),
    "triangle": (Shape.CONE, 0.7, 1.25),
}
_ALGORITHMS = {"batch": False, "online": True}


class BaseSOM(TrainedMap):
    """A self-organizing map; `SOM` documents the parameters and attributes."""

    labels_: Indices
    hits_: Floats
    history_: dict[str, Floats]
    n_iter_: int
    _clock: float
    _settled: bool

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

    def _fit(self, source: Source, checkpoint: str | os.PathLike[str] | None) -> None:
        """Train from the start, or from a checkpoint. Call this within `restoring`."""
        online = self._is_online(source)
        if self.tol is not None and check_real(self.tol, "tol") < 0:
            raise ValueError(f"tol must be None or at least 0, got {self.tol}")
        data = start.survey(source)
        if checkpoint is not None and os.path.exists(checkpoint):
            checkpoints.resume(checkpoint, self, data)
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
            if self.tol is not None and self.n_iter_ > schedule.n_ordering:
                self._settled = _movement(old, units) <= self.tol
            if checkpoint is not None:
                checkpoints.write(checkpoint, self, data)
            progress(schedule.n_epochs if self._settled else self.n_iter_)
        self._conclude(trainer)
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
        self._conclude(trainer)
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
        *totals, weight = sums.tolist()
        self.history_ = {
            name: np.concatenate((values, [total / weight if weight else np.nan]))
            for (name, values), total in zip(self.history_.items(), totals, strict=True)
        }

    def _conclude(self, trainer: Trainer) -> None:
        self.labels_, hits, errors = trainer.label(self._units())
        self.hits_ = hits.reshape(self.hits_.shape)
        self._record(errors)


def _movement(old: Floats, new: Floats) -> float:
    """Return how far the units moved, as a share of their distance from their mean."""
    step, spread = new - old, new - new.mean(axis=0)
    moved, size = (np.einsum("ij,ij->", array, array) for array in (step, spread))
    return float(np.sqrt(moved / size)) if size else 0.0

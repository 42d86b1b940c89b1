"""The MiniSom class."""

from __future__ import annotations

import math
from collections import defaultdict
from collections.abc import Callable, Mapping
from functools import partial
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from csom import schedules, search
from csom.grid import ROW_HEIGHT, TOPOLOGIES, Grid
from csom.kernels.bmu import lowest_cell
from csom.kernels.distance import Metric, activation
from csom.kernels.neighborhood import Shape
from csom.kernels.update import pull
from csom.minisom import offline, ordering, single, state, training
from csom.minisom.conversion import copy_state
from csom.minisom.hooks import COMPILED, compiled, compiled_as
from csom.minisom.queries import Cell, Query
from csom.minisom.saving import SaveableMap
from csom.schedules import Decay
from csom.som import initialization, measures
from csom.validation import (
    Floats,
    Indices,
    as_plain,
    check_cells,
    check_choice,
    check_count,
    check_data,
    check_labels,
    check_map_size,
    check_memory,
    check_real,
    is_finite,
    rows_at_once,
    warn,
)

#: For each function that can be chosen: the attribute that holds it, and its
#: names, each with the method that implements it.
CHOICES = {
    "decay_function": (
        "_learning_rate_decay_function",
        {
            "asymptotic_decay": "_asymptotic_decay",
            "inverse_decay_to_zero": "_inverse_decay_to_zero",
            "linear_decay_to_zero": "_linear_decay_to_zero",
        },
    ),
    "sigma_decay_function": (
        "_sigma_decay_function",
        {
            "asymptotic_decay": "_asymptotic_decay",
            "inverse_decay_to_one": "_inverse_decay_to_one",
            "linear_decay_to_one": "_linear_decay_to_one",
        },
    ),
    "neighborhood_function": (
        "neighborhood",
        {
            name: f"_{name}"
            for name in ("gaussian", "mexican_hat", "bubble", "triangle")
        },
    ),
    "activation_distance": (
        "_activation_distance",
        {
            name: f"_{name}_distance"
            for name in ("euclidean", "cosine", "manhattan", "chebyshev")
        },
    ),
}


class MiniSom(SaveableMap):
    """A self-organizing map that gives minisom's map from the same seed.

    Parameters
    ----------
    x, y : int
        The sides of the map, in units. See `csom.suggest_map_size`.
    input_len : int
        The number of features in a sample.
    sigma : float, default=1
        The starting width of the neighbourhood, in units.
    learning_rate : float, default=0.5
        The starting share of the way that a winner moves toward its sample.
    decay_function : str or callable, default="asymptotic_decay"
        How the learning rate falls: "asymptotic_decay", "inverse_decay_to_zero",
        "linear_decay_to_zero", or ``f(start, t, n_steps)``.
    neighborhood_function : str or callable, default="gaussian"
        "gaussian", "mexican_hat", "bubble", "triangle", or ``f(winner, sigma)``
        that returns an (x, y) array.
    topology : {"rectangular", "hexagonal"}, default="rectangular"
        How the units are arranged.
    activation_distance : str or callable, default="euclidean"
        "euclidean", "cosine", "manhattan", "chebyshev", or ``f(sample, weights)``
        that returns an (x, y) array.
    random_seed : int, optional
        Seeds the starting weights and every shuffle.
    sigma_decay_function : str or callable, default="asymptotic_decay"
        How sigma changes: "asymptotic_decay", "inverse_decay_to_one",
        "linear_decay_to_one", or ``f(start, t, n_steps)``.

    Examples
    --------
    >>> data = np.random.default_rng(0).random((200, 3))
    >>> som = MiniSom(6, 6, 3, sigma=2, random_seed=0)
    >>> som.train_epochs(data, 10)
    >>> som.winners(data).shape
    (200, 2)
    """

    # Pickles name the class by this path, so it must outlive any reorganisation.
    __module__ = "csom"

    Y_HEX_CONV_FACTOR = ROW_HEIGHT

    # The attributes are minisom's and no others, so that its pickles, and
    # subclasses that set them up themselves, make whole maps.
    neighborhood: Callable[[Any, Any], Any]
    _activation_distance: Callable[[Any, Any], Any]
    _learning_rate_decay_function: Decay
    _sigma_decay_function: Decay

    def __init__(
        self,
        x: int,
        y: int,
        input_len: int,
        sigma: float = 1,
        learning_rate: float = 0.5,
        decay_function: str | Decay = "asymptotic_decay",
        neighborhood_function: str | Callable[[Any, Any], Any] = "gaussian",
        topology: str = "rectangular",
        activation_distance: str | Callable[[Any, Any], Any] = "euclidean",
        random_seed: Any = None,
        sigma_decay_function: str | Decay = "asymptotic_decay",
    ) -> None:
        x, y = check_count(x, "x"), check_count(y, "y")
        self._input_len = check_count(input_len, "input_len")
        check_map_size((x, y), self._input_len)
        check_real(sigma, "sigma", positive=True)
        check_real(learning_rate, "learning_rate")
        self._sigma, self._learning_rate = sigma, learning_rate
        hexagonal = check_choice(topology, "topology", TOPOLOGIES)
        self.topology = topology
        for option, choice in (
            ("decay_function", decay_function),
            ("sigma_decay_function", sigma_decay_function),
            ("neighborhood_function", neighborhood_function),
            ("activation_distance", activation_distance),
        ):
            attribute, methods = CHOICES[option]
            if not callable(choice):
                choice = getattr(self, check_choice(choice, option, methods))
            setattr(self, attribute, choice)

        # The messages begin as minisom's do, so that programs' filters still match.
        if sigma > math.sqrt(x * x + y * y):
            warn(f"Warning: sigma might be too high for a map of only {x}x{y} units")
        if neighborhood_function == "triangle" and hexagonal:
            warn("triangle neighborhood function ignores the hexagonal topology")
        if neighborhood_function in ("bubble", "triangle") and (sigma % 1 or sigma < 1):
            warn(f"sigma should be an integer >=1 for {neighborhood_function}")

        self._random_generator = ordering.seeded(random_seed)
        weights = self._random_generator.rand(x, y, self._input_len) * 2 - 1
        weights /= np.linalg.norm(weights, axis=-1, keepdims=True)
        self._weights: Floats = weights
        self._activation_map: Floats = np.zeros((x, y))
        self._neigx, self._neigy = np.arange(x), np.arange(y)
        xx, yy = Grid(x, y, hexagonal, False, self.Y_HEX_CONV_FACTOR).coordinates()
        self._xx, self._yy = xx.T.copy(), yy.T.copy()

    @classmethod
    def from_minisom(cls, som: Any) -> Self:
        """Return a deep copy of a ``minisom.MiniSom``, random state included."""
        converted = cls.__new__(cls)
        copy_state(som, converted)
        return converted

    # The map

    def get_weights(self) -> Floats:
        """Return the live (x, y, input_len) weights; writing changes the map."""
        return self._weights

    def get_euclidean_coordinates(self) -> tuple[Floats, Floats]:
        """Return the units' places on the plane, as two (x, y) arrays."""
        return self._xx.T, self._yy.T

    def convert_map_to_euclidean(self, xy: Any) -> tuple[Any, Any]:
        """Return the place on the plane of the unit at map coordinates `xy`."""
        i, j = xy
        return self._xx[j, i], self._yy[j, i]

    def distance_map(self, scaling: str = "sum") -> Floats:
        """Return the U-matrix: how far each unit is from those that touch it.

        Parameters
        ----------
        scaling : {"sum", "mean"}, default="sum"
            How a unit's Euclidean distances to its neighbours are combined.

        Returns
        -------
        ndarray of shape (x, y)
            Scaled so that the largest value is 1, unless all are 0.
        """
        mean = check_choice(scaling, "scaling", {"sum": False, "mean": True})
        weights = state.weights_of(self)
        heights = measures.u_matrix(
            state.flat(weights), state.grid_of(weights, self.topology), mean
        )
        return heights / (heights.max() or 1.0)

    # Initialisation

    def random_weights_init(self, data: ArrayLike) -> None:
        """Set each unit to a row of `data`, drawn at random with replacement."""
        weights = state.weights_of(self, finite=False)
        rows = check_data(data, weights.shape[2])
        generator = self._random_generator
        is_safe = rows.size <= 2**15 and is_finite(rows)
        with (
            ordering.rewinding(None if is_safe else generator),
            state.writing(self, weights) as live,
        ):
            units = state.flat(live)
            units[...] = initialization.sampled_rows(rows, len(units), generator)

    def pca_weights_init(self, data: ArrayLike) -> None:
        """Spread the units over the plane of the first two principal components.

        They reach 1 from the mean along each, whatever the scale of `data`, so
        standardise it first.
        """
        weights = state.weights_of(self, finite=False)
        if weights.shape[2] == 1:
            raise ValueError("pca_weights_init needs at least 2 features")
        rows = check_data(data, weights.shape[2])
        if len(rows) == 1:
            raise ValueError("pca_weights_init needs at least 2 rows")
        check_memory(32 * rows.shape[1] ** 2, f"PCA of {rows.shape[1]:,} features")
        check_cells(rows)
        if 1 in weights.shape[:2]:
            warn("PCA initialization inappropriate: the map is one unit wide")
        in_memory = rows.dtype == np.float64 and not isinstance(data, np.memmap)
        if in_memory or len(rows) <= rows_at_once(rows):
            rows = as_plain(rows)
            mean, covariance = rows.mean(axis=0), np.cov(rows, rowvar=False)
        else:
            n_rows, mean, scatter = initialization.moments(rows)
            covariance = scatter / (n_rows - 1)
        _, axes = initialization.principal_axes(covariance)
        with state.writing(self, weights) as live:
            live[...] = initialization.plane(live.shape, mean, axes)

    # Training

    def train(
        self,
        data: ArrayLike,
        num_iteration: int,
        random_order: bool = False,
        verbose: bool = False,
        use_epochs: bool = False,
        fixed_points: Mapping[int, Any] | None = None,
    ) -> None:
        """Train online: each step pulls a winner and its neighbours toward one row.

        Each call starts the decay afresh.

        Parameters
        ----------
        data : array-like of shape (n_rows, input_len)
        num_iteration : int
            The number of steps. With fewer steps than rows, only the first rows
            are used, even in random order.
        random_order : bool, default=False
            Whether to shuffle the steps.
        verbose : bool, default=False
            Whether to print progress, and the quantization error at the end.
        use_epochs : bool, default=False
            Whether `num_iteration` counts passes over the data. All passes have
            the same order, and the rates are held within each.
        fixed_points : dict, optional
            Maps a row number to the unit (i, j) that wins it regardless.
        """
        count = check_count(num_iteration, "num_iteration")
        weights = state.weights_of(self)
        rows = check_data(data, weights.shape[2])
        pins = training.check_fixed_points(fixed_points, len(rows), weights)
        steps_per_tick = len(rows) if use_epochs else 1
        n_steps = check_count(count * steps_per_tick, "the number of steps")
        if random_order and n_steps < len(rows):
            warn(
                f"{n_steps} steps use only the first {n_steps} of {len(rows)} rows, "
                "even in random order; train_epochs uses them all"
            )
        generator = self._random_generator if random_order else None
        training.train_steps(
            self,
            weights,
            rows,
            partial(ordering.step_order, len(rows), n_steps, generator, use_epochs),
            shuffles=random_order,
            n_steps=n_steps,
            steps_per_tick=steps_per_tick,
            pins=pins,
            verbose=verbose,
        )

    def train_random(
        self, data: ArrayLike, num_iteration: int, verbose: bool = False
    ) -> None:
        """Call `train` with the steps in random order."""
        self.train(data, num_iteration, random_order=True, verbose=verbose)

    def train_batch(
        self, data: ArrayLike, num_iteration: int, verbose: bool = False
    ) -> None:
        """Call `train` with the rows in order. See also `train_batch_offline`."""
        self.train(data, num_iteration, random_order=False, verbose=verbose)

    def train_epochs(
        self, data: ArrayLike, n_epochs: int, verbose: bool = False
    ) -> None:
        """Train online, passing over all rows `n_epochs` times, each in a new order.

        The learning rate and sigma decay at every step of the whole run.
        """
        weights = state.weights_of(self)
        rows = check_data(data, weights.shape[2])
        n_steps = check_count(n_epochs, "n_epochs") * len(rows)
        training.train_steps(
            self,
            weights,
            rows,
            partial(ordering.fresh_epochs, len(rows), self._random_generator),
            shuffles=True,
            n_steps=check_count(n_steps, "the number of steps"),
            steps_per_tick=1,
            pins={},
            verbose=verbose,
        )

    def train_batch_offline(
        self, data: ArrayLike, num_iteration: int, verbose: bool = False
    ) -> None:
        """Train with the batch algorithm, for `num_iteration` passes over `data`.

        Each pass moves every unit, by the learning rate, toward the mean of all
        rows weighted by the neighbourhood of their winners.
        """
        n_epochs = check_count(num_iteration, "num_iteration")
        offline.train(self, data, n_epochs, verbose)

    def train_batch_offline_fast(
        self, data: ArrayLike, num_iteration: int, verbose: bool = False
    ) -> None:
        """Call `train_batch_offline`."""
        self.train_batch_offline(data, num_iteration, verbose)

    @compiled_as()
    def update(self, x: ArrayLike, win: Any, t: int, max_iteration: int) -> None:
        """Take step `t` of `max_iteration`: pull the units around `win` toward `x`."""
        rate = self._learning_rate_decay_function(self._learning_rate, t, max_iteration)
        sigma = self._sigma_decay_function(self._sigma, t, max_iteration)
        influence = self.neighborhood(win, sigma)
        if not pull(self._weights, x, influence, rate):
            single.update(self, x, influence, rate)

    # One sample

    @compiled_as()
    def winner(self, x: ArrayLike) -> Cell:
        """Return the coordinates (i, j) of the unit nearest to the sample `x`."""
        distances = self._activate(x)
        if distances is not self._activation_map and not compiled(self._activate):
            distances = self._activation_map
        return lowest_cell(distances) or _lowest_cell(distances)

    def activate(self, x: ArrayLike) -> Floats:
        """Return the (x, y) distances from the sample `x` to the units."""
        distances = self._activate(x)
        return distances if compiled(self._activate) else self._activation_map

    @compiled_as()
    def _activate(self, x: ArrayLike) -> Floats:
        # Other threads may overwrite the attribute, so the result is returned too.
        metric = _METRICS.get(getattr(self._activation_distance, "__func__", None))
        if (
            metric is None
            or (distances := activation(x, self._weights, metric)) is None
        ):
            distances = single.activate(self, x, metric)
        self._activation_map = distances
        return distances

    # Many rows

    def winners(self, data: ArrayLike) -> Indices:
        """Return the `winner` of every row, as an (n_rows, 2) array of integers."""
        return Query(self, data).cells()

    def quantization(self, data: ArrayLike) -> Floats:
        """Return the weights of each row's winner."""
        query = Query(self, data)
        return query.look_up(query.units)

    def activation_response(self, data: ArrayLike) -> Floats:
        """Return an (x, y) array of how many rows each unit wins."""
        query = Query(self, data)
        return measures.hit_counts(query.matches(), len(query.units)).reshape(
            query.shape
        )

    def win_map(
        self, data: ArrayLike, return_indices: bool = False
    ) -> defaultdict[Cell, list[Any]]:
        """Return, for each unit that wins any, a list of its rows or their numbers."""
        query = Query(self, data)
        if return_indices:
            return query.group(range(len(query.data)))
        return query.group(data if isinstance(data, (list, tuple)) else query.data)

    def labels_map(self, data: ArrayLike, labels: Any) -> defaultdict[Cell, Any]:
        """Return, for each unit that wins any rows, a Counter of their `labels`."""
        query = Query(self, data)
        return query.tally(check_labels(labels, len(query.data)))

    def classify(self, data: ArrayLike, winmap: Mapping[Any, Any]) -> NDArray[Any]:
        """Return the majority label of each row's winner.

        Parameters
        ----------
        data : array-like of shape (n_rows, input_len)
        winmap : dict
            A result of `labels_map`. If a row's winner has no label in it, the
            unit nearest to the row that has one decides.

        Returns
        -------
        ndarray of shape (n_rows,)
            A tied vote goes to the label that the unit saw first.
        """
        return Query(self, data).classify(winmap)

    # Measures

    def quantization_error(self, data: ArrayLike) -> np.float64:
        """Return the mean Euclidean distance from a row to its winner."""
        sums = measures.error_sums(Query(self, data).matches(lengths=True))
        return sums[0] / sums[2]

    def topographic_error(self, data: ArrayLike) -> float:
        """Return the share of rows whose two nearest units do not touch.

        On a rectangular map, diagonal neighbours touch. One unit gives NaN.
        """
        return Query(self, data).topographic_error(self.topology)

    def distortion_measure(self, data: ArrayLike) -> np.float64:
        """Return the sum of the Euclidean distances from all rows to all units.

        Each is weighted by the neighbourhood of the row's winner, at the starting
        sigma.
        """
        query = Query(self, data)
        sigma = check_real(self._sigma, "sigma", positive=True)
        influences = state.neighborhood_of(self, query.weights)
        return measures.distortion(query.matches(), query.units, influences, sigma)

    # Private names that minisom programs call, assign and pickle

    def _check_input_len(self, data: ArrayLike) -> None:
        check_data(data, self._input_len)

    def _check_iteration_number(self, num_iteration: int) -> None:
        check_count(num_iteration, "num_iteration")

    def _check_fixed_points(self, fixed_points: Any, data: Any) -> None:
        training.check_fixed_points(fixed_points, len(data), state.weights_of(self))

    def _distance_from_weights(self, data: ArrayLike) -> Floats:
        """Return the (rows, units) matrix of Euclidean distances."""
        units = state.flat(state.weights_of(self))
        rows = check_data(data, units.shape[1])
        check_memory(8 * len(rows) * len(units), "a matrix of rows by units")
        check_cells(rows)
        return search.all_distances(units, rows, search.Distance())

    def _get_euclidean_coordinates_from_index(self, index: int) -> tuple[Any, Any]:
        if index < 0:
            return -1, -1
        return self.convert_map_to_euclidean(divmod(index, len(self._neigy)))

    def _topographic_error_rectangular(self, data: ArrayLike) -> float:
        return Query(self, data).topographic_error("rectangular")

    def _topographic_error_hexagonal(self, data: ArrayLike) -> float:
        return Query(self, data).topographic_error("hexagonal")

    @compiled_as(Metric.EUCLIDEAN)
    def _euclidean_distance(self, x: Any, w: Any) -> Floats:
        return single.distances(x, w, Metric.EUCLIDEAN)

    @compiled_as(Metric.COSINE)
    def _cosine_distance(self, x: Any, w: Any) -> Floats:
        return single.distances(x, w, Metric.COSINE)

    @compiled_as(Metric.MANHATTAN)
    def _manhattan_distance(self, x: Any, w: Any) -> Floats:
        return single.distances(x, w, Metric.MANHATTAN)

    @compiled_as(Metric.CHEBYSHEV)
    def _chebyshev_distance(self, x: Any, w: Any) -> Floats:
        return single.distances(x, w, Metric.CHEBYSHEV)

    @compiled_as(Shape.GAUSSIAN)
    def _gaussian(self, c: Any, sigma: float) -> Floats:
        return state.influence(self, _GAUSSIAN, c, sigma)

    @compiled_as(Shape.MEXICAN_HAT)
    def _mexican_hat(self, c: Any, sigma: float) -> Floats:
        return state.influence(self, Shape.MEXICAN_HAT, c, sigma)

    @compiled_as(Shape.BOX)
    def _bubble(self, c: Any, sigma: float) -> Floats:
        return state.influence(self, Shape.BOX, c, sigma)

    @compiled_as(Shape.PYRAMID)
    def _triangle(self, c: Any, sigma: float) -> Floats:
        return state.influence(self, Shape.PYRAMID, c, sigma)

    @compiled_as(schedules.asymptotic_decay)
    def _asymptotic_decay(self, dynamic_parameter: Any, t: Any, max_iter: Any) -> Any:
        # Spelled out, since `update` calls this twice and a call is 3% of its time.
        return dynamic_parameter / (1 + t / (max_iter / 2))

    @compiled_as(schedules.inverse_decay_to_zero)
    def _inverse_decay_to_zero(self, learning_rate: Any, t: Any, max_iter: Any) -> Any:
        return schedules.inverse_decay_to_zero(learning_rate, t, max_iter)

    @compiled_as(schedules.linear_decay_to_zero)
    def _linear_decay_to_zero(self, learning_rate: Any, t: Any, max_iter: Any) -> Any:
        return schedules.linear_decay_to_zero(learning_rate, t, max_iter)

    @compiled_as(schedules.inverse_decay_to_one)
    def _inverse_decay_to_one(self, sigma: Any, t: Any, max_iter: Any) -> Any:
        return schedules.inverse_decay_to_one(sigma, t, max_iter)

    @compiled_as(schedules.linear_decay_to_one)
    def _linear_decay_to_one(self, sigma: Any, t: Any, max_iter: Any) -> Any:
        return schedules.linear_decay_to_one(sigma, t, max_iter)


_METRICS = {method: kind for method, kind in COMPILED.items() if type(kind) is Metric}
# Looking a member up in its enum takes a twentieth of an `update`.
_GAUSSIAN = Shape.GAUSSIAN


def _lowest_cell(distances: Any) -> Any:
    return np.unravel_index(np.argmin(distances), np.shape(distances))

"""Generalised LVQ, without and with a learned metric."""

import math
import warnings
from collections.abc import Mapping
from typing import Any, Self

import numpy as np
from scipy.optimize import OptimizeResult, minimize
from sklearn.base import ClassNamePrefixFeaturesOutMixin, TransformerMixin
from sklearn.exceptions import ConvergenceWarning
from sklearn.utils.validation import check_is_fitted

from csom import search
from csom.estimators.base import check_classes, check_rows, one_blas_thread, restoring
from csom.estimators.prototypes import PrototypeClassifier
from csom.lvq import generalized, nearest
from csom.lvq.generalized import Cost, Frame
from csom.lvq.start import Allocation, Start, as_generator
from csom.search import Distance
from csom.validation import (
    Data,
    Floats,
    check_cells,
    check_count,
    check_memory,
    check_real,
)

#: How many iterations must together gain less than `tol`.
PATIENCE = 5
_CORRECTIONS = 5
# L-BFGS keeps two vectors for each correction, and some twenty others.
_BYTES_PER_PARAMETER = 8 * (2 * _CORRECTIONS + 20)


class GLVQ(PrototypeClassifier):
    """Generalised learning vector quantization.

    L-BFGS minimises the mean of ``sigmoid(beta * (a - b) / (a + b))``, where a and b
    are a row's squared distances to the nearest prototypes of its own class and of
    another.

    Parameters
    ----------
    prototypes_per_class : int or mapping, default=1
        How many prototypes each class gets, or a count for each label. A lone one
        starts at the class mean, and the others halfway from it to random rows.
    n_prototypes : int, optional
        A total instead, shared out by class size, with at least one for each.
    beta : float, default=10
        The sigmoid's steepness. The higher it is, the nearer the cost is to the
        error rate, and the more it depends on the rows near a boundary.
    max_iter : int, default=500
        The most iterations of L-BFGS.
    tol : float, default=1e-3
        Training ends once five iterations lower the cost by less than this.
    initial_prototypes : (vectors, labels), optional
        Where to start instead.
    random_state : int, Generator or RandomState, optional
        Seeds the start.

    Attributes
    ----------
    prototypes_ : ndarray of shape (n_prototypes, n_features)
    prototype_labels_ : ndarray of shape (n_prototypes,)
    classes_ : ndarray of shape (n_classes,)
    cost_ : float
        The final cost, from 0 to 1.
    n_iter_ : int

    Examples
    --------
    >>> from sklearn.datasets import load_iris
    >>> X, y = load_iris(return_X_y=True)
    >>> GLVQ().fit(X, y).predict(X[[0, 60, 120]])
    array([0, 1, 2])
    """

    def __init__(
        self,
        prototypes_per_class: int | Mapping[Any, int] = 1,
        *,
        n_prototypes: int | None = None,
        beta: float = 10.0,
        max_iter: int = 500,
        tol: float = 1e-3,
        initial_prototypes: tuple[Any, Any] | None = None,
        random_state: Any = None,
    ) -> None:
        self.prototypes_per_class = prototypes_per_class
        self.n_prototypes = n_prototypes
        self.beta = beta
        self.max_iter = max_iter
        self.tol = tol
        self.initial_prototypes = initial_prototypes
        self.random_state = random_state

    def fit(self, X: Any, y: Any) -> Self:
        """Start new prototypes, and minimise the cost of all the rows.

        Parameters
        ----------
        X : array-like of shape (n_rows, n_features)
        y : array-like of shape (n_rows,)
        """
        allocation = Allocation(
            self.prototypes_per_class, self.n_prototypes, self.initial_prototypes
        )
        rng = as_generator(self.random_state)
        with restoring(self), one_blas_thread():
            rows = check_rows(self, X, reset=True)
            classes, codes = check_classes(self, y, rows)
            if len(classes) < 2:
                raise ValueError("y has only 1 class, but at least 2 are needed")
            start = allocation.start(rows, classes[codes], rng)
            self.classes_ = start.classes
            self.prototype_labels_ = start.classes[start.owners]
            self._train(rows, start, rng)
        return self

    def _train(self, rows: Data, start: Start, rng: np.random.Generator) -> None:
        frame = generalized.choose_frame(rows, start.prototypes, each_feature=False)
        (prototypes,) = self._minimize(*self._prepare(frame, rows, start))
        self.prototypes_ = frame.leave(prototypes)

    def _prepare(self, frame: Frame, rows: Data, start: Start) -> tuple[Cost, Floats]:
        """Return the cost, and the starting prototypes within `frame`."""
        beta = check_real(self.beta, "beta", positive=True)
        cost = Cost(frame.enter(rows), start.codes, start.owners, beta)
        prototypes = frame.enter(start.prototypes)
        if self.initial_prototypes is None:
            prototypes = generalized.toward_means(prototypes, cost)
        return cost, prototypes

    def _minimize(self, cost: Cost, *start: Floats) -> list[Floats]:
        max_iter = check_count(self.max_iter, "max_iter", 2**31 - 1)
        tol = check_real(self.tol, "tol")
        if tol < 0:
            raise ValueError(f"tol must not be negative, got {tol}")
        edges = np.cumsum([array.size for array in start])
        check_memory(int(edges[-1]) * _BYTES_PER_PARAMETER, "L-BFGS")
        history: list[float] = []

        def unpack(vector: Floats) -> list[Floats]:
            pieces = zip(np.split(vector, edges[:-1]), start, strict=True)
            return [piece.reshape(array.shape) for piece, array in pieces]

        def evaluate(vector: Floats) -> tuple[float, Floats]:
            value, gradients = cost(*unpack(vector))
            return value, np.concatenate(gradients, axis=None)

        def watch(intermediate_result: OptimizeResult) -> None:
            # SciPy's own test takes one short step for convergence.
            history.append(intermediate_result.fun)
            if len(history) > PATIENCE and history[-1 - PATIENCE] - history[-1] < tol:
                raise StopIteration

        result = minimize(
            evaluate,
            np.concatenate(start, axis=None),
            jac=True,
            method="L-BFGS-B",
            callback=watch,
            options={
                "maxiter": max_iter,
                "maxfun": math.inf,
                "maxcor": _CORRECTIONS,
                "ftol": 0,
                "gtol": 1e-10,
            },
        )
        if result.status == 1:
            message = f"the cost was still falling after max_iter={max_iter} iterations"
            warnings.warn(message, ConvergenceWarning, stacklevel=4)
        self.cost_, self.n_iter_ = float(result.fun), max(int(result.nit), 1)
        return unpack(result.x)


class GMLVQ(ClassNamePrefixFeaturesOutMixin, TransformerMixin, GLVQ):
    """Generalised matrix LVQ: `GLVQ` that also learns how to measure distance.

    The squared distance is ``(x - w) @ relevance_matrix_ @ (x - w)``. Rescaling a
    feature changes no prediction, but it changes that feature's relevance, so
    standardise the features to compare their relevances.

    It has the parameters and the attributes of `GLVQ`, and those below.

    Parameters
    ----------
    n_components : int, optional
        The rank of the relevance matrix; by default the number of features.

    Attributes
    ----------
    components_ : ndarray of shape (n_components, n_features)
        The projection. Its rows are orthogonal, the longest first.
    relevance_matrix_ : ndarray of shape (n_features, n_features)
        ``components_.T @ components_``, whose diagonal sums to 1.

    Examples
    --------
    >>> from sklearn.datasets import load_iris
    >>> X, y = load_iris(return_X_y=True)
    >>> GMLVQ(n_components=2).fit_transform(X, y).shape
    (150, 2)
    """

    def __init__(
        self,
        prototypes_per_class: int | Mapping[Any, int] = 1,
        *,
        n_prototypes: int | None = None,
        n_components: int | None = None,
        beta: float = 10.0,
        max_iter: int = 500,
        tol: float = 1e-3,
        initial_prototypes: tuple[Any, Any] | None = None,
        random_state: Any = None,
    ) -> None:
        super().__init__(
            prototypes_per_class,
            n_prototypes=n_prototypes,
            beta=beta,
            max_iter=max_iter,
            tol=tol,
            initial_prototypes=initial_prototypes,
            random_state=random_state,
        )
        self.n_components = n_components

    @property
    def relevance_matrix_(self) -> Floats:
        check_is_fitted(self)
        return self.components_.T @ self.components_

    @property
    def _n_features_out(self) -> int:
        return len(self.components_)

    def transform(self, X: Any) -> Floats:
        """Return ``X @ components_.T``, in which the learned distance is Euclidean."""
        return self._project(check_rows(self, X, reset=False), np.zeros(1))

    def _train(self, rows: Data, start: Start, rng: np.random.Generator) -> None:
        rank = n_features = rows.shape[1]
        if self.n_components is not None:
            rank = check_count(self.n_components, "n_components", n_features)
        what = f"GMLVQ with n_components={rank:,}"
        check_memory(rank * n_features * _BYTES_PER_PARAMETER, what)
        frame = generalized.choose_frame(rows, start.prototypes, each_feature=True)
        cost, prototypes = self._prepare(frame, rows, start)
        omega = generalized.initial_omega(cost, rank, rng)
        prototypes, omega = self._minimize(cost, prototypes, omega)
        self.prototypes_ = frame.leave(prototypes)
        self.components_ = generalized.canonical(omega / frame.spread)

    def _problem(self, rows: Data) -> tuple[Floats, Data, Distance]:
        prototypes = nearest.check_prototypes(self.prototypes_)
        # Projected far from the origin, small differences would be lost.
        origin = prototypes[0]
        return (
            self._project(prototypes, origin),
            self._project(rows, origin),
            Distance(),
        )

    def _project(self, rows: Data, origin: Floats) -> Floats:
        check_cells(rows)
        projected = np.empty((len(rows), len(self.components_)))
        with one_blas_thread():
            for span, block in search.blocks(rows):
                centred = np.subtract(block, origin, order="C")
                np.matmul(centred, self.components_.T, out=projected[span])
        return projected

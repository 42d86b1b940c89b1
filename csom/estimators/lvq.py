"""`csom.LVQ` as a scikit-learn classifier."""

from collections.abc import Mapping
from typing import Any, Self

from csom.estimators.base import check_classes, check_rows, restoring
from csom.estimators.prototypes import PrototypeClassifier
from csom.lvq import LVQ, nearest
from csom.search import Distance
from csom.validation import Data, Floats


class LVQClassifier(PrototypeClassifier):
    """Kohonen's learning vector quantization.

    It has the parameters of `csom.LVQ`, and from the same seed the same prototypes.

    Attributes
    ----------
    prototypes_ : ndarray of shape (n_prototypes, n_features)
    prototype_labels_ : ndarray of shape (n_prototypes,)
    classes_ : ndarray of shape (n_classes,)

    Examples
    --------
    >>> from sklearn.datasets import load_iris
    >>> X, y = load_iris(return_X_y=True)
    >>> LVQClassifier(3, random_state=0).fit(X, y).predict(X[[0, 60, 120]])
    array([0, 1, 2])
    """

    _lvq: LVQ

    def __init__(
        self,
        prototypes_per_class: int | Mapping[Any, int] = 1,
        *,
        n_prototypes: int | None = None,
        method: str = "lvq1",
        learning_rate: float | None = None,
        decay: str = "linear",
        p: float = 2,
        n_iter: int | None = None,
        window: float = 0.1,
        epsilon: float = 0.1,
        initial_prototypes: tuple[Any, Any] | None = None,
        random_state: Any = None,
        verbose: bool = False,
    ) -> None:
        self.prototypes_per_class = prototypes_per_class
        self.n_prototypes = n_prototypes
        self.method = method
        self.learning_rate = learning_rate
        self.decay = decay
        self.p = p
        self.n_iter = n_iter
        self.window = window
        self.epsilon = epsilon
        self.initial_prototypes = initial_prototypes
        self.random_state = random_state
        self.verbose = verbose

    def fit(self, X: Any, y: Any) -> Self:
        """Start new prototypes, and train them on rows drawn at random."""
        with restoring(self):
            lvq = LVQ(**self.get_params(deep=False))
            return self._adopt(lvq.fit(*self._check(X, y, reset=True)))

    def partial_fit(self, X: Any, y: Any, classes: Any = None) -> Self:
        """Learn the given rows once, in order; see `csom.LVQ.partial_fit`."""
        with restoring(self):
            lvq, first = LVQ(**self.get_params(deep=False)), not hasattr(self, "_lvq")
            if not first:
                # The parameters may have been set anew, and the prototypes too.
                vars(lvq).update(vars(self._lvq) | vars(lvq))
                lvq.prototypes_ = self.prototypes_
            return self._adopt(lvq.partial_fit(*self._check(X, y, first), classes))

    def _check(self, X: Any, y: Any, reset: bool) -> tuple[Data, Data]:
        rows = check_rows(self, X, reset=reset)
        classes, codes = check_classes(self, y, rows)
        return rows, classes[codes]

    def _adopt(self, lvq: LVQ) -> Self:
        self._lvq, self.classes_ = lvq, lvq.classes_
        self.prototypes_, self.prototype_labels_ = (
            lvq.prototypes_,
            lvq.prototype_labels_,
        )
        return self

    def _problem(self, rows: Data) -> tuple[Floats, Data, Distance]:
        prototypes = nearest.check_prototypes(self.prototypes_)
        return prototypes, rows, nearest.minkowski(self._lvq.p)

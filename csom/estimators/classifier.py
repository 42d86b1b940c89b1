"""Classification by the votes of the rows that each unit of a map wins."""

from typing import Any, Self

import numpy as np
from sklearn.base import ClassifierMixin
from sklearn.utils.validation import check_is_fitted

from csom.estimators import queries
from csom.estimators.base import check_classes, restoring
from csom.estimators.fitting import BaseSOM
from csom.estimators.parts import Part, as_source
from csom.validation import Data, Floats


class SOMClassifier(ClassifierMixin, BaseSOM):
    """A self-organizing map whose units take the classes of the rows they win.

    The map is trained without the classes. It has the parameters and the attributes
    of `SOM`, and the two below.

    Attributes
    ----------
    classes_ : ndarray of shape (n_classes,)
    unit_probabilities_ : ndarray of shape (nx, ny, n_classes)
        Each class's share of the rows that a unit wins. A unit that wins none has
        the shares of the unit with the nearest weights that does.

    Examples
    --------
    >>> from sklearn.datasets import load_iris
    >>> X, y = load_iris(return_X_y=True)
    >>> SOMClassifier().fit(X, y).predict(X[[0, 60, 120]])
    array([0, 1, 2])
    """

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Train a new map, and count the votes.

        Parameters
        ----------
        X : array-like or sparse matrix of shape (n_rows, n_features)
        y : array-like of shape (n_rows,)
        sample_weight : array-like of shape (n_rows,), optional
            Weighs a row both in training and in the vote.
        """
        with restoring(self):
            part = as_source(self, X, sample_weight, reset=True)
            if not isinstance(part, Part):
                raise TypeError("SOMClassifier cannot be fitted on Dask data; SOM can")
            self.classes_, codes = check_classes(self, y, part.rows)
            self._fit(part, None)
        units, n_classes = self._units(), len(self.classes_)
        cells = self.labels_ * n_classes + codes
        votes = np.bincount(cells, part.weights, len(units) * n_classes)
        votes = votes.reshape(len(units), n_classes)
        voted = votes.any(axis=1)
        if not voted.all():
            nearest = queries.winners(Part(units[~voted]), units[voted])
            votes[~voted] = votes[voted][nearest]
        shares = votes / votes.sum(axis=1, keepdims=True)
        self.unit_probabilities_ = shares.reshape(*self.hits_.shape, n_classes)
        return self

    def predict(self, X: Any) -> Data:
        """Return the most frequent class of each row's unit."""
        check_is_fitted(self)
        return self._look_up(X, self.classes_[self.unit_probabilities_.argmax(axis=2)])

    def predict_proba(self, X: Any) -> Floats:
        """Return the (n_rows, n_classes) shares of the classes in each row's unit."""
        check_is_fitted(self)
        return self._look_up(X, self.unit_probabilities_)

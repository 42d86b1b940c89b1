"""What the estimators that classify by the nearest prototype share."""

from typing import Any

from sklearn.base import BaseEstimator, ClassifierMixin

from csom.estimators.base import check_rows
from csom.lvq import nearest
from csom.lvq.labels import Labels
from csom.search import Distance
from csom.storage import Saveable
from csom.validation import Data, Floats, Indices


class PrototypeClassifier(Saveable, ClassifierMixin, BaseEstimator):
    """A classifier whose `fit` sets the three attributes below."""

    prototypes_: Floats
    prototype_labels_: Labels
    classes_: Labels

    def winners(self, X: Any) -> Indices:
        """Return the index of each row's nearest prototype; the first, in a tie."""
        return nearest.winners(*self._problem(check_rows(self, X, reset=False)))

    def clusters(self, X: Any) -> list[Indices]:
        """Return, for each prototype, the indices of the rows that it is nearest to."""
        return nearest.clusters(self.winners(X), len(self.prototypes_))

    def predict(self, X: Any) -> Labels:
        """Return the label of each row's nearest prototype."""
        winners = self.winners(X)
        return self.prototype_labels_[winners]

    def decision_function(self, X: Any) -> Floats:
        """Return minus each row's distance to the nearest prototype of each class.

        Returns
        -------
        ndarray of shape (n_rows, n_classes), or (n_rows,) for two classes
            For two classes, the second's score less the first's.
        """
        problem = self._problem(check_rows(self, X, reset=False))
        scores = nearest.class_scores(*problem, self.prototype_labels_, self.classes_)
        return scores[:, 1] - scores[:, 0] if len(self.classes_) == 2 else scores

    def _problem(self, rows: Data) -> tuple[Floats, Data, Distance]:
        """Return the prototypes and the rows in the space where they are compared."""
        return nearest.check_prototypes(self.prototypes_), rows, Distance()

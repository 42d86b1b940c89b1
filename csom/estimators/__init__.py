"""scikit-learn estimators. They need the ``sklearn`` extra."""

from csom.estimators.classifier import SOMClassifier
from csom.estimators.som import SOM

__all__ = ["SOM", "SOMClassifier"]

"""scikit-learn estimators. They need the ``sklearn`` extra."""

from csom.estimators.classifier import SOMClassifier
from csom.estimators.glvq import GLVQ, GMLVQ
from csom.estimators.lvq import LVQClassifier
from csom.estimators.som import SOM

__all__ = ["GLVQ", "GMLVQ", "SOM", "LVQClassifier", "SOMClassifier"]

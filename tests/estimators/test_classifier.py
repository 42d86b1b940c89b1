import numpy as np
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.model_selection import train_test_split

from csom.estimators import SOM, SOMClassifier


def test_held_out_digits(digits, digits_labels):
    X, new, y, truth = train_test_split(digits, digits_labels, random_state=0)
    assert SOMClassifier().fit(X, y).score(new, truth) > 0.92


def test_units_hold_the_weighted_votes(iris, iris_labels):
    weights = np.random.default_rng(0).uniform(0.1, 1, 150)
    names = np.array(["a", "b", "c"])
    model = SOMClassifier().fit(iris, names[iris_labels], weights)
    assert_array_equal(model.weights_, SOM().fit(iris, None, weights).weights_)

    units, shares = (
        model.weights_.reshape(64, 4),
        model.unit_probabilities_.reshape(64, 3),
    )
    voted = np.unique(model.labels_)
    assert len(voted) < 64
    for unit in range(64):
        nearest = voted[np.linalg.norm(units[voted] - units[unit], axis=1).argmin()]
        won = model.labels_ == nearest
        votes = np.bincount(iris_labels[won], weights[won], 3)
        assert_allclose(shares[unit], votes / votes.sum())
    assert_array_equal(model.predict_proba(iris), shares[model.winners(iris)])
    assert_array_equal(model.predict(iris), names[shares[model.labels_].argmax(axis=1)])

"""The LVQ class: its input, its predictions and its state."""

import copy
import pickle

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import csom
from csom import LVQ

from .reference import METHODS, ORDERS, blobs, distances

DATA, LABELS = blobs()
NAMES = np.array(["ant", "bee", "cat"])[LABELS]


def fitted(data=DATA, labels=LABELS, **options):
    return LVQ(5, n_iter=300, random_state=0, **options).fit(data, labels)


@pytest.mark.parametrize("p", ORDERS)
def test_every_query_uses_the_distance_of_order_p(p):
    lvq, (rows, labels) = fitted(labels=NAMES, p=p), blobs(900, seed=1)
    matrix = distances(rows, lvq.prototypes_, p)
    winners = matrix.argmin(axis=1)
    assert_array_equal(lvq.winners(rows), winners)
    predicted = lvq.prototype_labels_[winners]
    assert_array_equal(lvq.predict(rows), predicted)
    truth = lvq.classes_[labels]
    assert lvq.score(rows, truth) == np.mean(predicted == truth)
    nearest = [matrix[:, lvq.prototype_labels_ == c].min(axis=1) for c in lvq.classes_]
    assert_allclose(lvq.decision_function(rows), -np.transpose(nearest), rtol=1e-12)
    clusters = [cluster.tolist() for cluster in lvq.clusters(rows[:9])]
    assert clusters == [np.flatnonzero(winners[:9] == k).tolist() for k in range(15)]


def test_an_odd_order_takes_absolute_values():
    start = [[9.0, 9.0], [0.5, 0.5]], ["far", "near"]
    lvq = LVQ(initial_prototypes=start, p=3).partial_fit([[0, 0]], ["near"])
    assert lvq.predict([[0, 0]]).tolist() == ["near"]
    assert lvq.prototypes_[0].tolist() == [9, 9]


def test_decision_function_agrees_with_predict_in_a_tie():
    start = [[1.0], [-1.0], [1.0]], ["z", "a", "b"]
    lvq = LVQ(initial_prototypes=start).partial_fit([[1.0]], ["z"])
    rows = [[0.0], [1.0], [-1.0], [5.0]]
    assert lvq.predict(rows).tolist() == ["z", "z", "a", "z"]
    assert lvq.decision_function(rows).argmax(axis=1).tolist() == [2, 2, 0, 2]


def test_queries_leave_no_state():
    lvq = fitted()
    before = pickle.dumps(lvq)
    for query in (lvq.predict, lvq.winners, lvq.decision_function, lvq.clusters):
        query(DATA)
    assert pickle.dumps(lvq) == before


def test_training_changes_none_of_the_callers_arrays():
    data, labels = DATA.copy(), LABELS.copy()
    lvq = LVQ(initial_prototypes=(data[:3], labels[:3]), random_state=0)
    first = lvq.fit(data, labels).prototypes_
    kept = first.copy()
    lvq.partial_fit(data, labels)
    fitted(data, labels)
    assert_array_equal(data, DATA)
    assert_array_equal(labels, LABELS)
    assert_array_equal(first, kept)
    assert_array_equal(lvq.fit(data, labels).prototypes_, kept)


@pytest.mark.parametrize(
    "labels",
    [
        NAMES,
        NAMES.tolist(),
        NAMES.astype(bytes),
        LABELS * 7 - 9,
        LABELS / 2,
        LABELS.astype(np.uint64) + 2**63,
        LABELS.astype("datetime64[D]"),
        LABELS[:, np.newaxis],
        pd.Series(NAMES, index=np.arange(120)[::-1]),
        pd.Series(LABELS, dtype="Int64"),
        pd.Categorical(NAMES, categories=["cat", "unused", "bee", "ant"]),
        pd.DataFrame({"name": NAMES}),
    ],
    ids=lambda labels: f"{type(labels).__name__}-{np.asarray(labels).dtype}",
)
def test_labels_of_any_kind(labels):
    lvq, plain = fitted(labels=labels), fitted()
    classes = np.ravel(labels)[:3]
    assert_array_equal(lvq.prototypes_, plain.prototypes_)
    assert_array_equal(lvq.classes_, classes)
    assert_array_equal(lvq.predict(DATA), classes[plain.predict(DATA)])
    assert lvq.score(DATA, labels) == plain.score(DATA, LABELS)


@pytest.mark.parametrize(
    ("labels", "message"),
    [
        ([0, 1, np.nan], "missing value at row 2"),
        (["a", None, "b"], "missing value at row 1"),
        (["a", "b", np.nan], "missing value at row 2"),
        (pd.Series(["a", pd.NA, "b"], dtype="string"), "missing value at row 1"),
        (pd.Categorical([None, "a", "b"]), "missing value at row 0"),
        (np.ma.array([0, 1, 1], mask=[0, 1, 0]), "missing value at row 1"),
        ([1, "1", 2], "int and str cannot be sorted"),
        ([0, 1], r"shape \(2,\), but one for each of the 3 rows"),
        (np.eye(3), r"shape \(3, 3\)"),
    ],
)
def test_bad_labels_are_named(labels, message):
    with pytest.raises((TypeError, ValueError), match=message):
        LVQ().fit(DATA[:3], labels)


def test_score_counts_an_unknown_label_as_wrong_but_refuses_only_such():
    lvq = fitted()
    assert lvq.score(DATA[:2], [lvq.predict(DATA)[0], 9]) == 0.5
    with pytest.raises(ValueError, match="labels are '0', '1', '2', but"):
        lvq.score(DATA, LABELS.astype(str))


def misaligned(array):
    return np.frombuffer(b"x" + array.tobytes(), offset=1).reshape(array.shape)


@pytest.mark.parametrize(
    "hold",
    [
        np.ndarray.tolist,
        pd.DataFrame,
        np.asfortranarray,
        misaligned,
        lambda rows: rows.view(np.matrix),
        lambda rows: np.repeat(rows, 2, axis=1)[:, ::2],
        *(
            lambda rows, t=t: rows.astype(t)
            for t in ["u1", "i2", "f2", "f4", ">f8", "O"]
        ),
    ],
)
def test_data_as_users_hold_it(hold):
    data = np.round(DATA * 10 + 100)
    lvq, plain = fitted(hold(data)), fitted(data)
    assert_array_equal(lvq.prototypes_, plain.prototypes_)
    assert_array_equal(lvq.predict(hold(data)), plain.predict(data))
    assert_array_equal(lvq.decision_function(hold(data)), plain.decision_function(data))


def spoiled(value):
    data = DATA.copy()
    data[17, 3] = value
    return data


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (spoiled(np.nan), "NaN at row 17, column 3"),
        (spoiled(-np.inf), "-inf at row 17, column 3"),
        (DATA[:0], "empty"),
        (DATA.astype(str), "text"),
        (DATA[0], "shape"),
    ],
)
def test_bad_data_is_named_and_leaves_the_model(data, message):
    lvq = fitted()
    before = pickle.dumps(lvq)
    for call in (lvq.fit, lvq.partial_fit, lvq.score):
        with pytest.raises((TypeError, ValueError), match=message):
            call(data, LABELS)
    for call in (lvq.predict, lvq.decision_function, lvq.clusters):
        with pytest.raises((TypeError, ValueError), match=message):
            call(data)
    assert pickle.dumps(lvq) == before


@pytest.mark.parametrize(("scale", "fault"), [(1e200, "over"), (1e-200, "under")])
def test_data_whose_squares_do_not_fit_is_refused(scale, fault):
    with pytest.raises(ValueError, match=f"{fault}flow; rescale"):
        fitted(DATA * scale)


def test_the_wrong_width_and_an_unfitted_model_are_named():
    with pytest.raises(ValueError, match="Received 4 features, expected 5"):
        fitted().predict(DATA[:, :4])
    with pytest.raises(ValueError, match="not fitted"):
        LVQ().predict(DATA)


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("prototypes_per_class", 0),
        ("prototypes_per_class", [1, 2]),
        ("n_prototypes", 2.5),
        ("method", "lvq2"),
        ("learning_rate", 0),
        ("learning_rate", 1.5),
        ("decay", "fast"),
        ("p", 0.5),
        ("p", np.nan),
        ("p", "inf"),
        ("n_iter", 0),
        ("window", 0),
        ("epsilon", -0.1),
    ],
)
def test_a_bad_parameter_is_named_at_construction(name, value):
    with pytest.raises((TypeError, ValueError), match=f"^{name} "):
        LVQ(**{name: value})


@pytest.mark.parametrize("method", METHODS)
def test_a_copy_predicts_and_trains_on_as_the_original(method, tmp_path):
    rng = np.random.default_rng(0)
    lvq = LVQ({"ant": 2, "bee": 3, "cat": 1}, method=method, p=np.inf, random_state=rng)
    lvq.fit(DATA, pd.Series(NAMES)).save(tmp_path / "lvq.npz")
    copies = [
        csom.load(tmp_path / "lvq.npz"),
        pickle.loads(pickle.dumps(lvq)),
        copy.deepcopy(lvq),
    ]

    def history(model):
        return [
            model.predict(DATA),
            model.partial_fit(DATA[:50], NAMES[:50]).prototypes_,
            model.fit(DATA, NAMES).prototypes_,
        ]

    expected = history(lvq)
    for model in copies:
        for found, wanted in zip(history(model), expected, strict=True):
            assert_array_equal(found, wanted)


def test_verbose_prints_progress_and_changes_nothing(capsys):
    quiet = fitted()
    assert capsys.readouterr().out == ""
    assert_array_equal(fitted(verbose=True).prototypes_, quiet.prototypes_)
    assert "300 / 300" in capsys.readouterr().out

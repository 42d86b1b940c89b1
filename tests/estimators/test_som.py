import pickle
import tracemalloc

import minisom
import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal, assert_equal
from sklearn.exceptions import NotFittedError
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import (
    check_dataframe_column_names_consistency,
    parametrize_with_checks,
)

import csom
from csom.estimators import SOM, SOMClassifier
from tests.estimators import reference
from tests.estimators.reference import blobs


def shuffling_excuses(estimator):
    if estimator.algorithm == "batch":
        return {}
    return {
        f"check_sample_weight_equivalence_on_{kind}_data": "the rows are shuffled"
        for kind in ("dense", "sparse")
    }


@parametrize_with_checks(
    [SOM(), SOMClassifier(), SOM(algorithm="online", n_epochs=3)],
    expected_failed_checks=shuffling_excuses,
)
def test_scikit_learn_conventions(estimator, check):
    check(estimator)


@pytest.mark.parametrize("estimator", [SOM(), SOMClassifier()], ids=repr)
def test_column_names_are_checked(estimator):
    check_dataframe_column_names_consistency(type(estimator).__name__, estimator)


def test_in_a_pipeline_and_a_search(iris):
    frame = pd.DataFrame(iris, columns=list("abcd"))
    pipeline = make_pipeline(StandardScaler(), SOM()).set_output(transform="pandas")
    search = GridSearchCV(pipeline, {"som__shape": [(1, 2), (5, 5)]}, cv=3).fit(frame)
    assert search.best_params_ == {"som__shape": (5, 5)}
    assert list(search.transform(frame).columns) == ["som0", "som1"]
    assert list(search.best_estimator_[-1].feature_names_in_) == list("abcd")


@pytest.mark.parametrize("name", ["iris", "digits", "photo"])
def test_the_default_map_is_close_and_orderly(name, request):
    X = request.getfixturevalue(name)
    som = SOM().fit(X)
    side = csom.suggest_map_size(len(X))
    assert som.weights_.shape == (side, side, X.shape[1])

    tuned = minisom.MiniSom(side, side, X.shape[1], sigma=side / 4, random_seed=0)
    tuned.random_weights_init(X)
    tuned.train_random(X, len(X) + 2000)
    assert som.quantization_error(X) < tuned.quantization_error(X)
    assert som.topographic_error(X) < 0.12


@pytest.mark.parametrize("missing", [0, 0.3])
def test_queries(missing):
    X, new = blobs(200, 5), blobs(600, 5, missing)
    som = SOM((4, 7)).fit(X)
    table = reference.distances(new, som.weights_)
    assert_array_equal(som.predict(new), table.argmin(axis=1))
    assert_array_equal(som.transform(new).T, np.divmod(table.argmin(axis=1), 7))
    assert_allclose(som.score_samples(new), -table.min(axis=1))
    assert som.score(new) == pytest.approx(-table.min(axis=1).mean())
    winners = som.weights_.reshape(28, 5)[table.argmin(axis=1)]
    assert_array_equal(som.quantize(new), winners)
    assert_array_equal(som.impute(new), np.where(np.isnan(new), winners, new))
    assert_array_equal(SOM((4, 7)).fit_predict(X), som.predict(X))


def test_hexagons_are_placed_one_apart(iris):
    som = SOM((3, 4), topology="hexagonal").fit(iris)
    units = som.weights_.reshape(12, 4)
    places = som.transform(units)
    apart = reference.grid_distances((3, 4), "hexagonal")
    assert_allclose(np.linalg.norm(places[:, None] - places, axis=2), apart)
    steps = reference.distances(units, units)
    assert_allclose(som.u_matrix().ravel(), steps.mean(1, where=np.isclose(apart, 1)))


def test_imputing_beats_the_mean_and_keeps_the_frame(iris):
    gaps = np.random.default_rng(0).random(iris.shape) < 0.1
    frame = pd.DataFrame(iris, range(7, 157), list("abcd")).astype("Float64").mask(gaps)
    filled = SOM().fit(frame).impute(frame)
    assert filled.index.equals(frame.index) and filled.columns.equals(frame.columns)
    by_mean = abs(iris.mean(axis=0) - iris)[gaps].mean()
    assert abs(filled.to_numpy() - iris)[gaps].mean() < by_mean / 2


@pytest.mark.parametrize(
    "convert",
    [
        np.ndarray.tolist,
        np.asfortranarray,
        pd.DataFrame,
        lambda X: X.astype(np.float32),
        lambda X: X.astype(np.float16),
        lambda X: X.astype(">f8"),
        lambda X: np.where(np.isnan(X), None, X),
        lambda X: np.ma.array(np.nan_to_num(X).astype(np.int16), mask=np.isnan(X)),
        lambda X: list(np.ma.array(np.nan_to_num(X), mask=np.isnan(X))),
        lambda X: pd.DataFrame(X).astype("Int64"),
    ],
)
@pytest.mark.parametrize("algorithm", ["batch", "online"])
def test_any_form_of_the_data_gives_the_same_map(convert, algorithm):
    X = np.round(10 * blobs(100, 4, missing=0.1))
    som = SOM(algorithm=algorithm, n_epochs=4, random_state=0)
    expected = som.fit(X).weights_
    assert_allclose(som.fit(convert(X)).weights_, expected, atol=1e-10)


def test_a_memory_mapped_float32_file_is_not_copied(tmp_path):
    rows = np.tile(blobs(1000, 32).astype(np.float32), (600, 1))
    np.save(tmp_path / "rows.npy", rows)
    mapped = np.load(tmp_path / "rows.npy", mmap_mode="r")
    tracemalloc.start()
    som = SOM((3, 3), n_epochs=2).fit(mapped)
    winners, _ = som.predict(mapped), som.topographic_error(mapped)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak - 2 * winners.nbytes < rows.nbytes / 3
    assert_allclose(som.weights_, SOM((3, 3), n_epochs=2).fit(rows[:1000]).weights_)


@pytest.mark.parametrize("algorithm", ["batch", "online"])
@pytest.mark.parametrize("X", [[[1.0, 2.0]], np.full((9, 2), 3.0)], ids=["one", "same"])
def test_data_without_spread(X, algorithm):
    assert SOM(algorithm=algorithm).fit(X).score(X) == pytest.approx(0, abs=1e-14)


def test_the_narrowest_neighbourhood_is_k_means(iris):
    som = SOM((1, 3), sigma=1e-300, n_epochs=50).fit(iris)
    means = [iris[som.labels_ == unit].mean(axis=0) for unit in range(3)]
    assert_allclose(som.weights_[0], means)


def test_a_default_hexagonal_torus_has_an_even_side():
    som = SOM(topology="hexagonal", toroidal=True).fit(blobs(80, 2))
    assert som.grid_[:4] == (7, 8, True, True)


def changed(X, place, value):
    X = X.copy()
    X[place] = value
    return X


@pytest.mark.parametrize(
    ("params", "message"),
    [
        ({"shape": 5}, "shape must be a pair"),
        ({"shape": (0, 5)}, "side of shape"),
        ({"shape": (10**6, 10**6)}, "1000000x1000000"),
        ({"shape": (3, 3), "topology": "hexagonal", "toroidal": True}, "even"),
        ({"toroidal": "no"}, "toroidal"),
        ({"topology": "round"}, "topology 'round'"),
        ({"algorithm": "fast"}, "algorithm 'fast'"),
        ({"neighborhood": "box"}, "neighborhood 'box'"),
        ({"sigma": 0}, "sigma"),
        ({"final_sigma": np.nan}, "final_sigma"),
        ({"learning_rate": 2}, "learning_rate"),
        ({"n_epochs": 0}, "n_epochs"),
        ({"tol": -1}, "tol"),
        ({"init": "kmeans"}, "init 'kmeans'"),
        ({"init": np.zeros((2, 2, 3))}, r"init must .* \(2, 2, 4\)"),
    ],
)
def test_bad_parameters(iris, params, message):
    som = SOM(**params)
    with pytest.raises((ValueError, TypeError, MemoryError), match=message):
        som.fit(iris)
    with pytest.raises(NotFittedError):
        som.predict(iris)


@pytest.mark.parametrize(
    ("place", "value", "weights", "message"),
    [
        (np.s_[17], np.nan, None, "row 17 of data is all NaN"),
        (np.s_[17, 2], np.inf, None, "inf at row 17, column 2"),
        (np.s_[:, 1], np.nan, None, "column 1 of data is all NaN"),
        (np.s_[:, 1], 1e308, None, "overflow"),
        (np.s_[0, 1], 1e200, None, "overflow"),
        (np.s_[:], np.eye(150, 3) * 1e-200, None, "underflow"),
        (np.s_[:0], 0, np.full(150, 1e-305), "adds up to 1.5e-303"),
        (np.s_[:0], 0, np.zeros(150), "zero for every row"),
        (np.s_[:0], 0, changed(np.ones(150), 9, -1), "-1.0 at row 9"),
        (np.s_[:0], 0, np.ones(3), r"shape \(3,\)"),
    ],
)
def test_bad_data_leaves_the_map_as_it_was(iris, place, value, weights, message):
    som = SOM().fit(iris)
    before = pickle.dumps(som)
    with pytest.raises(ValueError, match=message):
        som.fit(changed(iris[:, :3], place, value), sample_weight=weights)
    assert pickle.dumps(som) == before


def test_progress(iris, capsys):
    SOM().fit(iris)
    assert capsys.readouterr().out == ""
    SOM(verbose=True).fit(iris)
    assert "100%" in capsys.readouterr().out


@pytest.mark.parametrize("kind", [SOM, SOMClassifier])
def test_saving(kind, iris, iris_labels, tmp_path):
    frame = pd.DataFrame(iris, columns=list("abcd"))
    model = kind((4, 6), topology="hexagonal", toroidal=True)
    model.fit(frame, np.array(["x", "y", "z"], object)[iris_labels])
    model.save(tmp_path / "map.npz")
    loaded = csom.load(tmp_path / "map.npz")
    assert_equal(vars(loaded), vars(model))
    assert loaded.grid_ == model.grid_
    assert_array_equal(loaded.predict(frame), model.predict(frame))

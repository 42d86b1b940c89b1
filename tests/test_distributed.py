"""Dask data, on worker processes that listen on loopback."""

import os
import pickle
import signal

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal

import csom
from csom.estimators import SOM, SOMClassifier
from tests.estimators.reference import blobs

distributed = pytest.importorskip("distributed")
da = pytest.importorskip("dask.array")
dd = pytest.importorskip("dask.dataframe")
dask = pytest.importorskip("dask")

X = blobs(600, 5, missing=0.1)
WEIGHTS = np.random.default_rng(0).uniform(0, 2, 600)


@pytest.fixture(scope="module")
def cluster():
    with distributed.LocalCluster(
        n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address=None
    ) as cluster:
        yield cluster


@pytest.fixture
def client(cluster):
    with distributed.Client(cluster) as client:
        yield client


@pytest.fixture
def one_thread():
    with dask.config.set(scheduler="synchronous"):
        yield


def fit(data, weights=None, **options):
    return SOM(**{"n_epochs": 4, "random_state": 0, **options}).fit(data, None, weights)


def with_a_late_column(rows):
    rows[:41, 2] = np.nan
    return rows


def assert_same_map(found, expected):
    assert_allclose(found.weights_, expected.weights_, rtol=0, atol=1e-9)
    assert_allclose(found.hits_, expected.hits_)
    assert_allclose(list(found.history_.values()), list(expected.history_.values()))
    assert_array_equal(found.labels_.compute(), expected.labels_)


@settings(max_examples=15)
@given(
    cuts=st.lists(st.integers(0, 600), max_size=12),
    columns=st.integers(1, 5),
    weight_rows=st.integers(100, 600),
    init=st.sampled_from(["pca", "random"]),
)
def test_any_chunking(cuts, columns, weight_rows, init):
    data = da.from_array(X, (tuple(np.diff([0, *sorted(cuts), 600])), columns))
    with dask.config.set(scheduler="synchronous"):
        found = fit(data, da.from_array(WEIGHTS, weight_rows), init=init)
        assert_same_map(found, fit(X, WEIGHTS, init=init))


@pytest.mark.parametrize(
    "rows",
    [blobs(12_000, 3), blobs(90, 300, 0.1), with_a_late_column(blobs(600, 5))],
    ids=["sampled history", "wide", "a column with a late start"],
)
def test_an_array_on_workers(client, rows):
    data = da.from_array(rows, ((0, 1, 40, 0, len(rows) - 41), -1)).persist()
    assert_same_map(fit(data), fit(rows))


def test_unknown_chunk_sizes_and_empty_partitions(client):
    keep = (WEIGHTS > 0.5) & (np.arange(600) // 100 != 2)
    mask = da.from_array(keep, 100)
    data, weights = da.from_array(X, (100, -1))[mask], da.from_array(WEIGHTS, 100)[mask]
    found, expected = fit(data, weights), fit(X[keep], WEIGHTS[keep])
    assert_same_map(found, expected)
    assert np.isnan(data.shape[0]) and np.isnan(weights.shape[0])
    for name in ("predict", "transform", "score_samples", "impute"):
        assert_allclose(
            getattr(found, name)(data).compute(), getattr(expected, name)(X[keep])
        )


def test_a_dataframe(client):
    frame = pd.DataFrame(X, columns=list("abcde")).astype({"a": "Float64"})
    table = dd.from_pandas(frame.assign(weight=WEIGHTS, row=range(600)), npartitions=4)
    table = table[table["row"] >= 200]
    data, frame = table[list("abcde")], frame[200:]
    found, expected = fit(data, table["weight"]), fit(frame, WEIGHTS[200:])
    assert_same_map(found, expected)
    assert list(found.feature_names_in_) == list("abcde")
    assert found.score(data, None, WEIGHTS[200:]) == pytest.approx(
        expected.score(frame, None, WEIGHTS[200:])
    )
    with pytest.raises(ValueError, match="same order"):
        found.predict(data[list("edcba")])


def test_a_worker_killed_mid_fit(client, tmp_path):
    def read(block, block_id):
        if block_id[0] == 3:
            with (tmp_path / "reads").open("ab") as log:
                log.write(b".")
                if log.tell() == 4:  # after the survey, the start and one epoch
                    log.flush()
                    os.kill(os.getpid(), signal.SIGTERM)
        return block

    before = set(client.run(os.getpid).values())
    found = fit(da.from_array(X, (100, -1)).map_blocks(read, meta=X[:0]))
    assert_same_map(found, fit(X))
    assert len(before - set(client.run(os.getpid).values())) == 1


def test_queries_are_lazy(one_thread):
    def unreadable(block):
        raise OSError("read")

    data = da.from_array(X, (100, -1)).map_blocks(unreadable, meta=X[:0])
    som = fit(X)
    assert som.predict(data).shape == (600,)
    assert som.transform(data).chunks == ((100,) * 6, (2,))
    with pytest.raises(OSError, match="read"):
        som.predict(data).compute()


def test_only_sums_travel_and_they_merge_as_a_tree():
    data, sizes, fan_ins = da.from_array(blobs(40_000, 5), (2000, -1)), [], []

    def spy(graph, keys, **options):
        result = dask.get(graph, keys, **options)
        sizes.append(len(pickle.dumps(result)))
        needs, _ = dask.core.get_deps(dict(graph.__dask_graph__()))
        fan_ins.append(max(map(len, needs.values())))
        return result

    with dask.config.set(scheduler=spy):
        fit(data, shape=(4, 4))
    assert len(sizes) == 7 and max(sizes) < 2000 and max(fan_ins) == 8


def test_a_model_is_stored_without_its_data(one_thread, tmp_path):
    data = da.from_array(X, (250, -1))
    som = SOM((3, 3), n_epochs=2).fit(data, checkpoint=tmp_path / "fit.npz")
    som.save(tmp_path / "map.npz")
    assert_array_equal(csom.load(tmp_path / "map.npz").weights_, som.weights_)
    assert len(pickle.dumps(som)) < X.nbytes / 5
    again = SOM((3, 3), n_epochs=2).fit(
        data.rechunk(77), checkpoint=tmp_path / "fit.npz"
    )
    assert_array_equal(again.weights_, som.weights_)


def test_a_classifier_predicts_lazily(one_thread, iris, iris_labels):
    model, data = SOMClassifier().fit(iris, iris_labels), da.from_array(iris, 40)
    assert_array_equal(model.predict_proba(data).compute(), model.predict_proba(iris))
    with pytest.raises(TypeError, match="Dask"):
        model.fit(data, iris_labels)


def test_errors_name_their_cause(one_thread):
    data = da.from_array(X, (100, -1))
    with pytest.raises(ValueError, match="cannot be distributed: each step"):
        fit(data, algorithm="online")
    with pytest.raises(ValueError, match="empty"):
        fit(data[data[:, 0] > 1e9])
    with pytest.raises(TypeError, match="array or DataFrame"):
        fit(dask.delayed(X))
    with pytest.raises(ValueError, match="two dimensions"):
        fit(data[:, 0])
    with pytest.raises(ValueError, match=r"shape \(599,\)"):
        fit(data, WEIGHTS[1:])
    data[207] = np.nan
    with pytest.raises(ValueError, match=r"partition 2 .* row 7 of data is all NaN"):
        fit(data)

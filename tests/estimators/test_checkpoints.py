import subprocess
import sys

import numpy as np
import pytest
from numpy.testing import assert_array_equal, assert_equal

import csom
from csom.estimators import SOM, checkpoints
from tests.estimators.reference import blobs

DOOMED_FIT = """
import os, signal, sys, numpy
from csom.estimators import SOM

def die_while_writing(descriptor):
    if os.path.exists(sys.argv[2]):
        os.kill(os.getpid(), signal.SIGTERM)

os.fsync = die_while_writing
SOM(random_state=0).fit(numpy.load(sys.argv[1]), checkpoint=sys.argv[2])
"""


def test_a_killed_process_resumes_to_the_same_map(tmp_path):
    X, path = blobs(500, 4), tmp_path / "fit.npz"
    np.save(tmp_path / "X.npy", X)
    subprocess.run([sys.executable, "-c", DOOMED_FIT, tmp_path / "X.npy", path])
    assert csom.load(path).n_iter_ == 1
    resumed = SOM(random_state=0).fit(X, checkpoint=path)
    assert_equal(vars(resumed), vars(SOM(random_state=0).fit(X)))


@pytest.mark.parametrize("algorithm", ["batch", "online"])
def test_resuming_runs_only_the_epochs_that_are_left(algorithm, tmp_path, monkeypatch):
    X, path = blobs(200, 4, missing=0.1), tmp_path / "fit.npz"
    som = SOM(algorithm=algorithm, init="random", n_epochs=6, tol=None, random_state=3)
    write, written = checkpoints.write, []

    def write_and_stop(path, model, data):
        write(path, model, data)
        written.append(model.n_iter_)
        if model.n_iter_ == 2:
            raise KeyboardInterrupt

    monkeypatch.setattr(checkpoints, "write", write_and_stop)
    with pytest.raises(KeyboardInterrupt):
        som.fit(X, checkpoint=path)
    resumed = dict(vars(som.fit(X, checkpoint=path)))
    assert_equal(vars(som.fit(X, checkpoint=path)), resumed)
    assert written == [1, 2, 3, 4, 5, 6]
    assert_equal(vars(som.fit(X)), resumed)
    assert_array_equal(csom.load(path).predict(X), som.labels_)


def test_the_file_of_another_fit_is_refused_and_kept(iris, tmp_path):
    path = tmp_path / "fit.npz"
    som = SOM(n_epochs=2).fit(iris, checkpoint=path)
    content = path.read_bytes()
    for X in (iris[1:], iris[:, 1:], iris + 1e-6):
        with pytest.raises(ValueError, match="other data"):
            som.fit(X, checkpoint=path)
    with pytest.raises(ValueError, match="n_epochs=2, not 3"):
        SOM(n_epochs=3).fit(iris, checkpoint=path)
    assert path.read_bytes() == content
    som.save(path)
    with pytest.raises(ValueError, match="not a checkpoint"):
        som.fit(iris, checkpoint=path)

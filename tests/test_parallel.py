import pytest

import csom
from csom import parallel


@pytest.fixture
def three_threads():
    csom.set_num_threads(3)
    yield
    csom.set_num_threads(None)


@pytest.mark.parametrize(
    ("setting", "limit"), [("1", 1), ("1,4", 1), ("", None), ("0", None), ("all", None)]
)
def test_openmp_variable_caps_the_threads(monkeypatch, setting, limit):
    monkeypatch.delenv("OMP_NUM_THREADS", raising=False)
    n_cores = csom.get_num_threads()
    monkeypatch.setenv("OMP_NUM_THREADS", setting)
    assert csom.get_num_threads() == (limit or n_cores)


def test_every_task_runs_once(three_threads):
    done = []
    parallel.run_all(done.append, range(100), cost=1e9)
    assert sorted(done) == list(range(100))


@pytest.mark.parametrize("cancelled", [None, bytearray(1)])
def test_an_error_in_a_thread_reaches_the_caller(three_threads, cancelled):
    with pytest.raises(ZeroDivisionError):
        parallel.run_all(lambda task: 1 / task, [2, 1, 0], 1e9, cancelled)

"""`patch_minisom` and `python -m csom` give csom to code that imports minisom."""

import multiprocessing
import pickle
import sys

import joblib
import minisom
import pytest

import csom
import csom.minisom

from ..parity.twins import (
    DISTANCES,
    NEIGHBORHOODS,
    assert_same_state,
    noise,
    run_python,
    tolerance,
)


@pytest.fixture
def patch_minisom(monkeypatch):
    """`csom.patch_minisom`, undone after the test."""
    monkeypatch.setitem(sys.modules, "minisom", minisom)
    return csom.patch_minisom


def test_import_gives_csom(patch_minisom):
    for _ in range(2):
        patch_minisom()
        import minisom as imported

        assert imported is csom.minisom
        assert imported.MiniSom is csom.MiniSom


def test_importing_csom_patches_nothing_and_needs_numpy_alone():
    code = (
        "import csom, sys; csom.MiniSom(2, 2, 1).train([[1]], 1); print(*sys.modules)"
    )
    loaded = set(run_python("-c", code).stdout.split())
    assert not loaded & {"minisom", "sklearn", "scipy", "pandas", "matplotlib", "dask"}


@pytest.mark.parametrize("library", [pickle, joblib])
@pytest.mark.parametrize(
    ("neighborhood", "distance"),
    list(zip(NEIGHBORHOODS, DISTANCES[:3] + DISTANCES[:1], strict=True)),
)
def test_minisoms_pickles_load_as_csom_maps(
    patch_minisom, tmp_path, library, neighborhood, distance
):
    data = noise(25, 3)
    original = minisom.MiniSom(
        5,
        4,
        3,
        2,
        0.1,
        "linear_decay_to_zero",
        neighborhood,
        "rectangular",
        distance,
        0,
    )
    original.train_random(data, 30)
    original.names = ["a", "b"]
    with open(tmp_path / "som", "wb") as file:
        library.dump(original, file)
    patch_minisom()
    with open(tmp_path / "som", "rb") as file:
        som = library.load(file)

    assert type(som) is csom.MiniSom
    assert som.names == ["a", "b"]
    assert (som._activation_map == original._activation_map).all()
    assert som.winner(data[0]) == original.winner(data[0])
    for each in (som, original):
        each.train_random(data, 30)
    assert_same_state(som, original, tolerance(data))


SURROUNDINGS = """
import atexit, pickle, sys
import __main__, sibling

class Mine:
    pass

print(sys.argv, sys.path[0], __name__, __file__, __spec__, __package__, __doc__)
print(vars(__main__) is globals(), sibling.__file__, "" in sys.path)
atexit.register(lambda: print(type(pickle.loads(pickle.dumps(Mine())))))
"""


@pytest.mark.parametrize(
    "source",
    [
        SURROUNDINGS,
        "raise SystemExit(3)",
        "raise SystemExit('goodbye')",
        "def f():\n    raise KeyError('mine')\nf()",
        "print(",
        "# coding: latin-1\nprint(ascii('\xe9'))",
    ],
    ids=["surroundings", "status", "message", "traceback", "syntax", "encoding"],
)
def test_script_runs_as_under_python(tmp_path, source):
    (tmp_path / "app").mkdir()
    (tmp_path / "app" / "sibling.py").touch()
    (tmp_path / "app" / "script.py").write_text(source, encoding="latin-1")
    args = ["app/script.py", "--help", "--", "two words"]
    expected = run_python(*args, cwd=tmp_path, status=None)
    actual = run_python("-m", "csom", *args, cwd=tmp_path, status=expected.returncode)
    assert (actual.stdout, actual.stderr) == (expected.stdout, expected.stderr)


WORKERS = """
import multiprocessing, sys

class Result(str):
    pass

def job(_):
    from minisom import MiniSom
    return Result(MiniSom.__module__.split(".")[0])

if __name__ == "__main__":
    if sys.argv[1] == "joblib":
        from joblib import Parallel, delayed
        results = Parallel(2)([delayed(job)(0)])
    else:
        with multiprocessing.get_context(sys.argv[1]).Pool(1) as pool:
            results = pool.map_async(job, [0]).get(60)
    print(job(0), *results)
"""


@pytest.mark.parametrize("kind", [*multiprocessing.get_all_start_methods(), "joblib"])
def test_script_and_its_workers_get_csom(tmp_path, kind):
    script = tmp_path / "script.py"
    script.write_text(WORKERS)
    process = run_python("-m", "csom", script, kind, TMPDIR=str(tmp_path.parent))
    assert process.stdout == "csom csom\n"
    assert not list(tmp_path.parent.glob("csom-*"))


@pytest.mark.parametrize(
    ("args", "status", "message"),
    [([], 2, "usage"), (["--help"], 0, "usage"), (["absent.py"], 2, "absent.py")],
)
def test_command_line_without_a_script(args, status, message):
    process = run_python("-m", "csom", *args, status=status)
    assert message in (process.stderr if status else process.stdout)
    assert "Traceback" not in process.stderr

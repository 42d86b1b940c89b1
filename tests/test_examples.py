"""Every example runs with no display, in a folder of its own."""

import re
import runpy
import sys
from pathlib import Path

import matplotlib.pyplot as plt
import pytest

EXAMPLES = sorted((Path(__file__).resolve().parent.parent / "examples").glob("*.py"))
#: The least and the most that each number in an example's output may be.
RESULTS = {
    "quickstart": [(93, 100)],
    "digits": [(93, 100)],
    "color_quantization": [(0, 3)],
    "outliers": [(0, 10), (75, 100)],
    "imputation": [(0, 2), (3, 16)],
    "gmlvq_relevances": [(93, 100)],
}


@pytest.fixture(autouse=True)
def headless(tmp_path, monkeypatch):
    plt.switch_backend("agg")
    monkeypatch.setattr(plt, "show", lambda: None)
    monkeypatch.chdir(tmp_path)
    yield
    plt.close("all")


@pytest.mark.parametrize("path", EXAMPLES, ids=lambda path: path.stem)
def test_example(path, capsys, monkeypatch):
    monkeypatch.setattr(sys, "argv", [str(path)])
    runpy.run_path(str(path), run_name="__main__")
    output = capsys.readouterr().out
    for number in plt.get_fignums():
        plt.figure(number).canvas.draw()
    assert output or plt.get_fignums()
    if path.stem in RESULTS:
        numbers = map(float, re.findall(r"\d+\.?\d*", output))
        for found, (least, most) in zip(numbers, RESULTS[path.stem], strict=True):
            assert least <= found <= most
    if path.stem == "quickstart":
        assert plt.imread("u_matrix.png").std() > 0

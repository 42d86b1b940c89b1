import matplotlib.pyplot as plt
import pytest

from tests.plot.drawn import trained


@pytest.fixture(autouse=True)
def headless():
    plt.switch_backend("agg")
    yield
    plt.close("all")


@pytest.fixture(params=["rectangular", "hexagonal"])
def som(request, iris):
    return trained(iris, (6, 5), request.param)

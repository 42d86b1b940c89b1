"""Use an installed csom as a newcomer would, with only NumPy and minisom beside it."""

import tempfile
from pathlib import Path

import minisom
import numpy as np
from numpy.testing import assert_allclose, assert_array_equal

import csom

csom.show_config()
rng = np.random.default_rng(0)
labels = rng.integers(3, size=300)
data = rng.normal(size=(300, 20)) + 4 * labels[:, np.newaxis]

for neighborhood, tolerance in ("bubble", 0), ("gaussian", 1e-9):
    som, reference = (
        module.MiniSom(8, 9, 20, 3, neighborhood_function=neighborhood, random_seed=0)
        for module in (csom, minisom)
    )
    for model in som, reference:
        model.train(data, 600, random_order=True)
    assert_allclose(som.get_weights(), reference.get_weights(), rtol=0, atol=tolerance)
    for model in som, reference:
        model.train_batch_offline(data, 2)
    assert_allclose(som.get_weights(), reference.get_weights(), rtol=0, atol=1e-9)
    assert_array_equal(som.winners(data), [reference.winner(x) for x in data])

assert csom.LVQ(2, random_state=0).fit(data, labels).score(data, labels) == 1

with tempfile.TemporaryDirectory() as folder:
    som.save(Path(folder, "map.npz"))
    assert_array_equal(
        csom.load(Path(folder, "map.npz")).winners(data), som.winners(data)
    )

assert Path(csom.__file__).with_name("py.typed").exists()
print("csom works")

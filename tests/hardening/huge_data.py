"""Check indices past 2**31. It needs 5 GB, so it is run by hand:

python tests/hardening/huge_data.py
"""

import numpy as np
from numpy.testing import assert_allclose, assert_array_equal

from csom import LVQ, MiniSom


def check(n_rows, n_features):
    """Only the last rows differ from 0, so an index that wraps misses them."""
    data = np.zeros((n_rows, n_features), np.uint8)
    data[-5:] = 200
    som = MiniSom(1, 2, n_features, 1, 1, neighborhood_function="bubble")
    som.get_weights()[0] = [[0], [190]]

    assert_array_equal(som.activation_response(data), [[n_rows - 5, 5]])
    error = 5 * 10 * np.sqrt(n_features) / n_rows
    assert_allclose(som.quantization_error(data), error, rtol=1e-9)
    som.train_batch_offline(data, 1)
    assert_array_equal(som.get_weights()[0, :, -1], [0, 200])
    if n_features > 1:
        assert_array_equal(som.winners(data)[-6:, 1], [0, 1, 1, 1, 1, 1])
        assert som.win_map(data, True)[0, 1] == list(range(n_rows - 5, n_rows))
        som.get_weights()[0, 1] = 190
        som.train(data, 1, use_epochs=True)
        assert_array_equal(som.get_weights()[0, :, -1], [0, 200])

        labels = data[:, 0] > 0
        start = np.full((2, n_features), [[0], [190]]), [False, True]
        lvq = LVQ(initial_prototypes=start, learning_rate=1).partial_fit(data, labels)
        assert_array_equal(lvq.prototypes_[:, -1], [0, 200])
        assert lvq.score(data, labels) == 1
    print(f"{n_rows:,} x {n_features} = {data.size:,} cells: right")


if __name__ == "__main__":
    check(2**22 + 100, 1024)
    check(2**31 + 100, 1)

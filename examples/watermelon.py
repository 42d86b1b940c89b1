"""Cluster 30 melons with LVQ1, as in Zhou Zhihua's Machine Learning, section 9.4.2."""

from pathlib import Path

import numpy as np

from csom import LVQ

table = np.loadtxt(Path(__file__).parent / "data/watermelon4.csv", str, delimiter=",")
data, labels = table[1:, 1:3].astype(float), table[1:, 3]

# The book numbers the melons from 1.
start = data[[4, 11, 17, 22, 28]], ["c1", "c2", "c2", "c1", "c1"]
lvq = LVQ(
    initial_prototypes=start,
    learning_rate=0.1,
    decay="constant",
    n_iter=400,
    random_state=0,
).fit(data, labels)

for k, rows in enumerate(lvq.clusters(data)):
    label, (density, sugar) = lvq.prototype_labels_[k], lvq.prototypes_[k]
    print(f"{label} at ({density:.3f}, {sugar:.3f}): melons", *rows + 1)

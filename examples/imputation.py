"""Train on digits with 30% of the pixels missing, and fill the gaps."""

import matplotlib.pyplot as plt
import numpy as np
from sklearn.datasets import load_digits

from csom.estimators import SOM

X = load_digits().data
damaged = np.where(np.random.default_rng(0).random(X.shape) < 0.3, np.nan, X)
filled = SOM().fit(damaged).impute(damaged)
for name, guess in ("the map", filled), ("column means", np.nanmean(damaged, axis=0)):
    print(f"Mean error by {name}: {abs(guess - X)[np.isnan(damaged)].mean():.2f}")

for k, name, rows in (1, "True", X), (2, "Damaged", damaged), (3, "Filled", filled):
    ax = plt.subplot(3, 1, k, title=name, facecolor="gold", xticks=[], yticks=[])
    ax.imshow(np.hstack(rows[:8].reshape(8, 8, 8)), cmap="gray_r")
plt.show()

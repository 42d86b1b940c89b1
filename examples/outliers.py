"""Learn what benign tumours look like, and flag the rows that no unit is near."""

import matplotlib.pyplot as plt
import numpy as np
from sklearn.datasets import load_breast_cancer
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from csom.estimators import SOM

X, y = load_breast_cancer(return_X_y=True)
model = make_pipeline(StandardScaler(), SOM((4, 4))).fit(X[y == 1][::2])
limit = np.quantile(model.score_samples(X[y == 1][::2]), 0.05)

ax = plt.axes(xlabel="Score; the line is the limit", ylabel="Rows")
for name, rows in ("benign", X[y == 1][1::2]), ("malignant", X[y == 0]):
    print(f"Flagged {np.mean(model.score_samples(rows) < limit):.0%} of {name} rows")
    ax.hist(model.score_samples(rows), np.arange(-45, 0), alpha=0.7, label=name)
ax.axvline(limit, color="black").axes.legend()
plt.show()

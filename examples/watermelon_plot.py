"""Draw the five LVQ clusters of watermelon data set 4.0.

The data is from Zhou Zhihua, Machine Learning, chapter 9.
"""

from pathlib import Path

import matplotlib.pyplot as plt
import numpy as np

from csom import LVQ, plot

table = np.loadtxt(Path(__file__).parent / "data/watermelon4.csv", str, delimiter=",")
X, y = table[1:, 1:3].astype(float), table[1:, 3]
start = X[[4, 11, 17, 22, 28]], ["c1", "c2", "c2", "c1", "c1"]
textbook = {"learning_rate": 0.1, "decay": "constant", "n_iter": 400}
lvq = LVQ(initial_prototypes=start, random_state=0, **textbook).fit(X, y)
print(f"Accuracy on the 30 melons: {lvq.score(X, y):.1%}")

plot.prototypes(lvq, X, feature_names=table[0, 1:3])
plt.show()

"""Draw six views of one map of irises, each on Axes of our own."""

import matplotlib.pyplot as plt
from sklearn.cluster import KMeans
from sklearn.datasets import load_iris

from csom import plot
from csom.estimators import SOM

iris = load_iris()
som = SOM((9, 7), topology="hexagonal").fit(iris.data)

_, axes = plt.subplots(2, 3, figsize=(14, 6.4), layout="constrained")
plot.u_matrix(som, ax=axes[0, 0])
plot.hits(som, ax=axes[1, 0])
plot.labels(som, iris.data, iris.target_names[iris.target], pies=True, ax=axes[0, 1])
plot.clusters(som, KMeans(3, random_state=0), ax=axes[1, 1])
plot.codebook(som, feature_names=iris.feature_names, ax=axes[0, 2])
plot.history(som, ax=axes[1, 2])
plt.show()

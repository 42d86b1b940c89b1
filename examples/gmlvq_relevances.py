"""Learn which measurements tell wine cultivars apart, and project onto them."""

import matplotlib.pyplot as plt
from sklearn.datasets import load_wine
from sklearn.model_selection import train_test_split
from sklearn.preprocessing import StandardScaler

from csom import plot
from csom.estimators import GMLVQ

wine = load_wine()
X, X_test, y, y_test = train_test_split(wine.data, wine.target, random_state=0)
scale = StandardScaler().fit(X).transform
model = GMLVQ(n_components=2, random_state=0).fit(scale(X), y)
print(f"Test accuracy: {model.score(scale(X_test), y_test):.1%}")

plot.relevances(model, feature_names=wine.feature_names)
plot.prototypes(model, scale(wine.data))
plt.show()

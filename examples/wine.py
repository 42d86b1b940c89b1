"""Map three wine cultivars on hexagons, and see which measurements part them."""

import matplotlib.pyplot as plt
from sklearn.datasets import load_wine
from sklearn.preprocessing import scale

from csom import plot
from csom.estimators import SOM

wine = load_wine()
X = scale(wine.data)
som = SOM(topology="hexagonal").fit(X)
print(f"Quantization error: {som.quantization_error(X):.2f}")

plot.u_matrix(som, X, wine.target_names[wine.target])
plot.component_planes(som, [0, 6, 9, 12], feature_names=wine.feature_names)
plt.show()

"""Train a map on handwritten digits, print its accuracy and show its U-matrix."""

import matplotlib.pyplot as plt
from sklearn.datasets import load_digits
from sklearn.model_selection import train_test_split

from csom import MiniSom, plot

X, X_test, y, y_test = train_test_split(*load_digits(return_X_y=True), random_state=0)

som = MiniSom(20, 20, 64, sigma=2, topology="hexagonal", random_seed=0)
som.random_weights_init(X)
som.train_epochs(X, 20)
predicted = som.classify(X_test, som.labels_map(X, y))
print(f"Test accuracy: {(predicted == y_test).mean():.1%}")

plot.u_matrix(som).figure.savefig("u_matrix.png")
print("The U-matrix is saved as u_matrix.png")
plt.show()

"""Classify handwritten digits, and look at what each unit has learnt."""

import matplotlib.pyplot as plt
from sklearn.datasets import load_digits
from sklearn.model_selection import train_test_split

from csom import plot
from csom.estimators import SOMClassifier

X, y = load_digits(return_X_y=True)
X_train, X_test, y_train, y_test = train_test_split(X, y, random_state=0)
model = SOMClassifier().fit(X_train, y_train)
print(f"Test accuracy: {model.score(X_test, y_test):.1%}")

plot.codebook(model, (8, 8))
plot.labels(model)
plt.show()

"""Redraw a photo in 16 colours. scikit-learn ships the photo, under CC BY 2.0."""

import matplotlib.pyplot as plt
from sklearn.datasets import load_sample_image

from csom import plot
from csom.estimators import SOM

photo = load_sample_image("flower.jpg") / 255
som = SOM((4, 4), final_sigma=0.1).fit(photo.reshape(-1, 3))
redrawn = som.weights_.reshape(-1, 3)[som.labels_].reshape(photo.shape)
print(f"Mean error of a channel: {abs(redrawn - photo).mean():.1%}")

_, axes = plt.subplots(1, 2, figsize=(8, 3.4), width_ratios=[3, 2], layout="compressed")
axes[0].imshow(redrawn).axes.set_axis_off()
plot.codebook(som, (1, 1, 3), ax=axes[1])
plt.show()

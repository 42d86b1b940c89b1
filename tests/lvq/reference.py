"""Kohonen's rules and the GLVQ cost in plain NumPy."""

import numpy as np

METHODS = ["lvq1", "olvq1", "lvq2.1", "lvq3"]
ORDERS = [1, 1.5, 2, 3, np.inf]


def blobs(n_rows=120, n_features=5, n_classes=3, spread=1.5, seed=0):
    """Return rows of Gaussian classes, taking the classes in turn, and the labels."""
    rng = np.random.default_rng(seed)
    labels = np.arange(n_rows) % n_classes
    centres = rng.normal(scale=spread, size=(n_classes, n_features))
    return centres[labels] + rng.normal(size=(n_rows, n_features)), labels


def distances(data, prototypes, p=2):
    return np.linalg.norm(data[..., np.newaxis, :] - prototypes, p, axis=-1)


def train(
    start, data, labels, rates, method, p=2, window=0.1, epsilon=0.1, reach=np.inf
):
    """Return the prototypes after learning each row in turn. No `reach`: textbook."""
    prototypes, owners = np.array(start[0], dtype=float), start[1]
    own_rates = np.full(len(owners), rates[0])
    for x, label, rate in zip(data, labels, rates, strict=True):
        d = distances(x, prototypes, p)
        i, j = np.argsort(d, kind="stable")[:2]
        sign = np.where(np.equal(owners, label), 1, -1)
        gains = {}
        if method == "lvq1":
            gains = {i: sign[i] * rate}
        elif method == "olvq1":
            gains = {i: sign[i] * own_rates[i]}
            own_rates[i] = min(rate, own_rates[i] / (1 + sign[i] * own_rates[i]))
        elif sign[i] != sign[j]:
            if d[j] and d[i] / d[j] > (1 - window) / (1 + window):
                gains = {i: sign[i] * rate, j: sign[j] * rate}
        elif method == "lvq3" and sign[i] == 1:
            gains = {i: epsilon * rate, j: epsilon * rate}
        for k, gain in gains.items():
            if gain > 0 or d[k] <= reach:
                prototypes[k] += gain * (x - prototypes[k])
    return prototypes


def diagonal(*points, p=2):
    return np.linalg.norm(np.ptp(np.vstack(points), axis=0), p)


def glvq_cost(data, labels, prototypes, owners, beta, omega=None):
    if omega is not None:
        data, prototypes = data @ omega.T, prototypes @ omega.T
    squares = distances(data, prototypes) ** 2
    right = labels[:, np.newaxis] == owners
    a = np.where(right, squares, np.inf).min(axis=1)
    b = np.where(right, np.inf, squares).min(axis=1)
    return np.mean(1 / (1 + np.exp(-beta * (a - b) / (a + b))))

"""The estimators' training in plain NumPy, from the definitions."""

import numpy as np

NEIGHBORHOODS = {
    "gaussian": lambda d, sigma: np.exp(-0.5 * (d / sigma) ** 2),
    "bubble": lambda d, sigma: 1.0 * (d < sigma),
    "triangle": lambda d, sigma: np.maximum(0, 1 - d / sigma),
}


def grid_distances(shape, topology="rectangular", toroidal=False):
    i, j = np.indices(shape).reshape(2, -1).astype(float)
    height = 1.0
    if topology == "hexagonal":
        i, height = i - 0.5 * ((shape[1] - j) % 2), np.sqrt(3) / 2
    dx, dy = abs(i[:, None] - i), abs(j[:, None] - j)
    if toroidal:
        dx, dy = np.minimum(dx, shape[0] - dx), np.minimum(dy, shape[1] - dy)
    return np.hypot(dx, height * dy)


def distances(X, units):
    """Over the observed features, scaled up to the full width."""
    units = units.reshape(-1, X.shape[1])
    return np.sqrt(X.shape[1] * np.nanmean((X[:, None] - units) ** 2, axis=2))


def errors(X, units, apart, weights=None):
    table = distances(X, units)
    first, second = np.argsort(table, axis=1, kind="stable")[:, :2].T
    return (
        np.average(table.min(axis=1), weights=weights),
        np.average(apart[first, second] > 1.5, weights=weights),
    )


def batch_epoch(X, units, influence, weights):
    pull = influence[distances(X, units).argmin(axis=1)] * weights[:, None]
    sums, mass = pull.T @ np.nan_to_num(X), pull.T @ ~np.isnan(X)
    return np.divide(sums, mass, out=units.copy(), where=mass > 0)


def online_step(x, units, influence, rate):
    pull = rate * influence[distances(x[None], units).argmin()]
    return units + pull[:, None] * np.nan_to_num(x - units)


def blobs(n_rows, n_features, missing=0.0, seed=0):
    rng = np.random.default_rng(seed)
    X = rng.normal(scale=3, size=(5, n_features))[rng.integers(5, size=n_rows)]
    X += rng.normal(size=X.shape)
    gaps = rng.random(X.shape) < missing
    gaps[gaps.all(axis=1)] = False
    return np.where(gaps, np.nan, X)

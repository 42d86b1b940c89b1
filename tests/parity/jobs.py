"""Print a digest of each of many results, for the thread counts in the arguments.

A script, because a process chooses its instruction set once.
"""

import hashlib
import json
import sys
import warnings
from itertools import product

import numpy as np

import csom
import csom.kernels

NEIGHBORHOODS = ["gaussian", "mexican_hat", "bubble", "triangle"]
DISTANCES = ["euclidean", "manhattan", "cosine", "chebyshev"]
SHAPES = [(1, 1, 1), (1, 17, 3), (3, 5, 8), (7, 9, 13), (3, 11, 129), (2, 3, 1000)]


def results(shape, n_rows, steps, **options):
    # One decimal makes ties, and sums that depend on their order.
    data = np.random.default_rng(0).integers(1, 9, (n_rows, shape[2])) / 10
    som = csom.MiniSom(*shape, sigma=3, learning_rate=0.1, random_seed=0, **options)
    som.random_weights_init(data)
    yield "winners", som.winners(data)
    som.train(data, steps)
    yield "train", som.get_weights()
    som.update(data[0], som.winner(data[0]), 1, 10)
    yield "update", som.get_weights()
    som.train_batch_offline(data, 2)
    yield "train_batch_offline", som.get_weights()
    yield "activate", som.activate(data[1])
    yield "distance_map", som.distance_map()
    yield "quantization_error", som.quantization_error(data)
    yield "topographic_error", som.topographic_error(data)
    yield "distortion_measure", som.distortion_measure(data)


def jobs():
    for shape, neighborhood, distance in product(SHAPES, NEIGHBORHOODS, DISTANCES):
        topology = "hexagonal" if shape[0] == 3 else "rectangular"
        yield shape, 37, 80, neighborhood, distance, topology
    # Large enough to be shared between threads: online, and then in bulk.
    for neighborhood, distance in zip(NEIGHBORHOODS, DISTANCES, strict=True):
        yield (30, 30, 64), 300, 600, neighborhood, distance, "rectangular"
        yield (7, 9, 9), 20_000, 100, neighborhood, distance, "hexagonal"


def digests():
    found = {}
    for job in jobs():
        names = ["neighborhood_function", "activation_distance", "topology"]
        for name, value in results(*job[:3], **dict(zip(names, job[3:], strict=True))):
            found[f"{name} {job}"] = hashlib.sha1(np.array(value).tobytes()).hexdigest()
    return found


if __name__ == "__main__":
    warnings.simplefilter("ignore", UserWarning)
    runs = {}
    for count in sys.argv[1:]:
        if count != "default":
            csom.set_num_threads(int(count))
        runs[count] = digests()
    json.dump({"active": csom.kernels.ACTIVE, "runs": runs}, sys.stdout)

"""Jobs too large for memory are refused before they start, with their size."""

import os

import numpy as np
import pytest

import csom
from csom import LVQ, MiniSom

pytestmark = pytest.mark.skipif(not hasattr(os, "sysconf"), reason="size is unknown")

ROWS = np.arange(12.0).reshape(4, 3)


def repeated(*shape):
    return np.broadcast_to(1.0, shape)


JOBS = {
    "units": lambda: MiniSom(10**6, 10**6, 3),
    "features": lambda: MiniSom(2, 2, 10**13),
    "shuffled steps": lambda: MiniSom(2, 2, 3).train_random(ROWS, 10**14),
    "list of steps": lambda: csom._build_iteration_indexes(4, 10**14),
    "covariance": lambda: MiniSom(1, 2, 10**6).pca_weights_init(repeated(2, 10**6)),
    "distances": lambda: MiniSom(99, 99, 3)._distance_from_weights(repeated(10**10, 3)),
    "winners": lambda: MiniSom(2, 2, 3).winners(repeated(10**14, 3)),
    "prototypes": lambda: LVQ(10**13).fit(ROWS, [0, 0, 1, 1]),
}


@pytest.mark.parametrize("job", JOBS.values(), ids=JOBS)
def test_refusal_gives_the_size(job):
    with pytest.raises((MemoryError, ValueError), match=r"\d ?[GTP]iB|\d(,?000){4}"):
        job()


@pytest.mark.parametrize(
    "train",
    [
        lambda som: som.train(ROWS, 2**53 + 1),
        lambda som: som.train(ROWS, 2**52, use_epochs=True),
        lambda som: som.train_epochs(ROWS, 2**52),
    ],
)
def test_step_limit(train):
    with pytest.raises(ValueError, match="9,007,199,254,740,992"):
        train(MiniSom(2, 2, 3))

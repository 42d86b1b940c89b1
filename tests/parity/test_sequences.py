"""Any sequence of calls keeps csom in step with minisom."""

import copy
import pickle

import numpy as np
from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from hypothesis.stateful import RuleBasedStateMachine, initialize, invariant, rule

from .twins import (
    DISTANCES,
    NEIGHBORHOODS,
    RATE_DECAYS,
    SIGMA_DECAYS,
    TOPOLOGIES,
    Twins,
    ignore_advice,
    noise,
)

pytestmark = ignore_advice

seeds = st.integers(0, 2**32 - 1)
sigmas = st.sampled_from([0.5, 1, 1.5, 2, 3])
rates = st.sampled_from([0.01, 0.05, 0.1])
options = st.fixed_dictionaries(
    {
        "sigma": sigmas,
        "learning_rate": rates,
        "decay_function": st.sampled_from(RATE_DECAYS),
        "neighborhood_function": st.sampled_from(NEIGHBORHOODS[::-1]),
        "topology": st.sampled_from(TOPOLOGIES),
        "activation_distance": st.sampled_from(DISTANCES),
        "random_seed": seeds,
        "sigma_decay_function": st.sampled_from(SIGMA_DECAYS),
    }
)


class Calls(RuleBasedStateMachine):
    @initialize(
        shape=st.tuples(st.integers(1, 7), st.integers(1, 7), st.integers(2, 18)),
        options=options,
    )
    def construct(self, shape, options):
        self.twins = Twins(*shape, **options)
        self.shape = shape
        self.data = noise(10, shape[2])

    def draw_unit(self, source):
        return tuple(source.draw(st.integers(0, n - 1)) for n in self.shape[:2])

    @rule(source=st.data(), n_rows=st.integers(2, 35), seed=seeds)
    def change_data(self, source, n_rows, seed):
        self.data = noise(n_rows, self.shape[2], seed)
        if self.twins.exact:  # Only exact arithmetic can promise to survive ties.
            tenths = arrays(int, self.data.shape, elements=st.integers(1, 5))
            self.data = source.draw(tenths) / 10

    @rule(method=st.sampled_from(["random_weights_init", "pca_weights_init"]))
    def initialise(self, method):
        self.twins.init(method, self.data)

    @rule(
        method=st.sampled_from(["train", "train_random", "train_batch"]),
        steps=st.integers(1, 50),
    )
    def train(self, method, steps):
        self.twins.train(method, self.data, steps)

    @rule(source=st.data(), epochs=st.integers(1, 3), shuffle=st.booleans())
    def train_by_epochs_with_a_fixed_point(self, source, epochs, shuffle):
        fixed = {1: self.draw_unit(source)}
        self.twins.train("train", self.data, epochs, shuffle, False, True, fixed)

    @rule()
    def train_batch_offline(self):
        self.twins.train("train_batch_offline", self.data, 1)

    @rule(source=st.data(), t=st.integers(0, 9))
    def update(self, source, t):
        self.twins.train("update", self.data[0], self.draw_unit(source), t, 10)

    @rule(source=st.data())
    def write_a_unit(self, source):
        unit = self.draw_unit(source)
        for som in self.twins:
            som.get_weights()[unit] = self.data[-1]

    @rule(seed=seeds, sigma=sigmas, rate=rates)
    def assign(self, seed, sigma, rate):
        for som in self.twins:
            som._weights = np.random.default_rng(seed).uniform(0.5, 2, self.shape)
            som._sigma, som._learning_rate = sigma, rate

    @rule(deep=st.booleans())
    def replace_with_a_copy(self, deep):
        som = self.twins.som
        self.twins.som = copy.deepcopy(som) if deep else pickle.loads(pickle.dumps(som))

    @rule(
        method=st.sampled_from(
            ["activation_response", "quantization_error", "distortion_measure"]
        )
    )
    def measure(self, method):
        self.twins.assert_same_measure(method, self.data)

    @invariant()
    def in_step(self):
        self.twins.assert_same_winners(self.data[:4])
        self.twins.assert_same_state()


TestCalls = Calls.TestCase
TestCalls.settings = settings(max_examples=60, stateful_step_count=12)

"""Values from any differentiable function of a state's features, and a small network as one such function."""

import math

import numpy as np

from learners.approximation.approximate import Approximate
from learners.approximation.box import Bound, Bounded
from learners.approximation.features import Features
from learners.arrays import Floats, Integers
from learners.errors import BadKey
from learners.keys import Count
from learners.ledger import Ledger
from learners.machine import compiled, unsigned, window
from learners.schedules import Schedule
from learners.space import Space
from learners.step import State

MAX_WEIGHTS = 1_000_000


@compiled
class Differentiable:
    """Subclasses take the numbers of inputs and outputs, then their own keys, and write these three methods.

    There is one output for each action, or a single one for state values.
    """

    def __init__(self, inputs: int, outputs: int) -> None:
        self.inputs, self.outputs = inputs, outputs

    def start(self, generator: np.random.Generator) -> Floats:
        """Return the first weights. This always runs as Python."""
        raise NotImplementedError

    def value(self, weights: Floats, inputs: Floats, output: int) -> float:
        raise NotImplementedError

    def gradient(self, weights: Floats, inputs: Floats, output: int, slopes: Floats) -> None:
        """Fill in the derivative of the value by each weight. `slopes` arrives as zeros."""
        raise NotImplementedError


@compiled
class Network(Differentiable):
    """One hidden layer of tanh units. Each unit's weights lie together, its bias last; the outputs' follow."""

    is_exact = False

    def __init__(self, inputs: int, outputs: int, hidden: Count = 16) -> None:
        super().__init__(inputs, outputs)
        self.hidden, self.first_layer = hidden, hidden * (inputs + 1)
        if self.first_layer + outputs * (hidden + 1) > MAX_WEIGHTS:
            raise BadKey("hidden", f"this makes more than the limit of {MAX_WEIGHTS:,} weights. Lower it.")

    def start(self, generator: np.random.Generator) -> Floats:
        first = generator.uniform(-1, 1, self.first_layer) * math.sqrt(6 / (self.inputs + 1))
        second = generator.uniform(-1, 1, self.outputs * (self.hidden + 1)) / math.sqrt(self.hidden + 1)
        return np.concatenate([first, second])

    def activity(self, weights: Floats, inputs: Floats, unit: int) -> float:
        first = unit * (self.inputs + 1)
        total = weights[first + self.inputs]
        for source in range(self.inputs):
            total += weights[first + source] * inputs[source]
        return math.tanh(total)

    def value(self, weights: Floats, inputs: Floats, output: int) -> float:
        outgoing = self.first_layer + output * (self.hidden + 1)
        total = weights[outgoing + self.hidden]
        for unit in range(self.hidden):
            total += weights[outgoing + unit] * self.activity(weights, inputs, unit)
        return total

    def gradient(self, weights: Floats, inputs: Floats, output: int, slopes: Floats) -> None:
        outgoing = self.first_layer + output * (self.hidden + 1)
        slopes[outgoing + self.hidden] = 1.0
        for unit in range(self.hidden):
            activity, first = self.activity(weights, inputs, unit), unit * (self.inputs + 1)
            slopes[outgoing + unit] = activity
            slopes[first + self.inputs] = inward = weights[outgoing + unit] * (1.0 - activity * activity)
            for source in range(self.inputs):
                slopes[first + source] = inward * inputs[source]


@compiled
class Scaled(Bounded):
    """The state's coordinates, each scaled to run from −1 to 1."""

    def __init__(self, space: Space, low: Bound = None, high: Bound = None) -> None:
        super().__init__(space, low, high)
        self.size = self.active = self.box.dimension

    def encode(self, state: State, indices: Integers, amounts: Floats) -> None:
        for axis in range(self.active):
            indices[axis], amounts[axis] = axis, 2.0 * self.box.share(state, axis) - 1.0


@compiled
class Nonlinear(Approximate):
    is_linear = False
    is_binary = False

    def __init__(
        self,
        space: Space,
        per_action: bool,
        alpha: Schedule,
        ledger: Ledger,
        features: Features,
        function: Differentiable,
        weights: Floats,
    ) -> None:
        super().__init__(space, per_action, alpha, ledger, features)
        self.function, self.size = function, len(weights)
        # Padded to whole rows, since weights tabulate with a column for each action.
        self.weights, self.slopes = np.pad(weights, (0, -self.size % self.width)), np.zeros(self.size)
        self.indices, self.amounts = np.zeros(features.active, np.int64), np.zeros(features.active)
        self.inputs = np.zeros(features.size)

    def inputs_of(self, state: State) -> Floats:
        self.features.encode(state, self.indices, self.amounts)
        self.inputs.fill(0.0)
        for term in range(self.features.active):
            self.inputs[self.indices[term]] += self.amounts[term]
        return self.inputs

    def value(self, state: State, action: int = 0) -> float:
        return self.function.value(window(self.weights, 0, self.size), self.inputs_of(state), action * self.per_action)

    def row(self, state: State) -> Floats:
        inputs = self.inputs_of(state)
        for action in range(self.width):
            self.scratch[action] = self.function.value(window(self.weights, 0, self.size), inputs, action)
        return window(self.scratch, 0, self.width)

    def differentiate(self, state: State, action: int) -> int:
        weights = window(self.weights, 0, self.size)
        for weight in weights:
            self.ledger.check(weight)  # A unit that saturates would hide an infinite weight from the value.
        self.slopes.fill(0.0)
        self.function.gradient(weights, self.inputs_of(state), action * self.per_action, self.slopes)
        return self.size

    def slope(self, state: State, action: int, term: int) -> tuple[int, float]:
        return unsigned(term), self.slopes[term]

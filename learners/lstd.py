"""Least-squares TD."""

import numpy as np

from learners.corrections import Target, refuse
from learners.errors import BadKey
from learners.horizons.traces import Traces
from learners.keys import Fraction, NonNegative
from learners.machine import compiled
from learners.memory import Memory, Shared
from learners.setup import Setup
from learners.space import Space, read_only
from learners.step import State, Step
from learners.td import TD

MAX_FEATURES = 4096


@compiled
class System(Shared):
    """Aw = b, and the last step that added to it."""

    def __init__(self, space: Space, size: int) -> None:
        self.a, self.b, self.last = np.zeros((size, size)), np.zeros(size), Memory(space, 1)


@compiled
class LSTD(TD):
    """The fixed point of linear TD(λ), solved from the whole stream with no step size."""

    is_exact = False

    def __init__(self, setup: Setup, target: Target = None, lambda_: Fraction = 0.0, ridge: NonNegative = 0.0) -> None:
        refuse({"alpha": setup.keys.get("alpha")}, "LSTD solves for its answer, and has no step size. Remove it.")
        super().__init__(setup, target)
        size = len(self.values.weights)
        if not self.values.is_linear or size > MAX_FEATURES:
            raise BadKey("features", f"LSTD needs linear features, and at most {MAX_FEATURES:,}. Use such, or td.")
        self.system, self.start, self.ridge = System(setup.space, size), read_only(self.values.weights.copy()), ridge
        self.traces, self.lambda_, self.decay = Traces(self.values), float(lambda_), 0.0

    def on_episode_start(self) -> None:
        self.decay = 0.0

    def on_step(self, step: Step) -> None:
        """z ← ρ(γλz + x), A ← A + z(x − γx′)ᵀ and b ← b + rz (Bradtke and Barto, 1996; Boyan, 2002)."""
        traces, ratio = self.traces, self.ratio(step)
        traces.fade(self.values, self.decay * ratio)
        traces.mark(self.values, step.state, 0, ratio)
        self.add_outer(step.state, 1.0)
        if not step.terminated:
            self.add_outer(step.next_state, -step.discount)
        for place in range(traces.count):
            self.system.b[traces.cells[place]] += traces.amounts[place] * step.reward
        self.decay = step.discount * self.lambda_
        self.values.visit(step.state, 0)
        self.system.last.put(0, step)

    def add_outer(self, state: State, factor: float) -> None:
        traces, terms = self.traces, self.values.differentiate(state, 0)
        for place in range(traces.count):
            for term in range(terms):
                cell, slope = self.values.slope(state, 0, term)
                self.system.a[traces.cells[place], cell] += factor * traces.amounts[place] * slope

    def finish(self) -> None:
        """Solve Aw = b, changing the first weights as little as may be. That is one update, to every weight."""
        values, a, b = self.values, self.system.a, self.system.b
        seen = np.flatnonzero(a.any(axis=1))
        if not len(seen):
            return
        step = self.system.last.get(0)
        old = values.value(step.state, 0)
        square, wanted = a[np.ix_(seen, seen)], (b - a @ self.start)[seen]
        values.weights[:] = self.start
        if np.isfinite(square).all() and np.isfinite(wanted).all():
            values.weights[seen] += np.linalg.lstsq(square + self.ridge * np.eye(len(seen)), wanted)[0]
        else:
            values.weights[:] = np.nan
        new = values.value(step.state, 0)
        values.ledger.enter(step, old, new, new - old, 1.0, new)

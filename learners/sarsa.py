"""SARSA."""

from learners.corrections import Form, Target, correction_for
from learners.horizons import Trace, View, horizon
from learners.keys import Count, Fraction
from learners.learner import Learner
from learners.machine import compiled
from learners.memory import Memory
from learners.rule import Rule, Wrapper
from learners.setup import Setup
from learners.space import Space
from learners.step import UNDRAWN, Step, after


@compiled
class Sarsa(Rule):
    """Q(s,a) ← Q(s,a) + αρ′[r + γ·Q(s′,a′) − Q(s,a)] (Rummery and Niranjan, 1994).

    ρ′ is 1 on-policy. Off-policy it is the ratio of a′, so steps must come through `NextChoice`.
    """

    looks_ahead = True

    def __init__(self, setup: Setup, target: Target = None, correction: Form = None) -> None:
        values = setup.action_values()
        super().__init__(values, correction_for(setup, values, target, correction))

    def next_value(self, step: Step) -> float:
        if step.next_action == UNDRAWN:
            return self.correction.expect(self.values, after(step))
        return self.values.value(step.next_state, step.next_action)

    def ratio(self, step: Step) -> float:
        if step.next_action == UNDRAWN:
            return 1.0
        return self.correction.ratio(self.values, after(step), step.next_action, step.probability)


@compiled
def with_choice(step: Step, next_action: int, probability: float) -> Step:
    return Step(*step[:9], next_action, step.terminated, step.truncated, probability, step.legal, step.next_legal)


@compiled
class NextChoice(Wrapper):
    """Passes each step on one step late, bearing the next action and the probability with which that was chosen."""

    def __init__(self, learner: Learner, space: Space) -> None:
        super().__init__(learner)
        self.learner, self.looks_ahead = learner, False
        self.held, self.is_holding = Memory(space, 1), False

    def on_episode_start(self) -> None:
        self.is_holding = False
        self.learner.on_episode_start()

    def on_step(self, step: Step) -> None:
        self.release(step.action, step.probability)
        self.held.put(0, step)
        self.is_holding = True

    def on_episode_end(self) -> None:
        # No step follows to give the probability of an action drawn at a time limit, so that action is not used.
        self.release(UNDRAWN, 1.0)
        self.learner.on_episode_end()

    def release(self, next_action: int, probability: float) -> None:
        if self.is_holding:
            self.is_holding = False
            self.learner.on_step(with_choice(self.held.get(0), next_action, probability))


def sarsa(
    setup: Setup,
    n: Count | None = None,
    lambda_: Fraction | None = None,
    view: View = None,
    trace: Trace = None,
    target: Target = None,
    correction: Form = None,
) -> Learner:
    """Action values of the policy that acts, by SARSA, n-step SARSA or SARSA(λ)."""
    learner = horizon(Sarsa(setup, target, correction), setup, n, lambda_, view, trace)
    return learner if target is None else NextChoice(learner, setup.space)

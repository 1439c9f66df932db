"""Importance sampling: learning about one policy from the actions of another."""

from collections.abc import Mapping
from typing import Literal

from learners.errors import BadKey
from learners.keys import Keys
from learners.machine import Fixed, compiled
from learners.policies import Policy
from learners.setup import Setup
from learners.step import Situation, allows
from learners.values import Values

Target = str | Keys | None
"""The policy to learn about: a kind, a table with a kind, or a policy file."""
Form = Literal["step", "target"] | None


@compiled
class OnPolicy:
    """The policy to learn about is whichever one acts, so nothing needs correcting."""

    def ratio(self, values: Values, situation: Situation, action: int, probability: float) -> float:
        """Return ρ = π(a|s) / b(a|s)."""
        return 1.0

    def of_step(self, ratio: float) -> float:
        """Return what a ratio does to the step size."""
        return 1.0

    def of_target(self, ratio: float) -> float:
        """Return what a ratio does to the target."""
        return 1.0

    def expect(self, values: Values, situation: Situation) -> float:
        """Return Σ π(a|s)·Q(s,a). All that is known here of π is how often it took each action."""
        weighted, visits, plain, legal = 0.0, 0, 0.0, 0
        for action in range(values.width):
            if allows(situation.legal, action):
                value, count = values.value(situation.state, action), values.visits_of(situation.state, action)
                weighted, visits, plain, legal = weighted + count * value, visits + count, plain + value, legal + 1
        return weighted / visits if visits else plain / max(1, legal)


@compiled
class OwnPolicy(OnPolicy):
    """The policy that acts is known, so expectations are exact."""

    def __init__(self, policy: Policy) -> None:
        self.policy = policy

    def expect(self, values: Values, situation: Situation) -> float:
        return self.policy.expect(values, situation)


@compiled
class OffPolicy(OwnPolicy):
    """Another policy acts. Ratios scale the step, αρ(G − V), or else the target, α(ρG − V)."""

    def __init__(self, policy: Policy, form: Form = None) -> None:
        self.policy, self.scales_target = policy, Fixed(form == "target")

    def ratio(self, values: Values, situation: Situation, action: int, probability: float) -> float:
        return self.policy.weigh(values, situation)[action] / probability

    def of_step(self, ratio: float) -> float:
        return 1.0 if self.scales_target else ratio

    def of_target(self, ratio: float) -> float:
        return ratio if self.scales_target else 1.0


def correction_for(setup: Setup, values: Values, target: Target, form: Form = None) -> OnPolicy:
    """Return the correction that the keys `target` and `correction` describe."""
    if target is None:
        refuse({"correction": form}, "with no `target` there is nothing to correct. Remove it, or set `target`.")
        return OnPolicy()
    setup.needs_probabilities = True
    return OffPolicy(setup.policy("target", target, values), form)


def refuse(keys: Mapping[str, object], reason: str) -> None:
    """Refuse the first of these keys that was given."""
    for key, value in keys.items():
        if value is not None:
            raise BadKey(key, reason)

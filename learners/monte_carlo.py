"""Monte Carlo: values move toward whole returns, at the end of each episode."""

from typing import Literal

import numpy as np

from learners.corrections import Target, refuse
from learners.errors import BadKey
from learners.expected_sarsa import ExpectedSarsa
from learners.horizons.forward import WHOLE_EPISODE, NStep
from learners.horizons.wide import narrow, times
from learners.learner import Learner
from learners.machine import compiled
from learners.memory import Shared
from learners.rule import Rule
from learners.sarsa import Sarsa
from learners.setup import Setup
from learners.step import Step, bootstrap
from learners.td import TD
from learners.values import Values

Visits = Literal["first", "every"] | None
Weighting = Literal["weighted", "ordinary", "per-decision"] | None


@compiled
class EveryVisit:
    def forget(self) -> None:
        pass

    def counts(self, values: Values, step: Step) -> bool:
        return True


@compiled
class FirstVisit(EveryVisit):
    def __init__(self, cells: int) -> None:
        self.last_seen, self.episode = np.zeros(cells, np.int64), 0

    def forget(self) -> None:
        self.episode += 1

    def counts(self, values: Values, step: Step) -> bool:
        cell = values.cell(step.state, step.action)
        is_first = self.last_seen[cell] != self.episode
        self.last_seen[cell] = self.episode
        return is_first


@compiled
class MonteCarlo(NStep):
    """V(s) ← V(s) + α[ρG − V(s)], where ρ is 1 on-policy. With α = 1/n, that is the mean of ρG.

    The rule supplies the ratios, and the estimate that completes a truncated return.
    """

    bootstraps = False

    def __init__(self, rule: Rule, setup: Setup, visits: EveryVisit) -> None:
        super().__init__(rule, setup, WHOLE_EPISODE)
        self.visits, self.looks_ahead = visits, False

    def on_step(self, step: Step) -> None:
        self.hold(step)

    def on_episode_end(self) -> None:
        if self.waiting:
            self.look_back()
        self.visits.forget()
        for row in range(self.waiting):
            step = self.backlog.get(row)
            if self.visits.counts(self.values, step):
                self.update(step, row)
        self.waiting = 0


@compiled
class MeanRatios(Shared):
    """For each value, a running mean of ratios, C ← (1 − α)C + αρ, as a wide number."""

    def __init__(self, cells: int) -> None:
        # C starts at 1, the mean of any ratio, so that a target equal to the behaviour steps by α from the first.
        self.means, self.exponents = np.ones(cells), np.zeros(cells, np.int64)

    def add(self, cell: int, alpha: float, ratio: float, ratio_exponent: int) -> float:
        """Take in a ratio, and return its share of the new mean, αρ/C."""
        kept, kept_exponent, added = max(0.0, 1.0 - alpha) * self.means[cell], self.exponents[cell], alpha * ratio
        exponent = ratio_exponent if not kept or (added and ratio_exponent > kept_exponent) else kept_exponent
        kept, added = narrow(kept, kept_exponent - exponent), narrow(added, ratio_exponent - exponent)
        self.means[cell], self.exponents[cell] = times(kept + added, exponent, 1.0)
        return added / (kept + added) if added else 0.0


@compiled
class Weighted(MonteCarlo):
    """V(s) ← V(s) + (αρ/C)[G − V(s)]. With α = 1/n, that is ΣρG / Σρ."""

    def __init__(self, rule: Rule, setup: Setup, visits: EveryVisit) -> None:
        super().__init__(rule, setup, visits)
        self.mean_ratios = MeanRatios(len(self.values.visits))

    def update(self, step: Step, row: int) -> None:
        cell, alpha = self.values.cell(step.state, step.action), self.values.step_size(step)
        share = self.mean_ratios.add(cell, alpha, self.backlog.ratios[row], self.backlog.exponents[row])
        self.values.move(step, self.backlog.returns[row], share)


@compiled
class PerDecision(MonteCarlo):
    """G = ρ(r + γG′): each reward is weighed only by the ratios before it (Precup, Sutton and Singh, 2000)."""

    def look_back(self) -> None:
        rule, backlog = self.rule, self.backlog
        total = rule.value_after(backlog.get(self.waiting - 1))
        for row in range(self.waiting - 1, -1, -1):
            step = backlog.get(row)
            total, ratio = bootstrap(step, total), rule.ratio(step)
            backlog.returns[row], backlog.ratios[row], backlog.exponents[row] = total, ratio, 0
            onward = ratio * rule.carry(step)
            total = onward * total if onward else 0.0


def mc(setup: Setup, visits: Visits = None, target: Target = None, weighting: Weighting = None) -> Learner:
    """State values from whole returns, on-policy or by importance sampling."""
    rule = TD(setup) if target is None else TD(setup, target, "target")
    return _monte_carlo(rule, setup, visits, weighting)


def mc_control(setup: Setup, visits: Visits = None, target: Target = None, weighting: Weighting = None) -> Learner:
    """Action values from whole returns, on-policy or by importance sampling."""
    rule = Sarsa(setup) if target is None else ExpectedSarsa(setup, target, "target")
    return _monte_carlo(rule, setup, visits, weighting)


def _monte_carlo(rule: Rule, setup: Setup, visits: Visits, weighting: Weighting) -> Learner:
    is_discrete = not setup.space.dimension
    if visits == "first" and not is_discrete:
        raise BadKey("visits", 'states here are vectors, which have no first visit to tell apart. Use "every".')
    counted = FirstVisit(len(rule.values.visits)) if is_discrete and visits != "every" else EveryVisit()
    if rule.on_policy:
        refuse({"weighting": weighting}, "with no `target` there is nothing to weigh. Remove it, or set `target`.")
        return MonteCarlo(rule, setup, counted)
    if weighting in ("ordinary", "per-decision"):
        return (MonteCarlo if weighting == "ordinary" else PerDecision)(rule, setup, counted)
    if not is_discrete:
        raise BadKey("weighting", '"weighted" keeps a total for each state, and these are vectors. Use "per-decision".')
    return Weighted(rule, setup, counted)

"""Solving a scenario's environment exactly."""

from collections.abc import Mapping
from contextlib import suppress
from functools import cached_property
from os import PathLike
from typing import Any

import numpy as np
from attrs import asdict, evolve, frozen

from learners import planning
from learners.arrays import Floats
from learners.errors import BadInput, BadKey, inside, suggestion, under
from learners.keys import Count, Keys, Positive, configure
from learners.model import Model
from learners.planning import Method, Plan
from learners.planning.methods import MOST_SWEEPS
from learners.planning.operators import EmptyRow
from learners.planning.solver import EVALUATIONS, OPTIMAL_ONLY
from sim.environments.kinds import build_model
from sim.recipe import Recipe, identities_of
from sim.scenario.library import PYTHON
from sim.scenario.scenario import Scenario
from sim.solution_file import SETTINGS_FILE, Attempt, SolutionRecord

Initial = float | dict[str, float]
"""The values that sweeps start from: one for all states, or some by label and 0 for the rest."""
_BEARING: tuple[str, ...] = ("gamma", "max_steps", "environment")


@frozen(kw_only=True)
class SolveKeys:
    """The keys of a scenario's `[solve]` table."""

    method: Method = "auto"
    policy: str | None = None
    tolerance: Positive | None = None
    max_sweeps: Count = MOST_SWEEPS
    evaluations: Count | None = None
    initial: Initial | list[Initial] | None = None

    def __attrs_post_init__(self) -> None:
        if self.evaluations is not None and self.method != "modified-policy-iteration":
            raise BadKey("evaluations", 'only the method "modified-policy-iteration" uses it. Remove it.')
        if self.initial == []:
            raise BadKey("initial", "the list is empty. Give values to start from, or remove it.")


@frozen(kw_only=True, eq=False)
class Solution:
    """The optimal values of a model, or those of one policy. `plan` holds them as arrays."""

    name: str
    plan: Plan
    policy_name: str | None = None
    """What was evaluated; None where the values are the optimal ones."""
    max_steps: int | None = None
    """The time limit, which only `start_value_within_limit` counts."""
    attempts: tuple[Attempt, ...] = ()
    """One for each of several initial values."""

    @property
    def model(self) -> Model:
        return self.plan.model

    @property
    def method(self) -> Method:
        return self.plan.method

    @property
    def start_value(self) -> float:
        return self.plan.start_value

    @property
    def error_bound(self) -> float:
        return self.plan.error_bound

    @property
    def residuals(self) -> Floats:
        return self.plan.residuals

    @cached_property
    def values(self) -> dict[str, float]:
        return dict(zip(self.model.space.state_labels(), self.plan.values.tolist(), strict=True))

    @cached_property
    def policy(self) -> dict[str, dict[str, float]]:
        """By state, the probability of each action that is taken. Optimal actions that tie share it."""
        space, table = self.model.space, self.plan.policy
        policy: dict[str, dict[str, float]] = {}
        for (state, action), chance in zip(np.argwhere(table).tolist(), table[table > 0].tolist(), strict=True):
            policy.setdefault(space.label(state), {})[space.actions[action]] = chance
        return policy

    @cached_property
    def start_value_within_limit(self) -> float | None:
        if self.max_steps is None:
            return None
        return planning.start_value(self.model, self.plan.gamma, self.plan.policy, self.max_steps).value

    def record(self) -> SolutionRecord:
        """Return all that is needed to show this solution without its model."""
        space = self.model.space
        return SolutionRecord(
            name=self.name,
            method=self.method,
            gamma=self.plan.gamma,
            policy_name=self.policy_name,
            start_value=self.start_value,
            error_bound=self.error_bound,
            max_steps=self.max_steps,
            start_value_within_limit=self.start_value_within_limit,
            labels=tuple(space.state_labels()),
            actions=space.actions,
            picture=space.picture,
            live=planning.live_states(self.model),
            values=self.plan.values,
            policy=self.plan.policy,
            residuals=self.residuals,
            attempts=self.attempts,
        )


def solve(
    scenario: Scenario | Model | Keys | str | PathLike[str],
    method: str | None = None,
    policy: str | PathLike[str] | Floats | None = None,
    *,
    gamma: float | None = None,
    learner: str | None = None,
    seed: int | None = None,
    out: str | PathLike[str] | None = None,
    **keys: Any,
) -> Solution:
    """Return the optimal values, or those of a policy: "uniform", a file, a run's `learner`, or a table of chances.

    `method` and any other keys override those of the scenario's `[solve]` table. With `out`, the solution is saved.
    """
    study = Scenario(environment=scenario, name="model") if isinstance(scenario, Model) else Scenario.of(scenario)
    if out is not None:
        SolutionRecord.require_room(out)
    with inside(study.name):
        study = study if gamma is None else study.changed({"gamma": gamma})
        with under("solve"):
            settings = configure(SolveKeys, {**_overridden(study.solve, method, policy is not None), **keys})
        followed = _named_policy(study, settings) if policy is None else policy
        solution = _solve(study, settings, followed, learner, seed)
    if out is not None:
        kept = {key: value for key, value in study.keys.items() if key in _BEARING}
        kept["solve"] = asdict(settings, filter=lambda key, value: value != key.default)
        name = study.name if not keys and _is_as_loaded(study) else None
        options: dict[str, Any] = {"set": study.overrides, "method": method} if name else {}
        options |= {"policy": policy, "learner": learner, "seed": seed}
        recipe = Recipe.of(
            [name or SETTINGS_FILE], options, identities_of(name, *study.library.used.values(), followed)
        )
        if PYTHON in str(kept["environment"]):
            recipe = evolve(recipe, arguments=())
        evolve(solution.record(), settings=kept, recipe=recipe).save(out)
    return solution


def _is_as_loaded(study: Scenario) -> bool:
    """Whether a scenario's name and its recorded overrides give these very settings."""
    with suppress(BadInput):
        return Scenario.load(study.name, study.overrides).keys == study.keys
    return False


def _overridden(keys: Keys, method: str | None, has_policy: bool) -> Keys:
    """Return the scenario's keys without those that a method or a policy chosen by hand leaves no use for."""
    if method is not None:
        unused = {"policy": method in OPTIMAL_ONLY, "evaluations": method != "modified-policy-iteration"}
        return {key: value for key, value in keys.items() if not unused.get(key)} | {"method": method}
    if has_policy and keys.get("method") in OPTIMAL_ONLY:
        return _overridden(keys, "policy-evaluation", has_policy)
    return keys


def _named_policy(study: Scenario, settings: SolveKeys) -> str | None:
    if settings.policy in (None, "uniform"):
        return settings.policy
    return str(study.library.locate(str(settings.policy)))


def _solve(
    study: Scenario,
    settings: SolveKeys,
    policy: str | PathLike[str] | Floats | None,
    learner: str | None,
    seed: int | None,
) -> Solution:
    environment, gamma = study.environment, study.gamma
    with under("environment"):
        model = build_model(environment, study.library)
    if gamma is None:
        raise BadKey("gamma", "the discount has no default. Set it: 1.0 for none, or a fraction.")
    if policy is None and (learner is not None or seed is not None):
        raise BadKey(
            "seed" if learner is None else "learner", "this picks a learner from a run. Give that run as the policy."
        )
    table = _policy_table(policy, model, learner, seed)
    starts = settings.initial if isinstance(settings.initial, list) else [settings.initial]
    try:
        with under("solve"):
            plans = [_plan(model, gamma, table, settings, initial) for initial in starts]
    except EmptyRow as error:
        if not isinstance(policy, str | PathLike):
            raise
        problem = f'{policy} does not list every state that may be reached: the state "{error.state}" is missing.'
        raise BadInput(f'{problem} List that state as it is spelt here, or "*" for all that are not listed.') from None
    name = str(policy) if isinstance(policy, str | PathLike) else "given"
    return Solution(
        name=study.name,
        plan=plans[0],
        policy_name=None if plans[0].evaluated is None else name,
        max_steps=study.settings.max_steps or model.max_steps,
        attempts=tuple(map(Attempt.of, starts, plans, [plans[0]] * len(plans))) if len(plans) > 1 else (),
    )


def _policy_table(
    policy: str | PathLike[str] | Floats | None, model: Model, learner: str | None, seed: int | None
) -> Floats | None:
    if not isinstance(policy, str | PathLike):
        return policy
    if policy == "uniform":
        return planning.uniform_policy(model)
    from sim.policies import policy_table

    return policy_table(str(policy), model.space, learner, seed)


def _plan(model: Model, gamma: float, policy: Floats | None, settings: SolveKeys, initial: Initial | None) -> Plan:
    return planning.plan(
        model,
        gamma,
        policy,
        method=settings.method,
        tolerance=settings.tolerance,
        max_sweeps=settings.max_sweeps,
        evaluations=settings.evaluations or EVALUATIONS,
        initial=_by_state(initial, model) if isinstance(initial, Mapping) else initial,
    )


def _by_state(initial: Mapping[str, float], model: Model) -> list[float]:
    labels = model.space.state_labels()
    for label in sorted(initial.keys() - set(labels)):
        raise BadKey("initial", f'there is no state "{label}". {suggestion(label, labels[:10_000])}')
    return [initial.get(label, 0.0) for label in labels]

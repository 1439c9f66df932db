"""The workings of an update that was made again: its rule, the terms of its target, and the cells it changed."""

import inspect
import math
from collections.abc import Iterator

import numpy as np
from attrs import frozen

from learners.events import Label, StateLabel
from learners.machine import parts_of
from learners.rule import Rule, Wrapper
from learners.space import Space
from learners.step import Step, allows
from learners.values import Table
from sim.auditing.retracing import Retraced
from sim.labels import labelled, natural


@frozen(kw_only=True)
class Target:
    """r₁ + γ₁(r₂ + γ₂(… + γₙ·next value)), which was checked to give the update's target."""

    rewards: tuple[float, ...]
    discounts: tuple[float, ...]
    next_value: float | None
    """None where the last step terminated."""


@frozen(kw_only=True)
class Cell:
    """A value or weight that the update changed."""

    estimate: str
    """Which one, where a learner keeps several."""
    state: StateLabel
    action: Label | None
    before: float
    after: float


def rule_of(retraced: Retraced) -> str:
    """Return the equation that the code which makes the update states."""
    for part in parts_of(retraced.pupil.learner):
        kind = type(part)
        own = (kind.on_step.__doc__ if "on_step" in vars(kind) else None, kind.__doc__)  # type: ignore[attr-defined]
        for text in filter(None, own if isinstance(part, Rule | Wrapper) or part is retraced.pupil.learner else ()):
            if "←" in text or " = " in text:
                return inspect.cleandoc(text).partition("\n")[0]
    return ""


def terms_of(retraced: Retraced) -> Target | None:
    """Return the target as a sum of rewards and a next value, if it is one."""
    steps, endings = retraced.steps, list[tuple[Step, float | None]](retraced.bootstraps)
    endings += [(steps[-1], None)] if steps and steps[-1].terminated else []
    if steps and not endings and retraced.next_values is not None:
        endings = [(steps[-1], max(values.values())) for values in [_legal_values(retraced)] if values]
    for last, next_value in endings:
        span = [step for step in steps if (step.episode, step.number) <= (last.episode, last.number)]
        total = next_value or 0.0
        for step in reversed(span):
            total = step.reward + step.discount * total
        if span and math.isclose(total, retraced.entry["target"], rel_tol=1e-12, abs_tol=1e-12):
            rewards, discounts = (tuple(float(getattr(s, key)) for s in span) for key in ("reward", "discount"))
            return Target(rewards=rewards, discounts=discounts, next_value=next_value)
    return None


def _legal_values(retraced: Retraced) -> dict[int, float]:
    if retraced.next_values is None or len(retraced.steps) != 1:
        return {}
    values = enumerate(retraced.next_values.tolist())
    return {action: value for action, value in values if allows(retraced.steps[0].next_legal, action)}


def next_values_of(retraced: Retraced, space: Space) -> dict[Label, float] | None:
    if not retraced.pupil.learner.values.per_action:
        return None
    return {natural(space.actions)[action]: value for action, value in _legal_values(retraced).items()} or None


def cells_of(retraced: Retraced, space: Space) -> Iterator[Cell]:
    """Yield the cells that changed, those that changed most first."""
    values = retraced.pupil.learner.values
    is_table = any(isinstance(part, Table) for part in parts_of(values))
    is_by_action = values.per_action and getattr(values, "is_linear", False)
    for path, (old, new) in retraced.weights.items():
        changed = np.flatnonzero(old != new)
        for cell in changed[np.argsort(-abs(new - old)[changed], kind="stable")].tolist():
            row, action = divmod(cell, values.width if is_by_action else 1)
            yield Cell(
                estimate=path.split(".")[-2].replace("_", " ") if len(retraced.weights) > 1 else "",
                state=labelled({"state": row}, space)["state"] if is_table else f"weight {row}",
                action=natural(space.actions)[action] if is_by_action else None,
                before=float(old[cell]),
                after=float(new[cell]),
            )

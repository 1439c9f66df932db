"""An update as its equation with the numbers filled in, and a value's history, for people."""

import math
from collections.abc import Iterator

from sim.auditing.explanation import ExplainedUpdate
from sim.auditing.history import ActionHistory, ValueHistory
from sim.auditing.transition import Transition
from sim.auditing.workings import Target
from sim.cli.output import number, table

_SHOWN_TERMS = 8


def explanation_text(found: ExplainedUpdate | ValueHistory) -> str:
    return "\n\n".join(filter(None, _update(found) if isinstance(found, ExplainedUpdate) else _history(found)))


def _label(state: object) -> str:
    return f"({', '.join(map(number, state))})" if isinstance(state, tuple) else str(state)


def _name(state: object, action: object) -> str:
    return f"V({_label(state)})" if action is None else f"Q({_label(state)}, {action})"


def _term(value: float) -> str:
    return f"({number(value)})" if value < 0 else number(value)


def _update(found: ExplainedUpdate) -> Iterator[str]:
    place = f"seed {found.seed}, episode {found.episode:,}, step {found.step:,}"
    yield f"Update {found.update:,} of {found.learner}, {place}.\n{_transition(found.transition)}".strip()
    yield found.rule
    if found.next_values:
        listed = ", ".join(f"{action}: {number(value)}" for action, value in found.next_values.items())
        yield f"The next state's values were {listed}."
    yield "\n".join(_equations(found))
    if len(found.cells) > 1 or any(cell.estimate for cell in found.cells):
        rows = (
            (f"{cell.estimate} {cell.state}".strip(), cell.action, cell.before, cell.after, cell.after - cell.before)
            for cell in found.cells
        )
        yield f"Cells changed: {len(found.cells):,}.\n" + table(("state", "action", "before", "after", "change"), rows)
    if found.recomputed:
        listed = ", ".join(f"{field} = {value}" for field, value in found.recomputed.items())
        yield f"This is NOT what the logged steps give. Recomputed: {listed}. Run `tdlab audit` on the log."
    yield "Recomputed from the logged steps, it comes out the same." if found.recomputed == {} else found.note


def _transition(step: Transition | None) -> str:
    if step is None:
        return ""
    led = "the log does not say where it led" if step.next_state is None else f"led to {_label(step.next_state)}"
    ending = ", which ended the episode" if step.terminated else ", where the episode was cut off" * step.truncated
    following = "" if step.next_action is None else f" The next action was {step.next_action}."
    source = "" if step.file is None else f" It is row {step.row:,} of {step.file}."
    opening = f"In state {_label(step.state)}, action {step.action} earned {number(step.reward)}"
    return f"{opening} and {led}{ending}.{following}{source}"


def _equations(found: ExplainedUpdate) -> Iterator[str]:
    name, terms = _name(found.state, found.action), None if found.recomputed else found.terms
    yield f"  target = {'' if terms is None else _sum(terms) + ' = '}{number(found.target)}"
    working = f"{number(found.target)} − {_term(found.before)} = " * _is(found.target - found.before, found.error)
    yield f"  error  = {working}{number(found.error)}"
    if _is(found.before + found.alpha * found.error, found.after):
        move = f"{number(found.alpha)} × {_term(found.error)}"
        yield f"  {name} ← {number(found.before)} + {move} = {number(found.after)}"
    else:
        yield f"  α      = {number(found.alpha)}"
        yield f"  {name} went from {number(found.before)} to {number(found.after)}"


def _is(worked: float, logged: float) -> bool:
    """An equation is shown only if it holds."""
    return math.isclose(worked, logged, rel_tol=1e-9, abs_tol=1e-12)


def _sum(target: Target) -> str:
    amounts = [*target.rewards, *([] if target.next_value is None else [target.next_value])]
    terms, weight = [number(amounts[0])], 1.0
    for amount, discount in zip(amounts[1:], target.discounts, strict=False):
        weight *= discount
        terms.append(f"{number(weight)} × {_term(amount)}")
    if len(terms) > _SHOWN_TERMS:
        terms[_SHOWN_TERMS - 2 : -1] = [f"… {len(terms) - _SHOWN_TERMS + 1:,} more …"]
    return " + ".join(terms)


def _history(found: ValueHistory) -> Iterator[str]:
    yield f"State {found.state}, as {found.learner} learned it with seed {found.seed}."
    if not found.actions:
        yield "No update was made to it."
    for action in found.actions:
        yield from _action_history(_name(found.state, action.action), action)


def _action_history(name: str, found: ActionHistory) -> Iterator[str]:
    others = f" Updates of other values moved it by {number(found.indirect)} of that." if found.indirect else ""
    yield f"{name} went from {number(found.first)} to {number(found.final)}. Updates: {found.updates:,}.{others}"
    yield table(("update", "episode", "value"), ((str(p.update), p.episode, p.value) for p in found.course))
    if found.episodes:
        movers = ((mover.episode, mover.change) for mover in found.episodes)
        yield "The episodes that moved it most:\n" + table(("episode", "change"), movers)
    if found.rows:
        rows = ((mover.file, mover.row, mover.change) for mover in found.rows)
        yield "The rows that moved it most:\n" + table(("file", "row", "change"), rows)

"""The Bellman operators. Values are arrays by state; a policy is a table of chances by state and action."""

import numpy as np
from numpy.typing import ArrayLike

from learners.arrays import Floats
from learners.errors import BadInput
from learners.keys import Fraction, conform
from learners.model import SLACK, Model
from learners.planning.dynamics import Dynamics, choosable
from learners.planning.graph import reachable


class EmptyRow(BadInput):
    """A policy says nothing of a state that may be reached."""

    def __init__(self, message: str, state: str) -> None:
        super().__init__(message)
        self.state = state


def bellman_optimality(model: Model, values: ArrayLike, gamma: float) -> Floats:
    """(T V)(s) = maxₐ Σ p·[r + γ·V(s′)], where an outcome that terminates has no V(s′)."""
    return dynamics_of(model, gamma).sweep(state_values(model, values)).values


def bellman_expectation(model: Model, values: ArrayLike, gamma: float, policy: ArrayLike) -> Floats:
    """(Tπ V)(s) = Σₐ π(a|s)·Σ p·[r + γ·V(s′)]."""
    return dynamics_of(model, gamma, policy).worth(state_values(model, values))


def action_values(model: Model, values: ArrayLike, gamma: float) -> Floats:
    """Q(s,a) = Σ p·[r + γ·V(s′)], and −∞ where the action is illegal."""
    table = np.empty(model.shape)
    table[choosable(model)] = dynamics_of(model, gamma).worth(state_values(model, values))
    return np.where(model.legal(), table, -np.inf)


def uniform_policy(model: Model) -> Floats:
    """Return the policy that takes each legal action alike."""
    legal = model.legal()
    return legal / np.maximum(legal.sum(axis=1, keepdims=True), 1)


def dynamics_of(model: Model, gamma: float, policy: ArrayLike | None = None) -> Dynamics:
    """Return the model's dynamics, or the chain that a policy makes of them."""
    dynamics = Dynamics.of(model, conform("gamma", gamma, Fraction))
    return dynamics if policy is None else dynamics.mixed(policy_shares(model, policy)[choosable(model)])


def state_values(model: Model, values: ArrayLike) -> Floats:
    """Return a new array with a value for each state, from as many numbers or from one."""
    given = np.asarray(values, float)
    if given.shape not in ((), (model.space.states,)):
        raise BadInput(f"the values have the shape {given.shape}. Give one for each of {model.space.states:,} states.")
    return np.full(model.space.states, given)


def policy_shares(model: Model, policy: ArrayLike) -> Floats:
    """Return a checked copy of a policy. A row may be empty or NaN only where the policy never has to choose."""
    table, legal, label = np.nan_to_num(np.asarray(policy, float)), model.legal(), model.space.label
    if table.shape != model.shape:
        raise BadInput(f"the policy has the shape {table.shape}. Give it as states × actions, {model.shape}.")
    table[~legal.any(axis=1)] = 0
    if (wrong := (table < 0) | ((table > 0) & ~legal)).any():
        state, action = np.argwhere(wrong)[0]
        raise BadInput(
            f'the policy gives {table[state, action]:g} to action "{model.space.actions[action]}" in state '
            f'"{label(state)}". Give chances of 0 or more to legal actions only.'
        )
    totals = table.sum(axis=1)
    table[totals == 0] = choosable(model)[totals == 0]
    table /= table.sum(axis=1, keepdims=True)
    wrong = (totals > 0) & (abs(totals - 1) > SLACK)
    if (missing := (totals == 0) & legal.any(axis=1)).any():
        wrong |= missing & reachable(Dynamics.of(model, 1).mixed(table[choosable(model)]), model.start > 0)
    if wrong.any():
        state = wrong.argmax()
        message = f'the policy\'s chances in state "{label(state)}" sum to {totals[state]:g}. Make them sum to 1.'
        raise EmptyRow(message, label(state)) if missing[state] else BadInput(message)
    return table

"""A step, as a rule sees it, and the questions that rules ask of one."""

from typing import Any, NamedTuple

from learners.arrays import Floats
from learners.machine import compiled

State = Any
"""A number from 0 in a discrete space, or a tuple of floats."""
Legal = Floats | None
"""None where every action is legal; otherwise 0 for each legal action and −∞ for the rest. Ask `allows`."""
UNDRAWN = -1


class Step(NamedTuple):
    """One transition, with everything that any rule needs."""

    episode: int
    number: int
    """The step's place in its episode, from 0."""
    time: float
    duration: float
    state: State
    action: int
    reward: float
    discount: float
    """γ to the power of the duration, also on a step that terminates."""
    next_state: State
    next_action: int
    """UNDRAWN unless the learner `looks_ahead`; even then at termination, and where a log stops short of it."""
    terminated: bool
    truncated: bool
    probability: float
    """The chance with which the behaviour chose the action; NaN where a log does not say."""
    legal: Legal
    next_legal: Legal


class Situation(NamedTuple):
    """Where an action is to be chosen."""

    state: State
    legal: Legal
    episode: int
    time: float


@compiled
def before(step: Step) -> Situation:
    return Situation(step.state, step.legal, step.episode, step.time)


@compiled
def after(step: Step) -> Situation:
    return Situation(step.next_state, step.next_legal, step.episode, step.time + step.duration)


@compiled
def ends(step: Step) -> bool:
    return step.terminated | step.truncated


@compiled
def bootstrap(step: Step, next_value: float) -> float:
    """Return r + γ·next_value. A time limit bootstraps; termination never does."""
    return step.reward if step.terminated else step.reward + step.discount * next_value


@compiled
def followed_by(step: Step, action: int) -> Step:
    """Return the step with its next action filled in."""
    return Step(*step[:9], action, *step[10:])


@compiled
def as_terminal(step: Step) -> Step:
    return Step(*step[:10], True, False, *step[12:])


@compiled
def with_legal(step: Step, legal: Legal, next_legal: Legal) -> Step:
    return Step(*step[:13], legal, next_legal)


@compiled
def allows(legal: Legal, action: int) -> bool:
    if legal is None:
        return True
    return legal[action] == 0


@compiled
def masked(legal: Legal, action: int, value: float) -> float:
    """Return the value of a legal action, and −∞ for any other."""
    if legal is None:
        return value
    return value + legal[action]


@compiled
def discount_over(gamma: float, duration: float) -> float:
    # Unit steps avoid pow, which is slow and differs between platforms in the last bit.
    return gamma if duration == 1.0 else gamma**duration

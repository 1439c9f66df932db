"""A solution as people read it."""

import numpy as np

from sim.cli.output import number, table
from sim.environments.grid_drawing import draw, draw_values
from sim.solution_file import Attempt, SolutionRecord

MOST_ROWS, MOST_COLUMNS = 200, 24


def describe(solution: SolutionRecord) -> str:
    """Return the values and the policy, and last, where the eye rests, the start value."""
    parts = [_states(solution), _attempts(solution.attempts), _lost(solution), _headline(solution)]
    return "\n\n".join(filter(None, parts))


def _headline(solution: SolutionRecord) -> str:
    subject = "optimal values" if solution.policy_name is None else f"values of the policy {solution.policy_name}"
    sweeps = len(solution.residuals)
    lines = [
        f"{solution.name}: {subject} at gamma = {solution.gamma:.15g}, with no time limit",
        f"Method: {solution.method}, {sweeps:,} sweep{'s' * (sweeps != 1)}",
        f"Start value: {solution.start_value:.10g}, and every value is within {solution.error_bound:.2g} of the truth",
    ]
    if solution.max_steps is not None:
        limited = number(solution.start_value_within_limit)
        lines.append(f"Counting the limit of {solution.max_steps:,} steps, this policy earns {limited}")
    return "\n".join(lines)


def _states(solution: SolutionRecord) -> str:
    picture, live = solution.picture, solution.live
    if picture and len(picture) <= MOST_ROWS and len(picture[0]) <= MOST_COLUMNS:
        values, policy = draw_values(solution.space, solution.values, live), solution.policy * live[:, None]
        return f"Values\n{values}\n\nPolicy\n{draw(solution.space, policy)}"
    states = np.flatnonzero(solution.policy.any(axis=1))
    shown = states if len(states) <= MOST_ROWS else states[:20]
    rows = [(solution.labels[state], float(solution.values[state]), _choices(solution, state)) for state in shown]
    rest = f"\n... and {len(states) - len(shown):,} more states; --json gives all." if len(shown) < len(states) else ""
    return table(("state", "value", "best actions" if solution.policy_name is None else "policy"), rows) + rest


def _choices(solution: SolutionRecord, state: int) -> str:
    chances = solution.policy[state]
    taken = np.flatnonzero(chances)
    is_even = np.ptp(chances[taken]) == 0
    names = [solution.actions[action] + ("" if is_even else f" ({chances[action]:.3g})") for action in taken[:8]]
    return ", ".join(names) + (f" and {len(taken) - 8:,} more" if len(taken) > 8 else "")


def _lost(solution: SolutionRecord) -> str:
    lost = np.flatnonzero(solution.values == -np.inf)
    if not len(lost):
        return ""
    others = f" and {len(lost) - 1:,} more" if len(lost) > 1 else ""
    return f'From state "{solution.labels[lost[0]]}"{others}, an episode may never end, and the value is -inf.'


def _attempts(attempts: tuple[Attempt, ...]) -> str:
    """Return the residuals from each initial value side by side, at sweeps that double."""
    if not attempts:
        return ""
    longest = max(len(attempt.residuals) for attempt in attempts)
    rows: list[list[object]] = [
        [f"residual of sweep {sweep:,}", *(_residual(attempt, sweep) for attempt in attempts)]
        for sweep in (2**power for power in range(longest.bit_length()))
    ]
    rows.append(["largest ratio of one to the last", *(f"{_contraction(attempt):.4f}" for attempt in attempts)])
    rows.append(["start value", *(attempt.start_value for attempt in attempts)])
    rows.append(["distance from the first's values", *(f"{attempt.distance:.2g}" for attempt in attempts)])
    return table(["initial values", *(attempt.initial for attempt in attempts)], rows)


def _residual(attempt: Attempt, sweep: int) -> float | None:
    return float(attempt.residuals[sweep - 1]) if sweep <= len(attempt.residuals) else None


def _contraction(attempt: Attempt) -> float:
    before, after = attempt.residuals[:-1], attempt.residuals[1:]
    return float((after[before > 0] / before[before > 0]).max(initial=0))

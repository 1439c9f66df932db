"""A learned policy in the user's own script."""

from collections.abc import Callable, Mapping
from fnmatch import fnmatchcase
from os import PathLike
from pathlib import Path
from types import SimpleNamespace
from typing import Any

from learners.errors import BadInput
from sim.hosting import choosers
from sim.hosting.accounts import Account
from sim.hosting.stage import ROOT, Action, Adviser, Choice, Chooser, Stage, Timed


def load_policy(
    policy: Any,
    env: Timed | None = None,
    *,
    fallback: Callable[..., Choice] | None = None,
    learner: str | None = None,
    seed: int | None = None,
    point: int | None = None,
) -> Adviser:
    """Return an `agent` that follows a policy file, or a learner's greedy policy in a run or its folder.

    `policy` may also be a dict of those, by the names of decision makers. In a state that the policy never saw, the
    `fallback` rule decides, or else chance. Given the `env`, the agent's `total_reward` counts reward rates too.
    """
    otherwise = None if fallback is None else choosers.from_rule(fallback)
    given = policy if isinstance(policy, Mapping) else {"*": policy}
    loaded = {pattern: _load(each, otherwise, (learner, seed, point)) for pattern, each in given.items()}

    def make(stage: Stage, name: str) -> Adviser:
        found = [each for pattern, each in loaded.items() if name == pattern or fnmatchcase(name, pattern)]
        if not found and name != ROOT:
            raise BadInput(f'none of the policies is for "{name}". Add one under that name.')
        choose, labels = (found or [*loaded.values()])[0]
        return Adviser(stage, name, choose, _as_given(labels), "policy")

    agent = Stage(env or SimpleNamespace(now=0.0), make, Account()).agent
    assert isinstance(agent, Adviser)
    return agent


def _load(policy: Any, fallback: Chooser | None, which: tuple[Any, Any, Any]) -> tuple[Chooser, list[str]]:
    if isinstance(policy, str | PathLike) and not Path(policy).is_dir():
        table = choosers.read_rows(Path(policy))
        labels = dict.fromkeys(action for row in table.values() for action in row)
        return choosers.listed(table, str(policy), fallback), list(labels)
    from sim.hosting.learned import rows_in
    from sim.runs.run import Run, open_run

    rows, space = rows_in(policy if isinstance(policy, Run) else open_run(policy), *which)
    return choosers.greedy(rows, fallback or choosers.uniform), list(space.actions)


def _as_given(labels: list[str]) -> list[Action]:
    """Return actions as a scenario would have listed them, for a model that does not say which are legal."""
    return [_literal(label) for label in labels]


def _literal(label: str) -> Action:
    for kind in (int, float):
        try:
            if str(kind(label)) == label:
                return kind(label)
        except ValueError:
            continue
    return {"True": True, "False": False}.get(label, label)

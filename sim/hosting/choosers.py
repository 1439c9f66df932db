"""Fixed policies in a model's own terms. Nothing here is compiled, so a user's script starts at once."""

import csv
import inspect
from collections.abc import Callable, Mapping, Sequence
from functools import lru_cache
from pathlib import Path
from typing import Any

from learners.errors import BadInput
from sim.hosting.naming import hashable, labels_of
from sim.hosting.stage import Action, Choice, Chooser
from sim.labels import ANY_STATE

Row = Mapping[str, float]
"""A number for each action, by its label."""
Rows = Callable[[Any], Row | None]
"""Returns a state's row, or None for a state that was never seen."""


def uniform(state: Any, legal: Sequence[Action], suggested: Action) -> Choice:
    return dict.fromkeys(legal, 1.0 / len(set(legal)))


def as_suggested(state: Any, legal: Sequence[Action], suggested: Action) -> Choice:
    if suggested is None:
        raise ValueError("the model suggested nothing. Pass its own choice, as in agent.decide(state, suggested=...)")
    return suggested


def from_rule(rule: Callable[..., Choice], keys: Mapping[str, Any] = {}) -> Chooser:
    """Adapt a user's function of the state and the legal actions, or of the state alone."""
    try:
        inspect.signature(rule).bind(None, None, **keys)
    except TypeError:
        inspect.signature(rule).bind(None, **keys)
        return lambda state, legal, suggested: rule(state, **keys)
    return lambda state, legal, suggested: rule(state, list(legal), **keys)


def by_label(table: Mapping[str, Row]) -> Rows:
    @lru_cache(maxsize=2**16)
    def row(state: Any) -> Row | None:
        label, longer = labels_of(state)
        return table.get(longer) or table.get(label)

    def row_of_any(state: Any) -> Row | None:
        try:
            return row(state)
        except TypeError:
            return row(hashable(state))

    return row_of_any


def greedy(values: Rows, fallback: Chooser) -> Chooser:
    """Choose the legal action of highest value. Tied actions share the chance."""

    def choose(state: Any, legal: Sequence[Action], suggested: Action) -> Choice:
        row = values(state) or {}
        worth = {action: row[label] for action in legal if (label := str(action)) in row}
        if not worth:
            return fallback(state, legal, suggested)
        top = max(worth.values())
        best = [action for action, value in worth.items() if value == top]
        return best[0] if len(best) == 1 else uniform(state, best, None)

    return choose


def listed(table: Mapping[str, Row], name: str, fallback: Chooser | None = None) -> Chooser:
    """Follow a policy file among the legal actions. Where it offers none, follow the fallback, or else its row `*`."""
    rows = by_label(table)

    def choose(state: Any, legal: Sequence[Action], suggested: Action) -> Choice:
        for row in (rows(state), None if fallback else table.get(ANY_STATE)):
            chances = {action: row.get(str(action), 0.0) for action in legal} if row else {}
            if total := sum(chances.values()):
                return {action: chance / total for action, chance in chances.items()}
        if fallback is None:
            label = labels_of(hashable(state))[0]
            raise BadInput(f'{name}: there is no legal action for the state "{label}". Add rows for it, or for "*".')
        return fallback(state, legal, suggested)

    return choose


def read_rows(path: Path) -> dict[str, dict[str, float]]:
    """Return a policy file's chances by state and action."""
    if (exported := _exported_rows(path)) is not None:
        return exported
    from sim.tables.policy_file import read_listed_policy

    policy = read_listed_policy(path)
    rows = (dict(zip(policy.actions, row, strict=True)) for row in policy.probabilities.tolist())
    return dict(zip(policy.states, rows, strict=True))


def _exported_rows(path: Path) -> dict[str, dict[str, float]] | None:
    """Read one policy just as `export` wrote it. Any other file takes the general reader, which is slow to import."""
    table: dict[str, dict[str, float]] = {}
    owners = set()
    try:
        with path.open(encoding="utf-8", newline="") as file:
            for row in csv.DictReader(file):
                owners.add((row["learner"], row["seed"]))
                state, action = (row[key].removeprefix("'") for key in ("state", "action"))
                table.setdefault(state, {})[action] = float(row["probability"])
    except (OSError, ValueError, KeyError, TypeError, AttributeError, csv.Error):
        return None
    is_sound = all(min(row.values()) > 0 and abs(sum(row.values()) - 1) < 1e-9 for row in table.values())
    return table if len(owners) == 1 and is_sound else None

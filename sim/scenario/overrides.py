"""Changing a scenario's keys by their dotted names, as `--set` and `[sweep]` do."""

import tomllib
from collections.abc import Iterable, Mapping
from typing import Any

from learners.errors import BadInput, BadKey, suggestion
from learners.keys import Keys


def parse_assignments(assignments: Iterable[str]) -> dict[str, Any]:
    """Read each KEY=VALUE. The value is TOML, or else plain text, so words need no quotes."""
    parsed = {}
    for assignment in assignments:
        key, equals, text = (part.strip() for part in assignment.partition("="))
        if not equals or not key:
            raise BadInput(f'--set {assignment}: this sets nothing. Write KEY=VALUE, as in --set "seeds=10".')
        try:
            parsed[key] = tomllib.loads(f"value = {text}")["value"]
        except (tomllib.TOMLDecodeError, RecursionError):
            parsed[key] = text
    return parsed


def with_changes(keys: Keys, changes: Keys) -> dict[str, Any]:
    """Return the keys with each dotted name set to its value."""
    changed = dict(keys)
    for dotted, value in changes.items():
        changed = _set(changed, dotted, value)
    return changed


def _set(table: Keys, dotted: str, value: object) -> dict[str, Any]:
    # A name may itself hold dots, as a learner called "alpha 0.1" does.
    head = max((key for key in table if f"{dotted}.".startswith(f"{key}.")), key=len, default=dotted.split(".")[0])
    if head == dotted:
        return {**table, head: value}
    rest, inner = dotted[len(head) + 1 :], table.get(head, {})
    if head == "sweep":
        return {**table, head: flattened(inner) | {rest: value}}
    if isinstance(inner, str):
        inner = {"kind": inner}
    if not isinstance(inner, Mapping):
        raise BadKey(head, f'this is a single value, with no "{rest}" inside it. Set it as a whole.')
    return {**table, head: _set(inner, rest, value)}


def flattened(table: Keys, prefix: str = "") -> dict[str, Any]:
    """Return nested tables as dotted names."""
    flat: dict[str, Any] = {}
    for key, value in table.items():
        flat |= flattened(value, f"{prefix}{key}.") if isinstance(value, Mapping) else {prefix + key: value}
    return flat


def require_known_owner(keys: Keys, changes: Keys) -> None:
    """Refuse to set a key of a misspelt learner, which would otherwise be reported as a new one with no kind."""
    for group in ("learners", "behaviours"):
        known = keys.get(group)
        known = list(known) if isinstance(known, Mapping) else []
        added = [
            dotted.split(".")[1] for dotted in changes if dotted.startswith(f"{group}.") and dotted.endswith(".kind")
        ]
        for dotted in changes:
            head, _, rest = dotted.partition(".")
            if head == group and "." in rest and not any(f"{rest}.".startswith(f"{name}.") for name in known + added):
                name = rest.split(".")[0]
                raise BadKey(dotted, f'there is no "{name}" among the {group}. {suggestion(name, known)}')

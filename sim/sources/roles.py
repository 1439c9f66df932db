"""Which column, or which expression, plays each role."""

import re
from collections.abc import Mapping
from typing import Any

from attrs import frozen

from learners.errors import BadInput, BadKey, suggestion
from sim.sources.expressions import split
from sim.sources.options import SourceOptions, names_in
from sim.tables.table import Table, folded

NUMBERS = ("step", "reward", "probability", "duration", "discount", "undiscounted")
FLAGS = ("terminated", "truncated")
ROLES = (
    *("episode", "step", "time", "duration", "state", "action", "reward", "discount", "next_state", "next_action"),
    *(*FLAGS, "probability", "legal", "next_legal", "undiscounted", "lane"),
)
_SEVERAL = ("episode", "state", "action", "next_state", "next_action")
_EXPORTS_ONLY = ("discount", "undiscounted", "lane")
_RLLIB = {
    "episode": ("eps_id",),
    "step": ("t",),
    "state": ("obs",),
    "action": ("actions",),
    "reward": ("rewards",),
    "next_state": ("new_obs",),
    "terminated": ("terminateds", "dones"),
    "truncated": ("truncateds",),
    "probability": ("action_prob",),
}
Terms = tuple[str, ...]
"""The expressions whose values together make a role's value: usually one."""


@frozen(kw_only=True)
class Roles:
    terms: Mapping[str, tuple[Terms, ...]]
    """By role, the terms for each of the steps that a row holds, or just one for all of them."""
    is_export: bool
    has_lists: bool
    guesses_time: bool
    """Whether `time` is read only for its name, and so may be something else, such as a response time."""

    def __contains__(self, role: str) -> bool:
        return role in self.terms

    def described(self) -> dict[str, str]:
        return {role: "; ".join(", ".join(terms) for terms in steps) for role, steps in self.terms.items()}


def mentioned(options: SourceOptions) -> list[str]:
    """Return the words in the options that may be the names of columns."""
    texts = [
        text for value in options.column.values() for text in (value if isinstance(value, tuple) else [str(value)])
    ]
    texts += [options.where or "", *names_in(options.by)]
    return [folded(word) for text in texts for word in {*re.split("[,;]", text), *re.findall(r"\w+", text)} if word]


def assign(table: Table, options: SourceOptions) -> Roles:
    """Return the roles that the options give, and those that columns claim by their names."""
    is_export = all(map(table.has, ("actor", "seed", "episode", "step", "duration", "discount", "next_action")))
    is_rllib = all(map(table.has, ("obs", "actions", "rewards"))) and table.column("rewards").dtype.is_nested()
    terms = _by_name(table, options, is_export) | (_of_rllib(table) if is_rllib else {})
    for key, value in options.column.items():
        if (role := folded(key)) not in ROLES:
            raise BadKey(f"column.{key}", f"there is no such role. {suggestion(key, ROLES)}")
        terms[role] = _given(table, role, value, options.steps_per_row or 1)
    if options.behaviour is not None:
        terms.pop("probability", None)
    if options.ends == "every-row":
        terms = {role: terms[role] for role in terms if role not in ("episode", "step", *FLAGS, "next_state", "lane")}
    has_lists = options.lists or is_rllib
    is_ordered = "step" in terms or "time" in terms or has_lists or options.steps_per_row or options.ends == "every-row"
    if guesses_time := table.has("time") and not is_ordered:
        terms["time"] = (("time",),)
    if options.by is not None:
        terms["by"] = (_terms(table, options.by) if isinstance(options.by, str) else names_in(options.by),)
    if is_export:
        terms |= _of_export(table)
    _check(table, terms, options)
    ordered = {role: terms[role] for role in (*ROLES, *terms) if role in terms}
    return Roles(terms=ordered, is_export=is_export, has_lists=has_lists, guesses_time=guesses_time)


def cautions(roles: Roles, options: SourceOptions) -> list[str]:
    """Return notes on the columns that change the result though no option named them."""
    unnamed = {role: terms for role, terms in roles.terms.items() if role not in map(folded, options.column)}
    notes = []
    if "duration" in unnamed and not roles.is_export:
        notes.append("The duration column sets each step's discount. To ignore it, add --column duration=1.")
    if unnamed.get("terminated") == (("dones",),) and options.max_steps is None:
        notes.append("RLlib's dones is read as terminated. If there was a time limit, add --max-steps N.")
    return notes


def _by_name(table: Table, options: SourceOptions, is_export: bool) -> dict[str, tuple[Terms, ...]]:
    # In other people's files these names mean other things: a price cut, a reaction time.
    unused = set() if is_export else {*_EXPORTS_ONLY, "time"}
    if options.time_unit is not None:
        unused = (unused - {"time"}) | {"duration", "discount"}
    return {role: ((role,),) for role in ROLES if table.has(role) and role not in unused}


def _of_rllib(table: Table) -> dict[str, tuple[Terms, ...]]:
    if not table.column("obs").dtype.is_nested():
        mend = "Write them again with output_compress_columns=[]."
        raise BadInput(f"{table.name}: its observations are packed as pickles, which are never opened. {mend}")
    found = {role: [name for name in names if table.has(name)] for role, names in _RLLIB.items()}
    if not found["probability"] and table.has("action_logp"):
        found["probability"] = ["exp(action_logp)"]
    return {role: ((names[0],),) for role, names in found.items() if names}


def _of_export(table: Table) -> dict[str, tuple[Terms, ...]]:
    names = table.frame.columns
    swept = names[names.index(table.find("seed")) + 1 : names.index(table.find("episode"))]
    terms: dict[str, tuple[Terms, ...]] = {name: ((name,),) for name in ("seed", "actions") if table.has(name)}
    if table.has("participant"):
        terms["by"] = (("participant",),)
    if swept := [name for name in swept if folded(name) not in (*ROLES, "actor", "participant")]:
        terms["point"] = (tuple(swept),)
    return terms


def _terms(table: Table, text: str) -> Terms:
    return (text,) if table.has(text) else tuple(split(text, ","))


def _given(table: Table, role: str, value: Any, steps: int) -> tuple[Terms, ...]:
    if isinstance(value, tuple):
        found: tuple[Terms, ...] = (value,)
    else:
        texts = [str(value)] if table.has(str(value)) else split(str(value), ";")
        found = tuple(_terms(table, text) for text in texts)
    if len(found) not in (1, steps):
        mend = f"Set --steps-per-row {len(found)}, or give one for each step."
        raise BadKey(f"column.{role}", f"this lists {len(found)} steps, where a row holds {steps}. {mend}")
    if not all(found) or (role not in _SEVERAL and any(len(terms) > 1 for terms in found)):
        raise BadKey(f"column.{role}", 'this takes one column. Combine several with SQL, as in "gain - cost".')
    return found


def _check(table: Table, terms: Mapping[str, tuple[Terms, ...]], options: SourceOptions) -> None:
    needed = ["state", "action", "reward", *["next_state"] * options.chain, *["time"] * (options.time_unit is not None)]
    if missing := [role for role in needed if role not in terms]:
        names = ", ".join(f"{name:.30}" for name in table.frame.columns[:30])
        mend = " ".join(f"--column {role}=NAME" for role in missing)
        raise BadInput(
            f"{table.name}: no column is named {' or '.join(missing)}. The columns are {names}.\n"
            f"Add {mend}{' (state=0 if there is no state)' * ('state' in missing)}, "
            "or --header NAME,NAME,... if the first row is data."
        )
    if (options.steps_per_row or 1) > 1 and len(terms["reward"]) == 1 and table.has(terms["reward"][0][0]):
        raise BadKey("column.reward", 'say which of a row\'s steps earns it, as in --column reward="0;reward".')
    if "seed" in terms and not set(map(folded, names_in(options.by))) <= {"seed", "participant"}:
        raise BadKey("by", f"{table.name} is a run's export, in which each seed is a trial already. Remove this.")
    if "lane" in terms and (options.time_unit or options.max_steps or not {"episode", "step"} <= set(terms)):
        mend = "It needs episode and step, and takes no --time-unit or --max-steps."
        raise BadInput(f"{table.name}: the steps of several lanes replay as they were exported. {mend}")
    if options.final_rows and ("lane" in terms or options.ends == "every-row"):
        raise BadKey("final_rows", "each row stands alone here, so none can end the one before. Remove this.")
    if "next_legal" in terms and "legal" not in terms:
        raise BadInput(f"{table.name}: there is a next_legal column but no legal column. Add --column legal=NAME.")

"""`tdlab inspect`."""

from typing import TYPE_CHECKING, Any

from learners.errors import BadInput
from sim.cli.output import Json, number, say, say_json, table
from sim.cli.source_options import Sources, with_source_options

if TYPE_CHECKING:
    from sim.sources.inspection import Inspection, Spread

SHOWN_ACTIONS = 12


@with_source_options
def command(sources: Sources, source: dict[str, Any], as_json: Json = False) -> None:
    """Show how logged steps are understood, and each problem with its row."""
    from attrs import asdict

    from sim.sources.inspection import inspect

    found = inspect(sources, **source)
    if as_json:
        say_json(asdict(found))
    else:
        say("\n\n".join(filter(None, (_columns(found), _summary(found), _actions(found), "\n".join(found.notes)))))
    if found.problem_count:
        unlisted = found.problem_count - len(found.problems)
        title = f"Problems: {found.problem_count:,}. Until they are mended, the figures above are provisional."
        raise BadInput("\n".join(["", title, *found.problems, *[f"... and {unlisted:,} more."] * bool(unlisted)]))


def _columns(found: "Inspection") -> str:
    return table(("role", "read from"), found.columns.items()) if found.columns else ""


def _summary(found: "Inspection") -> str:
    from sim.sources.inspection import RARE

    lines = {
        "not used": ", ".join(found.unused),
        "steps": number(found.steps),
        "trials": number(found.trials) if found.trials > 1 else "",
        "episodes": f"{found.episodes:,}: {found.terminated:,} terminated, {found.truncated:,} truncated",
        "length": _spread(found.lengths),
        "return": _spread(found.returns),
        "states": f"vectors of {found.dimension}" if found.dimension else _states(found),
        "actions": number(len(found.actions)),
        "probabilities": found.probabilities or "none; evaluation needs --behaviour uniform, estimate or FILE",
    }
    if found.least_probability is not None:
        lines["probabilities"] += f"; the least is {number(found.least_probability)}"
    if (coverage := found.coverage) is not None:
        lines["coverage"] = (
            f"{coverage.seen:,} of {coverage.pairs:,} state-action pairs ({coverage.seen / coverage.pairs:.0%}); "
            f"{coverage.rare:,} of them fewer than {RARE} times"
        )
    return "\n".join(f"{name:15}{text}" for name, text in lines.items() if text)


def _states(found: "Inspection") -> str:
    labels = [f'"{label:.40}"' for label in found.first_states] + ["..."] * (found.states > len(found.first_states))
    return f"{found.states:,}: {', '.join(labels)}"


def _spread(spread: "Spread | None") -> str:
    return "" if spread is None else f"mean {spread.mean:,.8g}, from {spread.least:,.8g} to {spread.most:,.8g}"


def _actions(found: "Inspection") -> str:
    commonest = sorted(found.actions.items(), key=lambda item: -item[1])
    rows = commonest[:SHOWN_ACTIONS]
    if others := commonest[SHOWN_ACTIONS:]:
        rows.append((f"({len(others):,} others)", sum(count for _, count in others)))
    return table(("action", "taken", "share"), [(label, count, f"{count / found.steps:.1%}") for label, count in rows])

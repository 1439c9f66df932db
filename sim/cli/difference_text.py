"""How two runs differ, for people."""

from collections.abc import Iterator, Sequence

from sim.auditing.alignment import Parting
from sim.auditing.difference import SHOWN, Difference
from sim.cli.output import table


def difference_text(found: Difference) -> str:
    return "\n\n".join(_paragraphs(found))


def _paragraphs(found: Difference) -> Iterator[str]:
    yield f"The runs {'are the same' if found.same else 'differ'}. Trials compared: {found.trials:,}."
    if found.settings:
        rows = (
            (each.key, *("not set" if side is None else str(side) for side in (each.first, each.second)))
            for each in found.settings
        )
        yield table(("setting", "first", "second"), rows)
    if found.paired:
        yield _listed("Paired, the first run's with the second's:", [f"{p.first}  ↔  {p.second}" for p in found.paired])
    if found.unpaired:
        yield _listed("Left out, with nothing to compare:", found.unpaired)
    if not found.has_steps:
        yield "Steps and updates were not compared, since a summary log has none."
    yield from map(_parting, filter(None, (found.first_step, found.first_update)))
    if found.values:
        cells = ((g.learner, str(g.seed), str(g.state), g.action, g.first, g.second, g.size) for g in found.values)
        header = ("learner", "seed", "state", "action", "first", "second", "difference")
        yield "The largest differences in final values:\n" + table(header, cells)
    if found.policies:
        choices = (
            (g.learner, str(g.seed), str(g.state), *(" ".join(map(str, best)) for best in (g.first, g.second)), g.stake)
            for g in found.policies
        )
        listed = table(("learner", "seed", "state", "first", "second", "at stake"), choices)
        yield f"States in which the greedy actions differ, over all trials: {found.policy_count:,}.\n{listed}"


def _listed(title: str, lines: Sequence[str]) -> str:
    rest = [f"and {len(lines) - SHOWN:,} more, which --json lists"] * (len(lines) > SHOWN)
    return "\n  ".join([title, *lines[:SHOWN], *rest])


def _parting(parting: Parting) -> str:
    noun = parting.table.removesuffix("s")
    point = f", point {parting.point}" if parting.point else ""
    opening = (
        f"The first {noun} that differs is number {parting.number:,} of {parting.name}, seed {parting.seed}{point}"
    )
    first, second = parting.first, parting.second
    if first is None or second is None:
        return f"{opening}: the {'first' if first is None else 'second'} run ends before it."
    # In full, since the first difference is often in the last digits.
    rows = (
        (key, str(first[key]), str(second[key]), "←" * (str(first[key]) != str(second[key])))
        for key in first
        if key in second
    )
    return f"{opening}, in its {parting.field}:\n" + table(("", "first", "second", ""), rows)

"""Rows with no action, which only record how their episode ended."""

import numpy as np

from learners.arrays import Flags
from sim.sources.findings import Findings, Rows, select
from sim.sources.ordering import is_unknown
from sim.sources.roles import FLAGS
from sim.sources.vocabulary import BLANK


def fold(rows: Rows, starts: Flags, findings: Findings, *, adds_rewards: bool) -> tuple[Rows, Flags]:
    """Return the other rows of whole episodes, each last step having taken over what its final row says.

    The column `until` is the final row's time, where there are times.
    """
    is_final, is_last = rows["final"], np.append(starts[1:], True)
    has_reward = is_final & (rows["reward"] != 0)
    findings.refuse(rows, is_final & ~is_last, "action is blank, but the episode has later rows. Fill it in.")
    findings.refuse(rows, has_reward & starts, "this reward follows no action. Fill that in, or remove the row.")
    if not adds_rewards:
        mend = "If the step before earned it, use --final-rows reward, which adds it to that step's."
        findings.refuse(rows, has_reward & ~starts, f"this final row has a reward. {mend}")
    findings.count(rows, is_final & starts, "Episodes with a final row and no action, left out")
    findings.count(rows, is_final & ~starts, "Final rows, which tell where the step before led")
    finals = np.flatnonzero(is_final & is_last & ~starts)
    before, states = finals - 1, rows["state"]
    found = rows | {name: rows[name].copy() for name in ("reward", "next_state", *FLAGS) if name in rows}
    found.setdefault("next_state", np.full_like(states, np.nan if states.ndim == 2 else BLANK))
    unsaid = before[is_unknown(found["next_state"][before])]
    found["next_state"][unsaid] = states[unsaid + 1]
    for name in ("reward", *FLAGS):
        if name in rows:
            found[name][before] += rows[name][finals]
    if "legal" in rows:
        stated = found["next_legal"] = rows.get("next_legal", np.full_like(rows["legal"], BLANK)).copy()
        stated[before] = np.where(stated[before] == BLANK, rows["legal"][finals], stated[before])
    if "time" in rows:
        found["until"] = np.full(len(starts), np.nan)
        found["until"][before] = rows["time"][finals]
    is_kept = ~(is_final & is_last)
    return select(found, is_kept), starts[is_kept]

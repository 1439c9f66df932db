"""From rows to steps: how each episode ends, and what follows each row."""

import numpy as np

from learners.arrays import Array, Flags, Integers
from learners.step import UNDRAWN
from learners.steps import BLIND, TERMINATED, TRUNCATED
from sim.sources.findings import Findings, Rows, select
from sim.sources.moments import unit_of
from sim.sources.options import SourceOptions
from sim.sources.ordering import changes, differs, is_unknown
from sim.sources.vocabulary import BLANK

OPEN = 8
"""The end of an export's episode that has neither flag: none if it is its trial's last, and otherwise truncated."""
_KEPT = ("file", "row", "state", "action", "reward", "probability", "discount", "undiscounted", "legal", "lane")
_OWN_EPISODES = "If these are different episodes, tell them apart, as in --column episode=file,episode or --by person."
_TIME_MENDS = "If it tells when each step was taken, add --column step=time."
_KEEP_ORDER = "If it is something else, such as a response time, add --column time=0 to keep the file's order."


class Linker:
    def __init__(self, options: SourceOptions, findings: Findings, is_export: bool) -> None:
        self._options, self._findings, self._is_export = options, findings, is_export
        self._has_asked = False

    def link(self, rows: Rows, starts: Flags) -> Rows:
        """Return the steps of whole episodes. Their labels still go by their codes."""
        steps = {name: rows[name] for name in _KEPT if name in rows}
        if "lane" in rows:
            steps |= self._as_numbered(rows)
            last = np.arange(len(starts))
        else:
            first = np.flatnonzero(starts).astype(np.uint32)
            last = np.append(first[1:], len(starts)).astype(np.intp) - 1
            lengths = last + 1 - first
            self._check(rows, starts, last)
            steps["step"] = np.arange(len(starts), dtype=np.uint32) - np.repeat(first, lengths)
            steps["end"] = np.zeros(len(starts), np.uint8)
            steps["end"][last] = self._ends(select(rows, last), lengths)
        steps |= self._durations(rows, steps["end"], last)
        return steps | self._successors(rows, steps["end"], last)

    def _as_numbered(self, rows: Rows) -> Rows:
        """Where several lanes share an export's stream, their episodes interleave, and that order is kept."""
        numbers = np.column_stack([rows["key"], rows["order"]])
        wrong = ((numbers < 0) | (numbers >= 2**32) | (numbers % 1 != 0)).any(axis=1)
        self._findings.refuse(rows, wrong, "episode and step must be whole numbers from 0. Export the steps again.")
        flags = [rows.get(role, 0) * bit for role, bit in (("terminated", TERMINATED), ("truncated", TRUNCATED))]
        ends = np.zeros(len(wrong), np.uint8) + np.uint8(flags[0] + flags[1])
        return {"episode": rows["key"].astype(np.uint32), "step": rows["order"].astype(np.uint32), "end": ends}

    def _check(self, rows: Rows, starts: Flags, last: Integers) -> None:
        refuse, goes_on = self._findings.refuse, np.append(~starts[1:], False)
        if "order" in rows:
            refuse(rows, ~changes(rows["order"]) & ~starts, f"its episode has this step already. {_OWN_EPISODES}")
        elif len(self._findings.files) > 1:
            problem = "its episode began in another file, and there is no step column to show that it goes on here."
            refuse(rows, changes(rows["file"]) & ~starts, f"{problem} {_OWN_EPISODES}")
        if "order" not in rows and (times := rows.get("time", rows.get("clock"))) is not None:
            mend = _TIME_MENDS if "key" in rows else "Sort the rows by time, or add --column episode=NAME."
            problem = f"time is earlier than in the row before, in the same episode. {mend} {_KEEP_ORDER}"
            refuse(rows, np.append(False, times[1:] < times[:-1]) & ~starts, problem)
            if "time" in rows and times.any():
                what = "Rows with the same time as the one before, which keep the file's order"
                self._findings.count(rows, ~changes(times) & ~starts, what)
        for role in ("terminated", "truncated"):
            if role in rows:
                mend = f"If the rows are out of order, add --column step=NAME. {_OWN_EPISODES}"
                refuse(rows, rows[role] & goes_on, f"{role} is true, but the episode has later rows. {mend}")

    def _ends(self, last: Rows, lengths: Integers) -> Array:
        """Return how each episode ends, given its last row."""
        limit, nowhere = self._options.max_steps, np.zeros(len(lengths), np.bool_)
        terminated, truncated = last.get("terminated", nowhere), last.get("truncated", nowhere)
        if limit is not None:
            self._findings.refuse(last, lengths > limit, f"its episode is longer than --max-steps {limit}. Raise that.")
            if "truncated" not in last and self._options.ends != "every-row":
                # One flag for both kinds of end is also true at the time limit.
                terminated, truncated = terminated & (lengths < limit), lengths >= limit
        unsaid = ~(terminated | truncated)
        ends = terminated * TERMINATED + truncated * TRUNCATED
        return np.where(unsaid, self._unsaid_end(last, unsaid), ends) if unsaid.any() else ends

    def _unsaid_end(self, last: Rows, unsaid: Flags) -> int:
        ends = self._options.ends
        if "terminated" in last:
            if not self._is_export:
                self._findings.count(last, unsaid, "Episodes that end without terminating, and so are truncated")
            if ends == "terminated":
                self._findings.note("--ends is ignored, since a column says terminated. Use one or the other.")
            return OPEN if self._is_export else TRUNCATED
        if ends is not None:
            return TRUNCATED if ends == "truncated" else TERMINATED
        if "truncated" in last or self._options.max_steps is not None:
            self._findings.count(last, unsaid, "Episodes that were not cut off, and so are terminated")
            return TERMINATED
        if not self._has_asked:
            self._has_asked = True
            self._findings.faults.add(
                f"{self._findings.files[0]} does not say how its episodes end. Add --ends terminated if nothing more "
                "could follow, --ends truncated if the log just stops, or --column terminated=EXPRESSION."
            )
        return TRUNCATED

    def _durations(self, rows: Rows, ends: Array, last: Integers) -> Rows:
        if self._options.time_unit is None or "duration" in rows:
            names = ("duration", "time") if self._is_export else ("duration",)
            return {name: rows[name] for name in names if name in rows}
        following = np.roll(rows["time"], -1)
        following[last] = rows["until"][last] if "until" in rows else np.nan
        durations = (following - rows["time"]) / unit_of(self._options.time_unit)[0]
        untimed = last[np.isnan(durations[last])]
        durations[untimed] = 1.0
        problem = "the following step's time is earlier than this one's. Correct the times."
        self._findings.refuse(rows, durations < 0, problem)
        # Nothing says how long a last step took, so what follows it cannot be discounted.
        ends[untimed[ends[untimed] == TRUNCATED]] |= BLIND
        return {"duration": np.abs(durations)}

    def _successors(self, rows: Rows, ends: Array, last: Integers) -> Rows:
        """Fill in what the file leaves out from the following row."""
        states, following = rows["state"], _following(rows["state"], last, None)
        is_unsaid = np.ones(len(states), np.bool_)
        if "next_state" in rows:
            given, is_unsaid = rows["next_state"], is_unknown(rows["next_state"])
            breaks = differs(given, following) & ~is_unsaid
            breaks[last] = False
            self._findings.count(rows, breaks, "Rows whose next state is not the state of their episode's next row")
            following = np.where(is_unsaid.reshape(-1, *[1] * (given.ndim - 1)), following, given)
        blind = last[(is_unsaid[last] & (ends[last] & TERMINATED == 0)) | (ends[last] & BLIND != 0)]
        ends[blind], following[blind] = TRUNCATED | BLIND, states[blind]
        what = "Truncated last rows with no next state or no duration, which count in returns but do not bootstrap"
        self._findings.count(rows, ends & BLIND != 0, what)
        steps = {"next_state": following, "next_action": self._next_actions(rows, ends, last)}
        if "legal" in rows:
            inferred = _following(rows["legal"], last, BLANK)
            stated = rows.get("next_legal", inferred)
            steps["next_legal"] = np.where(stated == BLANK, inferred, stated)
        return steps

    def _next_actions(self, rows: Rows, ends: Array, last: Integers) -> Array:
        if self._is_export:
            return rows["next_action"]
        actions = _following(rows["action"], last, UNDRAWN)
        if "next_action" in rows:
            cut_off = last[ends[last] == TRUNCATED]
            actions[cut_off] = rows["next_action"][cut_off]
        return actions


def _following(column: Array, last: Integers, at_end: int | None) -> Array:
    """Return each row's successor's value. An episode's last row has `at_end`, or else its own."""
    following = np.roll(column, -1, axis=0)
    following[last] = column[last] if at_end is None else at_end
    return following

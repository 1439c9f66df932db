"""Whether a stream's steps make sense on their own: episodes join up, and discounts are those of its γ."""

from collections.abc import Iterator

import numpy as np
from attrs import frozen

from learners.arrays import Flags
from learners.space import Space
from learners.steps import BLIND, Steps, discounts
from sim.auditing.rows import first_flagged, part, unequal
from sim.journal.log import Columns

_JOINED = ("episode", "step", "time", "duration", "state", "action", "next_state", "next_action", "end")
PROBLEMS = {
    "step": "its number does not follow the step before",
    "episode": "its episode's number does not follow the step before",
    "state": "its state is not where the step before led",
    "action": "its action is not the one that the step before had drawn, or is not legal",
    "legal": "its legal actions are not those that the step before gave",
    "time": "it does not start when the step before ended",
    "discount": "its discount is not γ to the power of its duration",
    "blind": "it does not say where it led",
    "truncated": "its episode runs past max_steps",
}


@frozen(kw_only=True)
class Demands:
    """What a stream must keep to, which depends on where it came from."""

    gamma: float
    tolerance: float
    is_live: bool
    """A replay's rows are as its source had them, breaks and all."""
    is_stepped: bool
    """A SimPy model keeps its own clock, and may leave an episode unfinished."""
    max_steps: int | None


class Joins:
    def __init__(self, space: Space, demands: Demands) -> None:
        self._space, self._demands = space, demands
        self._last: dict[int, Columns] = {}

    def first_fault(self, steps: Steps) -> tuple[int, str] | None:
        """Return the first row of a block that is wrong, and the key of its problem. Give the blocks in order."""
        columns = {name: column for name, column in steps.columns().items() if name in _JOINED or "legal" in name}
        found = [first_flagged(self._alone(steps))]
        if len(self._space.lanes) < 2:
            found += self._in_lane(0, columns)
        else:
            order = np.argsort(steps.lane, kind="stable")
            for rows in np.split(order, np.flatnonzero(np.diff(steps.lane[order])) + 1):
                faults = self._in_lane(int(steps.lane[rows[0]]), part(columns, rows))
                found += [(int(rows[row]), problem) for row, problem in faults]
        return min(filter(None, found), default=None)

    def _alone(self, steps: Steps) -> dict[str, Flags]:
        demands, sets = self._demands, self._space.legal_sets
        flags = {"discount": unequal(steps.discount, discounts(demands.gamma, steps.duration), demands.tolerance)}
        if demands.is_live:
            flags["blind"] = steps.end >= BLIND
        if demands.is_live and sets is not None:
            flags["action"] = ~sets[steps.legal, steps.action]
        if demands.max_steps is not None:
            flags["truncated"] = (steps.step >= demands.max_steps - 1) & (steps.end == 0)
        return flags

    def _in_lane(self, lane: int, columns: Columns) -> Iterator[tuple[int, str]]:
        first = part(columns, slice(1))
        opening = self._pairs(self._last[lane], first) if lane in self._last else self._opening(first)
        if found := first_flagged(opening):
            yield found
        if found := first_flagged(self._pairs(part(columns, slice(-1)), part(columns, slice(1, None)))):
            yield found[0] + 1, found[1]
        self._last[lane] = {name: column[-1:].copy() for name, column in columns.items()}

    def _opening(self, first: Columns) -> dict[str, Flags]:
        return {
            name: first[name] != 0 for name in (("step", "episode", "time") if self._demands.is_stepped else ("step",))
        }

    def _pairs(self, old: Columns, new: Columns) -> dict[str, Flags]:
        goes_on, has_ended = new["step"] != 0, old["end"] != 0
        flags = {
            "step": goes_on & (has_ended | (new["step"] != old["step"] + 1)),
            "episode": (new["episode"] < old["episode"]) | (goes_on != (new["episode"] == old["episode"])),
        }
        if self._demands.is_live:
            flags["state"] = goes_on & unequal(new["state"], old["next_state"])
            flags["action"] = goes_on & (old["next_action"] >= 0) & (new["action"].view(np.int32) != old["next_action"])
            flags["time"] = new["time"] < old["time"]
        if self._demands.is_live and "legal" in new:
            flags["legal"] = goes_on & (new["legal"] != old["next_legal"])
        if self._demands.is_stepped:
            flags["step"] |= goes_on == has_ended
            flags["episode"] |= new["episode"] > old["episode"] + 1
            flags["time"] = new["time"] != old["time"] + old["duration"]
        return flags

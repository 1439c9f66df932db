"""A learner as the engine keeps it: built from its keys, reused between trials, and given more room as it needs."""

import copy
from collections.abc import Callable, Iterator

import numpy as np

from learners.arrays import Array
from learners.errors import BadKey, under
from learners.keys import Keys
from learners.kinds import LEARNERS, build
from learners.learner import Learner
from learners.ledger import KeptLedger, Ledger
from learners.machine import arrays_of, binder, compiled, grow, is_compiled, parts_of
from learners.machine.lowering import DISTRUSTED
from learners.memory import Memory
from learners.policies import Policy
from learners.schedules import Schedule
from learners.setup import Setup
from learners.space import Space
from learners.steps import Steps
from learners.values import Values
from learners.watching import Patient, watch
from sim.engine.shortcuts import add_shortcuts
from sim.engine.stand_ins import for_learner
from sim.scenario.library import Library

BLOCK = 16_384
"""Steps in a stretch at most: few enough that their columns are still in the cache when they are hashed."""
FIRST_ROOM = 16_384
_BURST = 65_536
_REUSED_BYTES = 2**22
_ENGINE_KEYS = ("kind", "gamma", "watches", "controls")


@compiled
class Idle(Learner):
    """Stands for the learner where a fixed policy acts."""

    def __init__(self, values: Values) -> None:
        self.values = values


def no_values(space: Space) -> Values:
    return Values(space, False, Schedule(0), Ledger())


def behaviour_policy(name: str, keys: Keys, space: Space, library: Library) -> Policy:
    own = {key: value for key, value in keys.items() if key != "controls"}
    return Setup(space=space, gamma=1.0, library=library).policy(f"behaviours.{name}", own, no_values(space))


class Pupil:
    """Its arrays may be replaced by `reset` and `reserve`. `version` then changes, and kernels must be bound anew."""

    def __init__(
        self, name: str, keys: Keys, space: Space, gamma: float, library: Library, *, acts: bool, keeps_updates: bool
    ) -> None:
        self.name, self.keys, self.gamma, self.library = name, keys, gamma, library
        self.acts, self.keeps_updates = acts, keeps_updates
        self.space, self.longest, self.seed, self.version = space, FIRST_ROOM, 0, 0
        self.checked = False
        self._initial: list[tuple[Array, Array]] | None = None
        self._start()

    def _build(self) -> tuple[Setup, Learner, Policy | None]:
        burst = _BURST + 2 * self.longest
        setup = Setup(
            space=self.space,
            gamma=self.gamma,
            library=self.library,
            keys={key: value for key, value in self.keys.items() if key not in _ENGINE_KEYS},
            acts=self.acts,
            longest=self.longest,
            ledger=KeptLedger(self.space, BLOCK, burst) if self.keeps_updates else Ledger(),
            seed=self.seed,
            max_cells=self.library.max_cells,
        )
        with under(f"learners.{self.name}"):
            learner, policy = build(self.library.find("learners", self.keys.get("kind"), LEARNERS), setup)
        if self.keeps_updates and learner.burst > burst:
            grow(setup.ledger, KeptLedger(self.space, BLOCK, learner.burst))
        return setup, learner, policy

    def _start(self) -> None:
        self.setup, self.learner, self.policy = self._build()
        self.ledger = self.setup.ledger
        self.is_compiled = is_compiled(self.learner) and (self.policy is None or is_compiled(self.policy))
        self._lanes: dict[int, Learner] = {0: self.learner}
        self._observers: dict[int, Learner] = {}
        self._changed()
        arrays = [array for part in self._parts().values() for array in arrays_of(part, (Ledger, Memory)).values()]
        if self.is_compiled and not self.setup.is_seeded and sum(array.nbytes for array in arrays) < _REUSED_BYTES:
            self._initial = [(array, array.copy()) for array in arrays]

    def _changed(self) -> None:
        self.version += 1
        if not self.is_compiled:
            add_shortcuts(self.learner.values, self.space)
        self._initial = None
        self._binders: dict[int, Callable[[Steps], Callable[[int, int], int]]] = {}
        self._watching: dict[int, tuple[Steps, Callable[[int, int], int]]] = {}

    def reset(self, seed: int, space: Space) -> None:
        """Make the learner as new. Trials are often tiny and many, so that is done in place where it can be."""
        self.seed = seed
        if self._initial is None or space is not self.space or len(self._lanes) > 1:
            self.space, self.longest = space, FIRST_ROOM
            self._start()
            return
        for array, initial in self._initial:
            array[...] = initial
        self.ledger.take()
        self.ledger.diverged = False

    def reserve(self, longest: int, space: Space | None = None, exactly: bool = False) -> None:
        """Make room for an episode of this length, and for a space that has more states or legal sets than before."""
        if longest <= self.longest and space in (None, self.space):
            return
        self.space = space or self.space
        self.longest = self.longest if longest <= self.longest else max(longest, 0 if exactly else 2 * self.longest)
        for learner in {id(learner): learner for learner in self._lanes.values()}.values():
            _, larger, policy = self._build()
            grow(learner, larger)
        if self.policy is not None:
            grow(self.policy, policy)
        self._changed()

    def distrust(self) -> None:
        """Have kernels test every index, as they must once arrays have come from a file."""
        self.checked = True
        vars(self.learner)[DISTRUSTED] = vars(self.learner.values)[DISTRUSTED] = True
        self._changed()

    def lane(self, lane: int) -> Learner:
        """Return the learner as one decision maker has it: the same values, but traces and memory of its own."""
        if lane not in self._lanes:
            hooks = ("on_episode_start", "on_episode_end")
            remembers = any(getattr(type(self.learner), hook) is not getattr(Learner, hook) for hook in hooks)
            shared = {id(part): part for part in (*parts_of(self.learner.values), self.setup, self.setup.space)}
            self._lanes[lane] = copy.deepcopy(self.learner, shared) if remembers else self.learner
        return self._lanes[lane]

    def observer(self, lane: int) -> Learner:
        """Return a lane's learner as it must be to watch a stream."""
        if lane not in self._observers:
            learner = for_learner(self.lane(lane), self.space)
            self._observers[lane] = Patient(learner, self.space) if learner.looks_ahead else learner
        return self._observers[lane]

    def watch(self, steps: Steps, start: int, stop: int) -> Iterator[int]:
        """Learn from rows of a block, up to any divergence. Yields the next row whenever the ledger should be taken."""
        for lane, row, end in lane_runs(steps, start, stop):
            if lane not in self._binders:
                self._binders[lane] = binder(watch, self.observer(lane), like=(0, 0), checked=self.checked)
            if self._watching.get(lane, (None,))[0] is not steps:
                self._watching[lane] = steps, self._binders[lane](steps)
            while row < end and not self.ledger.diverged:
                row = self._watching[lane][1](row, end)
                if row == stop or self.ledger.is_full() or self.ledger.diverged:
                    yield row

    def _parts(self) -> dict[str, object]:
        parts: dict[str, object] = {"learner": self.learner}
        if self.policy is not None:
            parts["policy"] = self.policy
        elif self.learner.looks_ahead:
            parts = {"": self.observer(0)}
        return parts

    def arrays(self) -> dict[str, Array]:
        """Return all that the learner has come to know, for a checkpoint of a stream that has no lanes."""
        found: dict[str, Array] = {}
        for prefix, part in self._parts().items():
            found |= {f"{prefix}.{path}".lstrip("."): array for path, array in arrays_of(part, (Ledger,)).items()}
        return found

    def require_same_gamma(self, gamma: float) -> None:
        if self.gamma != gamma and self.space.timed_rewards:
            raise BadKey(
                f"learners.{self.name}.gamma",
                f"rewards fall inside steps here, already discounted by γ = {gamma}. Use that γ, or let it act itself.",
            )


def lane_runs(steps: Steps, start: int, stop: int) -> Iterator[tuple[int, int, int]]:
    """Yield each lane, first row and end of the runs of rows that belong to one decision maker."""
    if not len(steps.lane):
        yield 0, start, stop
        return
    cuts = [start, *(start + 1 + np.flatnonzero(np.diff(steps.lane[start:stop]))).tolist(), stop]
    yield from zip(steps.lane[cuts[:-1]].tolist(), cuts, cuts[1:], strict=False)

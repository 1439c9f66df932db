"""One actor's stream of events, and all who subscribe to it."""

from collections.abc import Mapping, Sequence
from functools import lru_cache
from typing import Protocol

import numpy as np

from learners.arrays import Array
from learners.space import Space
from learners.steps import Steps, discounts
from sim.engine.pupil import Pupil
from sim.engine.relay import Relay
from sim.engine.returns import Returns
from sim.engine.transcript import Prefix, Transcript
from sim.journal.digest import stream_digest
from sim.journal.recorder import Recorder
from sim.journal.records import LearnerState, Status, StreamState
from sim.journal.spaces import encode_space

Measures = dict[str, float | None]
DIVERGED = "a value overflowed or turned NaN by step {steps:,}, and learning stopped there. Try a smaller alpha."
SILENT = "It logged no update. Values that it changed by hand cannot be explained: use self.values.move_toward()."


class Gauge(Protocol):
    """Measures learners without disturbing them."""

    def next_due(self, episodes: int) -> int:
        """Return the count of episodes at which the stream must next pause."""

    def between_episodes(self, stream: "Stream") -> None:
        """Add any rows that are due to the stream's `measures` table."""

    def at_end(self, stream: "Stream") -> dict[str, Measures]:
        """Return the final measures, by the name of the learner or behaviour."""


class Stream:
    """Made once for all the trials of an actor, each of which runs from `open` to `close`.

    The acting learner has already learned from a block when it is published. Everyone else gets it then, in the same
    way whether it was simulated or read from a log.
    """

    def __init__(self, actor: str, space: Space, gamma: float, pupil: Pupil | None, watchers: list[Pupil]) -> None:
        self.actor, self.space, self.gamma = actor, space, gamma
        self.pupil, self.watchers = pupil, watchers
        self.pupils = watchers if pupil is None else [pupil, *watchers]
        self.gauge: Gauge | None = None
        for watcher in watchers:
            watcher.require_same_gamma(gamma)

    def open(
        self, recorder: Recorder, place: tuple[int, int, int], observers: Sequence[object], prefix: Prefix | None
    ) -> None:
        self.recorder, (self.trial, self.point, self.seed) = recorder, place
        names = [self.actor, *(pupil.name for pupil in self.pupils)]
        self.transcript = Transcript(recorder, self.trial, self.seed, names, prefix)
        self.relay = Relay(observers, self.actor, self.seed) if observers else None
        self.steps, self.time, self.returns = 0, 0.0, Returns()
        self.label: str | None = None
        self.starts: list[tuple[int, int]] = []
        self.diverged_at: dict[str, int] = {}
        self._updates = dict.fromkeys(names, 0)
        self._closing: dict[str, int] = {}

    @property
    def has_diverged(self) -> bool:
        return self.pupil is not None and self.pupil.name in self.diverged_at

    def publish(self, steps: Steps | None, start: int, stop: int, episodes: Mapping[str, Array], time: float) -> None:
        """Hand rows of a block to every subscriber. `steps` is None where no one needs more than the episodes."""
        first, self.steps, self.time = self.steps - start, self.steps + stop - start, float(time)
        self.transcript.add(self.actor, "episodes", episodes, len(episodes["return"]))
        self.returns.add(episodes["return"])
        if steps is not None and self.recorder.keeps_steps:
            self.transcript.add(self.actor, "steps", steps.columns(start, stop), stop - start)
        if steps is not None and self.relay is not None:
            self.relay.steps(self.space, steps, start, stop, episodes["return"])
        if self.pupil is not None:
            self._take_updates(self.pupil, self.steps)
        for watcher in self.watchers if steps is not None and start < stop else ():
            seen, low, high = as_seen_by(watcher, self.gamma, steps, start, stop)  # type: ignore[arg-type]
            for row in watcher.watch(seen, low, high):
                self._take_updates(watcher, first + start + row - low)

    def _take_updates(self, pupil: Pupil, steps: int) -> None:
        if pupil.ledger.diverged:
            self.diverged_at.setdefault(pupil.name, steps)
        if (updates := pupil.ledger.take()) is None:
            return
        if self.recorder.keeps_steps:
            self.transcript.add(pupil.name, "updates", updates, len(updates["after"]))
        if self.relay is not None:
            self.relay.updates(self.space, pupil.name, self._updates[pupil.name], updates)
            self._updates[pupil.name] += len(updates["after"])

    def finish(self) -> dict[str, Measures]:
        """Let batch learners solve, and take the final measures."""
        for pupil in self.pupils:
            if pupil.name not in self.diverged_at:
                earlier = self.transcript.count(pupil.name, "updates")
                pupil.learner.finish()
                self._take_updates(pupil, self.steps)
                self._closing[pupil.name] = self.transcript.count(pupil.name, "updates") - earlier
        return {} if self.gauge is None else self.gauge.at_end(self)

    def close(self, failure: str, measures: dict[str, Measures]) -> StreamState:
        self.transcript.require_caught_up()
        for pupil in self.pupils:
            columns = value_columns(pupil, self.space)
            if np.count_nonzero(np.isfinite(columns["value"])) < len(columns["value"]):
                columns["value"] = np.where(np.isnan(columns["value"]), np.nan, columns["value"])
                self.diverged_at.setdefault(pupil.name, self.steps)
            self.transcript.add(pupil.name, "values", columns, len(columns["value"]))
        return self.state("failed" if failure else "done", failure, measures)

    def state(
        self, status: Status = "running", message: str = "", measures: Mapping[str, Measures] = {}
    ) -> StreamState:
        learners = {pupil.name: self._learner_state(pupil, status, measures) for pupil in self.pupils}
        if status == "done" and self.has_diverged:
            status, message = "diverged", learners[self.actor].message
        space = self.recorder.space(self.space)
        return StreamState(
            trial=self.trial,
            point=self.point,
            seed=self.seed,
            actor=self.actor,
            label=self.label,
            space=space,
            gamma=self.gamma,
            status=status,
            message=message,
            steps=self.steps,
            episodes=self.returns.count,
            time=self.time,
            mean_return=self.returns.mean(),
            recent_return=self.returns.recent_mean(),
            starts=self.starts,
            measures=measures.get(self.actor, {}) if self.pupil is None else {},
            learners=learners,
            digest=""
            if status == "running"
            else stream_digest(encode_space(self.space).digest, self.transcript.digests),
        )

    def _notes(self, pupil: Pupil) -> list[str]:
        is_plug_in = not type(pupil.learner).__module__.startswith("learners.")
        is_silent = self.recorder.keeps_steps and self.steps and not self.transcript.count(pupil.name, "updates")
        return [*([SILENT] if is_plug_in and is_silent else []), *pupil.learner.notes()]

    def _learner_state(self, pupil: Pupil, status: Status, measures: Mapping[str, Measures]) -> LearnerState:
        stopped_at = self.diverged_at.get(pupil.name)
        return LearnerState(
            per_action=bool(pupil.learner.values.per_action),
            on_policy=pupil.learner.on_policy,
            defaults=pupil.setup.defaults,
            status=status if stopped_at is None else "diverged",
            updates=self.transcript.count(pupil.name, "updates") if self.recorder.keeps_steps else None,
            closing=self._closing.get(pupil.name, 0),
            message="" if stopped_at is None else DIVERGED.format(steps=stopped_at),
            notes=self._notes(pupil) if status != "running" else [],
            measures=measures.get(pupil.name, {}),
        )


def as_seen_by(pupil: Pupil, gamma: float, steps: Steps, start: int, stop: int) -> tuple[Steps, int, int]:
    """Return rows of a block with the discounts of a learner's own γ, and where they now lie."""
    if pupil.gamma == gamma:
        return steps, start, stop
    columns = steps.columns(start, stop)
    return Steps(pupil.space, columns | {"discount": discounts(pupil.gamma, columns["duration"])}), 0, stop - start


def value_columns(pupil: Pupil, space: Space) -> dict[str, Array]:
    """Return the rows of the `values` table. A learner may have room for more states than the space came to have."""
    values, visits = pupil.learner.values.tabulate()
    if not space.dimension and len(values) > space.states:
        values, visits = values[: space.states], visits[: space.states]
    states, actions = _cells(values.shape)
    return {"state": states, "action": actions, "value": values.ravel(), "visits": visits.ravel()}


@lru_cache(maxsize=4)
def _cells(shape: tuple[int, int]) -> tuple[Array, Array]:
    states, actions = np.indices(shape, np.uint32)
    return states.ravel(), actions.ravel()

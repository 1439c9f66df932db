"""Trials whose steps come from a log. The process emits them as an environment's would."""

from collections.abc import Callable, Iterator, Sequence

import numpy as np
import simpy

from learners.arrays import Array
from learners.errors import BadKey
from learners.steps import Steps
from sim.engine.rig import Process, Rig, arrival
from sim.scenario.scenario import Scenario
from sim.scenario.settings import LOG
from sim.sources.recording import Block, Recording, Source

_KEPT_BETWEEN_PASSES = 1_000_000
_KEPT_STARTS = 10_000
_UNLOGGED_STRETCH = 2**20


class ReplayedRig(Rig):
    def __init__(self, scenario: Scenario, source: Source, keeps_steps: bool, observers: Sequence[object]) -> None:
        super().__init__(scenario, keeps_steps, observers)
        self._source, self._recording = source, source.recordings[0]
        self.streams = [self.stream(LOG, self._recording.space, source.gamma)]
        if not (self.keeps_updates or observers or self.settings.stretch):
            self.stretch = _UNLOGGED_STRETCH
        for pupil in self.streams[0].pupils:
            if pupil.setup.needs_probabilities and not source.has_probabilities:
                raise BadKey(
                    f"learners.{pupil.name}",
                    "this learner needs the probability of each logged action, and the source has none. "
                    "Add --behaviour estimate, --behaviour uniform or --column probability=COLUMN.",
                )

    def seed_of(self, index: int) -> int:
        return self._source.recordings[index].seed

    def prepare(self, index: int) -> None:
        stream = self.streams[0]
        self._recording = self._source.recordings[index]
        stream.space, stream.label = self._recording.space, self._recording.label
        for pupil in stream.pupils:
            pupil.reset(stream.seed, stream.space)

    def process(self, clock: simpy.Environment, settle: Callable[[], None]) -> Process:
        stream, position = self.streams[0], 0
        starts = np.zeros(stream.space.states, np.int64)
        for block in passes(self._recording, self.settings.passes):
            steps, episodes = block.steps, block.episodes
            if position < self._recording.steps:
                starts[: len(block.starts)] += block.starts
            # After a checkpoint, the rows before it are passed over.
            start, position = max(stream.steps - position, 0), position + len(steps)
            ended = int(np.count_nonzero(steps.end[:start]))
            for pupil in stream.pupils:
                pupil.reserve(block.longest)
            while start < len(steps):
                stop = min(start + self.reach(stream.steps), len(steps))
                if steps.time[stop - 1] >= clock.peek():
                    stop = start + int(np.argmax(steps.time[start:stop] >= clock.peek()))
                if start < stop:
                    ending = (
                        len(episodes["return"])
                        if stop == len(steps)
                        else ended + np.count_nonzero(steps.end[start:stop])
                    )
                    time = float(steps.time[stop - 1] + steps.duration[stop - 1])
                    stream.publish(
                        steps, start, stop, {key: rows[ended:ending] for key, rows in episodes.items()}, time
                    )
                    start, ended = stop, int(ending)
                    settle()
                yield arrival(clock, float(steps.time[start]) if start < len(steps) else stream.time)
        stream.starts = _commonest(starts)

    def arrays(self) -> dict[str, Array] | None:
        return None if self._recording.space.lanes else {}

    def progress(self) -> float:
        return self.streams[0].steps / max(1, self._recording.steps * self.settings.passes)


def _commonest(counts: Array) -> list[tuple[int, int]]:
    states = np.flatnonzero(counts)
    if len(states) > _KEPT_STARTS:
        states = states[np.argsort(-counts[states], kind="stable")[:_KEPT_STARTS]]
    return list(zip(states.tolist(), counts[states].tolist(), strict=True))


def passes(recording: Recording, count: int) -> Iterator[Block]:
    """Yield the recording again and again, as one long stream in which episodes and time run on."""
    kept = list(recording.blocks()) if count > 1 and recording.steps <= _KEPT_BETWEEN_PASSES else None
    episodes, time = 0, 0.0
    for number in range(count):
        first_episode, first_time = np.uint32(episodes), time
        for block in kept or recording.blocks():
            if number:
                columns = block.steps.columns()
                later: dict[str, Array] = {
                    "episode": columns["episode"] + first_episode,
                    "time": columns["time"] + first_time,
                }
                ended = {**block.episodes, "episode": block.episodes["episode"] + first_episode}
                block = Block(Steps(recording.space, columns | later), ended)
            yield block
            if count > 1:
                episodes = max(episodes, int(block.steps.episode.max()) + 1)
                time = max(time, float(block.steps.time[-1] + block.steps.duration[-1]))

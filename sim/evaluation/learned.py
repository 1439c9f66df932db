"""A run's learner as a policy: as it ended, or learned again from some of a log's episodes."""

from functools import partial
from typing import Self

import numpy as np
from attrs import evolve, frozen

from learners.arrays import Flags, Floats
from learners.episodes import episodes_in
from learners.errors import BadInput
from learners.keys import Keys
from learners.machine import bind
from learners.space import Space
from learners.steps import TRUNCATED, States, Steps, column_names, state_column
from learners.values import Values
from sim.engine.pupil import Pupil
from sim.evaluation.gathering import Gathered
from sim.evaluation.targets import spread
from sim.journal.records import StreamState
from sim.policies import learned_policy, policy_holder
from sim.runs.launch import execute
from sim.runs.run import Run
from sim.scenario.scenario import Scenario
from sim.sources.recording import Block, Recording, Source
from sim.tables.policy_file import ListedPolicy


@frozen
class Learned:
    run: Run
    stream: StreamState
    name: str

    @classmethod
    def of(cls, run: Run, learner: str | None = None, seed: int | None = None) -> Self:
        people = {stream.seed: stream.label for stream in run.streams if stream.label is not None}
        if len(people) > 1 and seed not in people:
            choices = ", ".join(f"--seed {number} for {label}" for number, label in list(people.items())[:3])
            raise BadInput(
                f"this run has a policy for each of {len(people):,} participants. Choose one ({choices}"
                f"{', ...' * (len(people) > 3)}), or replay without --by to learn one policy from them all."
            )
        stream, name = policy_holder(run, learner, seed)
        if not stream.learners[name].per_action:
            raise BadInput(f'"{name}" learned state values, which recommend no action. Use one such as fitted-q.')
        return cls(run, stream, name)

    @property
    def title(self) -> str:
        whose = "" if self.stream.label is None else f" (participant {self.stream.label})"
        if not whose and len({stream.seed for stream in self.run.streams}) > 1:
            whose = f" (seed {self.stream.seed})"
        return f"{self.name}{whose} of {self.run.out or 'a run'}"

    @property
    def keys(self) -> Keys:
        return self.run.scenario.at(self.stream.point).settings.learners[self.name]

    @property
    def gamma(self) -> float:
        return float(self.keys.get("gamma", self.stream.gamma))

    @property
    def reading(self) -> Keys:
        """The run's source options; none where it was live."""
        return self.run.scenario.settings.source or {}

    @property
    def acted(self) -> bool:
        return self.stream.actor == self.name and not self.reading

    def chances(self, log: Gathered) -> Floats:
        """Return the greedy policy by situation, with NaN where the learner has nothing to recommend."""
        space = self.run.space(self.stream)
        if space.dimension != log.space.dimension:
            mend = "Give evaluate the --column and --vector options that the run had."
            raise BadInput(f'"{self.name}" learned from another kind of state than this log has. {mend}')
        if space.dimension:
            return spread(ListedPolicy(self.name, (), space.actions, self._greedy_at(log, space)), log, by_row=True)
        return spread(learned_policy(self.run, self.name, self.stream.seed), log)

    def _greedy_at(self, log: Gathered, space: Space) -> Floats:
        library = self.run.scenario.library
        pupil = Pupil(self.name, self.keys, space, self.gamma, library, acts=self.acted, keeps_updates=False)
        pupil.reset(self.stream.seed, space)
        pupil.learner.values.restore(self.run.final(self.stream, self.name))
        values = np.empty((len(log.columns["state"]), len(space.actions)))
        bind(_fill, pupil.learner.values, state_column(log.columns["state"]), like=(values,))(values)
        if space.actions == log.space.actions:
            values[~log.legal()] = -np.inf
        is_best = values == values.max(axis=1, keepdims=True)
        return is_best / np.maximum(1, is_best.sum(axis=1, keepdims=True))

    def again(self, log: Gathered, is_taught: Flags, gamma: float) -> "Learned":
        """Replay some episodes into a new learner with this one's settings."""
        taught = log.take(is_taught)
        dropped = ("watches", "controls", *(("policy", "epsilon") if self.acted else ()))
        keys = {key: value for key, value in self.keys.items() if key not in dropped}
        source = Source(recordings=(_recording(taught, self._space_of(taught)),), gamma=gamma, has_probabilities=True)
        library = evolve(self.run.scenario.library, objects=dict(self.run.scenario.library.objects))
        scenario = Scenario(
            source={"path": source},
            learners={self.name: keys | {"gamma": self.gamma}},
            passes=self.run.scenario.settings.passes,
            library=library,
            name="replay",
        )
        run = execute(scenario, None, jobs=1)
        for problem in run.problems:
            raise BadInput(f"cross-fitting failed: {problem} Replay with --holdout 0.3, and evaluate that run.")
        return Learned.of(run)

    def _space_of(self, taught: Gathered) -> Space:
        """The new learner knows only what its own episodes tried."""
        space, own = evolve(taught.space, files=()), self.run.space(self.stream)
        if space.dimension:
            return evolve(space, low=own.low, high=own.high)
        if not self.reading or self.reading.get("legal") == "all" or space.legal_sets is not None:
            return space
        seen = np.zeros((space.states, len(space.actions)), bool)
        seen[taught.columns["state"], taught.columns["action"]] = True
        return evolve(space, supported=seen)


def _fill(values: Values, states: States, table: Floats) -> None:
    for row in range(len(table)):
        table[row] = values.row(states.get(row))


def _recording(log: Gathered, space: Space) -> Recording:
    columns = {name: log.columns[name] for name in column_names(space)}
    # A run may stop in the middle of its last episode.
    last = log.starts + log.lengths - 1
    columns["end"] = columns["end"].copy()
    columns["end"][last[columns["end"][last] == 0]] = TRUNCATED
    columns["episode"] = np.repeat(np.arange(len(log.lengths)), log.lengths)
    columns["time"] = np.concatenate([[0.0], np.cumsum(columns["duration"][:-1])])
    steps = Steps(space, columns)
    block = Block(steps, episodes_in(steps, np.zeros(1)))
    return Recording(seed=0, space=space, steps=len(steps), blocks=partial(iter, (block,)))

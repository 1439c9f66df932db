"""The contract of a learner, as tests for pytest. Subclass `LearnerContract` and set `kind`."""

from pathlib import Path
from typing import Any, ClassVar

import numpy as np

import sim
from learners.arrays import Floats
from learners.space import Space
from learners.step import UNDRAWN, Step
from learners.values import Table
from sim.engine.pupil import Pupil

_NOT_LEGAL = np.array([0.0, -np.inf])


class LearnerContract:
    kind: ClassVar[Any]
    """The learner's class, or its name as a scenario would give it."""
    keys: ClassVar[dict[str, Any]] = {}
    """Any keys that it needs."""

    def scenario(self, **changes: Any) -> sim.Scenario:
        learners = {"tested": {"kind": type(self).kind, **self.keys}}
        keys = {"environment": "gridworld", "gamma": 0.9, "episodes": 12, "max_steps": 15, "learners": learners}
        return sim.Scenario(keys | changes)

    def test_a_seed_gives_the_same_run_again(self) -> None:
        first, second = (sim.run(self.scenario(), log="parquet").digest for _ in range(2))
        assert first == second, "two runs differ: draw chance from setup.random() or setup.generator() alone"

    def test_nothing_carries_over_from_one_trial_to_the_next(self) -> None:
        after_another, alone = sim.run(self.scenario(seeds=2), jobs=1).array(seed=1), sim.run(self.scenario(seed=1))
        assert np.array_equal(after_another, alone.array()), "a trial depends on the last: keep all state on self"

    def test_its_log_passes_an_audit(self, tmp_path: Path) -> None:
        run = sim.run(self.scenario(), tmp_path / "run")
        assert len(run.updates), "no update was logged: change values through self.values.move_toward()"
        found = sim.audit(tmp_path / "run", trust_code=True, objects=run.scenario.library.objects.values())
        assert found.verdict == "verified", f"its updates do not follow from the steps alone: {found.first_fault}"

    def test_a_replay_teaches_it_the_same(self) -> None:
        live = sim.run(self.scenario(), log="parquet")
        keys = {key: value for key, value in self.keys.items() if key not in ("policy", "epsilon")}
        replayed = sim.replay(live, {"kind": type(self).kind, **keys})
        assert np.array_equal(live.array(), replayed.array()), "it learns otherwise from a log of the same steps"

    def test_every_change_to_a_value_is_logged(self) -> None:
        pupil = self._pupil()
        for hook, *arguments in self._episode(terminated=True) * 3:
            before = pupil.learner.values.tabulate()[0].copy()
            getattr(pupil.learner, hook)(*arguments)
            entries, after = pupil.ledger.take(), pupil.learner.values.tabulate()[0]
            assert entries is not None
            if not len(entries["after"]):
                assert np.array_equal(before, after), f"{hook} changed values and logged nothing: use move_toward()"
                continue
            state, action = entries["state"][-1], entries["action"][-1] if after.shape[1] > 1 else 0
            if len(entries["after"]) == 1 and isinstance(pupil.learner.values, Table):
                assert after[state, action] == entries["after"][-1], f"{hook} changed a value after logging it"

    def test_termination_never_bootstraps(self) -> None:
        low, high = (self._learned(worth, worth, terminated=True) for worth in (0.0, 100.0))
        assert np.array_equal(low, high), "a terminal state's value leaked into a target: use learners.bootstrap()"

    def test_a_time_limit_still_bootstraps(self) -> None:
        low, high = (self._learned(worth, worth, terminated=False) for worth in (0.0, 100.0))
        if self._pupil().learner.bootstraps:
            assert not np.array_equal(low, high), "truncation was taken for termination: use learners.bootstrap()"

    def test_an_illegal_action_has_no_part_in_a_target(self) -> None:
        low, high = (self._learned(1.0, worth, terminated=False) for worth in (0.0, 100.0))
        assert np.array_equal(low, high), "an illegal action's value was used: see values.best_next() and allows()"

    def _pupil(self) -> Pupil:
        scenario = self.scenario()
        space = Space(actions=("a", "b"), states=3, legal_sets=np.array([[True, True], [True, False]]))
        keys = scenario.settings.learners["tested"]
        return Pupil("tested", keys, space, 0.9, scenario.library, acts=True, keeps_updates=True)

    @staticmethod
    def _episode(terminated: bool) -> list[tuple[Any, ...]]:
        """Two steps, through states 0 and 1 to state 2, where only the first action is legal."""
        both, ending = np.zeros(2), (UNDRAWN if terminated else 0, terminated, not terminated)
        return [
            ("on_episode_start",),
            ("on_step", Step(0, 0, 0.0, 1.0, 0, 0, 1.0, 0.9, 1, 0, False, False, 0.5, both, both)),
            ("on_step", Step(0, 1, 1.0, 1.0, 1, 0, 2.0, 0.9, 2, *ending, 0.5, both, _NOT_LEGAL)),
            ("on_episode_end",),
        ]

    def _learned(self, legal_worth: float, illegal_worth: float, terminated: bool) -> Floats:
        """Return what one episode teaches about its first two states, given the values of its last."""
        learner = self._pupil().learner
        table = learner.values.tabulate()[0].copy()
        table[2] = (legal_worth, illegal_worth)[: table.shape[1]]
        learner.values.restore(table)
        for hook, *arguments in self._episode(terminated):
            getattr(learner, hook)(*arguments)
        return learner.values.tabulate()[0][:2]

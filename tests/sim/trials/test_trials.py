import math

import numpy as np
import polars as pl
import pytest

import sim
from learners import Learner
from learners.errors import BadInput, Failure
from learners.events import EpisodeEnd, EpisodeStart, StepEvent
from learners.model import Model
from sim.runs.launch import TrialWarning
from tests.sim.studies import SARSA, Q, Recorder, cliff

LOOP = Model.from_dense(np.ones((1, 1, 1)), np.ones((1, 1)), start=0)


def test_an_observer_hears_each_episode_start_step_and_end_in_order():
    heard = Recorder()
    run = sim.run(cliff(episodes=3), observers=[heard], log="parquet")
    lengths = run.episodes["steps"]
    assert [type(event) for event in heard.events] == [
        kind for length in lengths for kind in (EpisodeStart, *[StepEvent] * length, EpisodeEnd)
    ]
    rewards = [sum(e.reward for e in heard.events if isinstance(e, StepEvent) and e.episode == n) for n in range(3)]
    assert [event.total_reward for event in heard.events if isinstance(event, EpisodeEnd)] == rewards
    assert run.episodes["return"].to_list() == rewards


def test_an_observer_cannot_tell_a_replay_from_the_run():
    live, replayed = Recorder(), Recorder()
    sim.replay(sim.run(cliff(episodes=3), observers=[live], log="parquet"), observers=[replayed])
    assert repr(live.events).replace("actor='q'", "actor='log'") == repr(replayed.events)


def test_an_observers_exception_reaches_the_caller():
    class Fussy:
        def on_step(self, event):
            raise KeyError("mine")

    with pytest.raises(KeyError, match="mine"):
        sim.run(cliff(), observers=[Fussy()])


@pytest.mark.parametrize(("budget", "steps"), [({"steps": 33}, 33), ({"until": 20.5}, 21), ({"episodes": 2}, 20_000)])
def test_each_budget_stops_a_task_that_never_ends(budget, steps):
    assert sim.run(cliff(environment=LOOP, gamma=0.5, **budget)).step_count == steps


def test_an_episode_longer_than_a_block_is_learned_whole():
    run = sim.run(
        cliff(environment=LOOP, episodes=1, max_steps=90_000, learners={"mc": {"kind": "mc", "visits": "every"}}),
        log="parquet",
    )
    assert run.updates["target"].to_list() == list(range(90_000, 0, -1))


@pytest.mark.parametrize("stretch", [None, 1])
def test_overflow_stops_that_trial_at_its_step_and_leaves_a_readable_log(stretch, tmp_path):
    # With α = 3 and γ = 0, Q ← 3 − 2Q, so Q = 1 − (−2)ⁿ, which passes 2¹⁰²⁴ in step 1,024.
    scenario = cliff(environment=LOOP, gamma=0, steps=2000, stretch=stretch, sweep={"learners.q.alpha": [3, 0.5]})
    with pytest.warns(TrialWarning, match="overflowed or turned NaN by step 1,024"):
        sim.run(scenario, tmp_path / "run")
    run = sim.open_run(tmp_path / "run")
    assert [(stream.status, stream.steps) for stream in run.streams] == [("diverged", 1024), ("done", 2000)]
    assert math.isinf(run.table("updates", point=0)["after"][-1])
    assert [(result.diverged, len(result.streams)) for result in run.results] == [(1, 0), (0, 1)]


def test_a_watcher_that_diverges_does_not_stop_the_actor():
    with pytest.warns(TrialWarning, match="wild"):
        run = sim.run(
            cliff(environment=LOOP, gamma=0, steps=2000, learners={"q": Q, "wild": Q | {"alpha": 3, "watches": "q"}})
        )
    assert run.step_count == 2000
    assert run.array("q")[0, 0] == 1


class Brittle(Learner):
    def __init__(self, setup, breaks_at: int = 3):
        super().__init__(setup)
        self.breaks_at = breaks_at

    def on_step(self, step):
        self.values.move_toward(step, 1 // (self.breaks_at - step.number))


def test_a_trial_that_fails_is_reported_and_the_rest_go_on():
    scenario = cliff(steps=5, learners={"b": {"kind": Brittle}}, sweep={"learners.b.breaks_at": [3, 9]})
    with pytest.warns(TrialWarning, match=r"(?s)test_trials.py.*ZeroDivisionError"):
        run = sim.run(scenario, log="parquet")
    assert [stream.status for stream in run.streams] == ["failed", "done"]
    assert len(run.table("updates", point=0)) == 3
    with pytest.raises(Failure, match="ZeroDivisionError"):
        sim.run(scenario.at(0))


def test_a_policy_file_that_lacks_a_reached_state_is_an_error(tmp_path):
    (tmp_path / "up.csv").write_text("state,action,probability\n36,0,1\n")
    with pytest.raises(BadInput, match='lacks the state "24"'):
        sim.run(cliff(learners={}, behaviours={"up": {"kind": str(tmp_path / "up.csv")}}))


def test_measures_follow_each_episode_and_leave_learning_as_it_is():
    walk = {"environment": "random-walk", "learners": {"td": {"kind": "td", "initial": 0.5}}, "episodes": 5}
    run = sim.run(cliff(**walk, measure=True))
    assert np.array_equal(run.array(), sim.run(cliff(**walk)).array())
    assert run.measures["episode"].to_list() == [0, 1, 2, 3, 4]
    values = run.values.filter(
        pl.col("state").is_in(list("ABCDE"))
        if run.values["state"].dtype == pl.String
        else pl.col("state").is_between(1, 5)
    )
    error = math.sqrt(np.mean((values["value"].to_numpy() - np.arange(1, 6) / 6) ** 2))
    assert run.measures["error"][-1] == pytest.approx(error, abs=1e-6)
    assert run.results[0].error.value == pytest.approx(error, abs=1e-6)


def test_greedy_evaluation_is_kept_apart_from_training():
    run = sim.run(cliff(episodes=500, max_steps=200, evaluation={"episodes": 3, "every": 250}))
    assert run.results[0].measures["evaluation_return"].value == -13
    assert run.measures["greedy_return"].to_list()[1:] == [-13]
    assert run.episodes.equals(sim.run(cliff(episodes=500, max_steps=200)).episodes)


def test_differences_are_paired_by_seed():
    run = sim.run(cliff(seeds=3, learners={"q": Q, "sarsa": SARSA, "twin": Q}))
    by_pair = {(each.name, each.baseline): each.mean for each in run.differences}
    returns = (
        run.episodes.group_by("actor", "seed", maintain_order=True).agg(pl.col("return").mean())["return"].to_numpy()
    )
    gaps = returns[3:6] - returns[:3]
    assert by_pair["sarsa", "q"].value == pytest.approx(gaps.mean())
    assert by_pair["sarsa", "q"].half_width == pytest.approx(4.302653 * gaps.std(ddof=1) / math.sqrt(3))
    assert (by_pair["twin", "q"].value, by_pair["twin", "q"].half_width) == (0, 0)

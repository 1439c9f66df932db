"""Updates small enough to work out by hand."""

import numpy as np
import pytest
from attrs import evolve
from numpy.testing import assert_allclose

from learners.chance import Random
from learners.episodes import Episodes
from learners.errors import BadInput, Failure
from learners.model import Model
from learners.space import Space, numbered
from learners.step import Situation
from sim.engine.agent import Agent, Tape, run_stretch
from sim.environments.sampled import Sampled
from tests.learners.catalogue import EXAMPLES
from tests.learners.streams import PLAIN, SPACE, Move, Shelf, chain, feed, learn, make, table, updates

ALWAYS_FIRST = Shelf(first=[[1, 0]] * 5)


def first_column(keys, episodes, gamma=1.0, start=None):
    return table(learn(keys, episodes, PLAIN, gamma, start, ALWAYS_FIRST))[:, 0]


@pytest.mark.parametrize("horizon", [{}, {"lambda": 0.5}, {"lambda": 0.5, "view": "forward"}])
@pytest.mark.parametrize("kind", ["q-learning", "sarsa", "expected-sarsa", "td", "tree-backup", "retrace"])
@pytest.mark.parametrize(("terminated", "truncated", "value"), [(True, False, 1), (False, True, 5.5), (True, True, 1)])
def test_time_limit_bootstraps_and_termination_does_not(kind, horizon, terminated, truncated, value):
    episodes = [[Move(0, 0, 1, 1, terminated, truncated)]]
    assert first_column({"kind": kind, "alpha": 1, "initial": 5} | horizon, episodes, 0.9)[0] == pytest.approx(value)


@pytest.mark.parametrize(("kind", "second_action"), [("q-learning", 1), ("sarsa", 0)])
def test_sarsa_draws_its_next_action_before_it_updates(kind, second_action):
    loop = Sampled(Model.from_rows([("here", action, "here", 1, -1, False) for action in "ab"], start="here"))
    learner, setup = make({"kind": kind, "alpha": 1, "epsilon": 0}, loop.space, gamma=0)
    learner.values.restore([1, 0.5])
    policy, tape = setup.own_policy(learner.values), Tape(loop.space, 2)
    agent = Agent(loop.space, learner, policy, Random(0, "actions"), tape, Episodes(1), 0, 10)
    run_stretch(agent, loop, Random(0, "world"), 2, 1, np.inf)
    assert tape.steps.action.tolist() == [0, second_action]


def chances_of(policy, row, legal=None):
    space = Space(actions=numbered(len(row)), states=1)
    learner, setup = make({"kind": "q-learning"}, space)
    learner.values.weights[:] = row
    policy, situation = setup.policy("policy", policy, learner.values), Situation(0, legal, 0, 0.0)
    drawn = [policy.choose(learner.values, situation, draw) for draw in np.random.default_rng(0).random(20_000)]
    weighed = policy.weigh(learner.values, situation).copy()
    # Four standard errors.
    assert_allclose(np.bincount([action for action, _ in drawn], minlength=len(row)) / 20_000, weighed, atol=0.014)
    assert all(probability == weighed[action] for action, probability in drawn)
    return weighed


def test_tied_actions_share_the_greedy_probability():
    assert_allclose(chances_of({"kind": "epsilon-greedy", "epsilon": 0.3}, [1, 0, 1]), [0.45, 0.1, 0.45])


def test_softmax_weighs_legal_actions_and_cannot_overflow():
    row, legal = [1e4, 1e4 + 2 * np.log(3), 1e9], np.array([0, 0, -np.inf])
    assert_allclose(chances_of({"kind": "softmax", "temperature": 2}, row, legal), [0.25, 0.75, 0])


@pytest.mark.parametrize(
    ("keys", "cell", "value"),
    [({"kind": "mc"}, 0, 3), ({"kind": "mc", "visits": "every"}, 0, 2.5), ({"kind": "mc-control"}, 1, 2)],
)
def test_first_visit_is_judged_by_what_is_valued(keys, cell, value):
    episodes = [[Move(0, 0, 1, 0), Move(0, 1, 2, 1, terminated=True)]]
    assert table(learn(keys | {"alpha": "1/n"}, episodes, PLAIN, 1))[0, cell] == value


@pytest.mark.parametrize("keys", [{"kind": "td", "n": 3}, {"kind": "mc"}])
@pytest.mark.parametrize(("truncated", "targets"), [(True, [4, 6]), (False, [2, 2])])
def test_returns_stop_at_their_own_episodes_end(keys, truncated, targets):
    episodes = [chain(1, 2, truncated=truncated), [Move(3, 0, 100, 4, terminated=True)]]
    assert updates(learn(keys, episodes, PLAIN, 0.5, start=[0, 0, 8]))["target"].tolist() == [*targets, 100]


def test_traces_do_not_outlive_a_truncated_episode():
    episodes = [chain(0, truncated=True), [Move(2, 0, 1, 3, terminated=True)]]
    assert first_column({"kind": "td", "lambda": 1}, episodes).tolist() == [0, 0, 0.1, 0, 0]


@pytest.mark.parametrize("kind", ["td", "sarsa"])
@pytest.mark.parametrize(("duration", "first"), [(1, 0.081), (2, 0.0729)])
def test_traces_fade_by_the_time_that_passed(kind, duration, first):
    start, *rest = chain(0, 0, 1)
    values = first_column({"kind": kind, "lambda": 1}, [[evolve(start, duration=duration), *rest]], 0.9)
    assert_allclose(values[:3], [first, 0.09, 0.1])


def test_exploring_cuts_watkins_traces():
    episodes = [[Move(0, 0, 0, 1), Move(1, 1, 10, 2, terminated=True)]]
    assert first_column({"kind": "q-learning", "lambda": 1, "alpha": 0.5}, episodes, start=[0, 0, 1, 0])[0] == 0.5


def test_maximum_ignores_illegal_actions():
    episodes = [[Move(0, 0, 1, 1, truncated=True, next_legal=2)]]
    assert updates(learn({"kind": "q-learning"}, episodes, SPACE, 0.5, [0, 0, 0, 100, -2, -3]))["target"] == [0]


@pytest.mark.parametrize("keys", EXAMPLES.values(), ids=EXAMPLES)
def test_termination_with_no_legal_action_is_worth_its_reward(keys):
    learner = learn(keys, [[Move(0, 0, 1, 1, terminated=True, next_legal=3)]])
    assert updates(learner)["target"] == pytest.approx([1])
    assert np.isfinite(table(learner)).all()


@pytest.mark.parametrize("kind", ["q-learning", "fitted-q"])
def test_maximum_keeps_to_the_actions_that_were_logged(kind):
    space = evolve(PLAIN, supported=np.array([[True, False]] * 5))
    keys = {"kind": kind} | ({"alpha": 1} if kind == "q-learning" else {})
    assert table(learn(keys, [chain(0, -1)] * 2, space, 1))[0, 0] == -1


@pytest.mark.parametrize(("duration", "target"), [(2.5, 8.684335), (0, 11)])
def test_discount_follows_the_duration(duration, target):
    learner = learn({"kind": "td", "initial": 10}, [chain(1, truncated=True, duration=duration)], PLAIN, 0.9)
    assert updates(learner)["target"] == pytest.approx([target])


@pytest.mark.parametrize(
    ("kind", "weighting", "value"),
    [("mc", "ordinary", 12), ("mc", "per-decision", 8), ("mc", "weighted", 2), ("mc-control", "ordinary", 6)],
)
def test_importance_sampling_weighs_a_return(kind, weighting, value):
    episodes = [[Move(0, 0, 1, 1, probability=1 / 2), Move(1, 0, 1, 2, terminated=True, probability=1 / 3)]]
    keys = {"kind": kind, "target": "first", "weighting": weighting, "alpha": "1/n"}
    assert first_column(keys, episodes)[0] == pytest.approx(value)


def long_episode(probabilities, reward):
    moves = [Move(0, probability=probability) for probability in probabilities]
    return [*moves[:-1], evolve(moves[-1], reward=reward, terminated=True)]


@pytest.mark.parametrize("probability", [0.25, 1.0])
def test_weighted_sampling_survives_ratios_that_no_float_holds(probability):
    episodes = [long_episode([probability] * 1100, reward) for reward in (1, 3)]
    assert first_column({"kind": "mc", "target": "uniform", "alpha": "1/n"}, episodes)[0] == 2


def test_ordinary_sampling_survives_a_product_that_overflows_on_the_way():
    episodes = [long_episode([1.0] * 1100 + [0.25] * 1100, 3)]
    assert first_column({"kind": "mc", "target": "uniform", "weighting": "ordinary", "alpha": 1}, episodes)[0] == 3


def test_a_return_that_the_target_never_earns_changes_no_weighted_estimate():
    episodes = [[Move(0, 1, 9, terminated=True, probability=0.5)]]
    assert first_column({"kind": "mc", "target": "first", "alpha": "1/n", "initial": 4}, episodes)[0] == 4


@pytest.mark.parametrize(("correction", "value"), [("step", 1 + 0.1 * 2 * (3 - 1)), ("target", 1 + 0.1 * (2 * 3 - 1))])
def test_ratio_scales_the_step_or_the_target(correction, value):
    keys = {"kind": "td", "target": "first", "correction": correction, "initial": 1}
    assert first_column(keys, [chain(3, probability=0.5)])[0] == pytest.approx(value)


def test_sarsa_with_no_next_action_uses_the_actions_seen_there():
    seen = [[Move(1, action, reward, terminated=True)] for action, reward in [(0, 4), (0, 4), (0, 4), (1, 8)]]
    assert first_column({"kind": "sarsa", "alpha": 1}, [*seen, chain(0, truncated=True)])[0] == (3 * 4 + 8) / 4
    assert first_column({"kind": "sarsa", "alpha": 1}, [chain(0, truncated=True)], start=[0, 0, 4, 8])[0] == 6


@pytest.mark.parametrize(
    ("keys", "targets"),
    [
        ({"kind": "td", "n": 5}, [1 + 10]),
        ({"kind": "td", "lambda": 1, "view": "forward"}, [1 + 10]),
        ({"kind": "sarsa", "target": "first"}, [1 + 10]),
        ({"kind": "mc"}, [1 + 2, 2]),
    ],
)
def test_a_last_row_with_no_next_state_counts_only_in_returns(keys, targets):
    episodes = [[Move(0, 0, 1, 1), Move(1, 0, 2, 1, truncated=True, blind=True)]]
    learner = learn(keys | {"initial": 10}, episodes, PLAIN, 1, library=ALWAYS_FIRST)
    assert updates(learner)["target"].tolist() == targets


def test_overflow_in_an_earlier_cell_is_noticed():
    episodes = [[Move(0, 0, 1.7e308, 1), Move(1, 0, 1e308, 2, terminated=True)]]
    with np.errstate(over="ignore"):
        learner = learn({"kind": "td", "lambda": 1, "alpha": 1}, episodes, PLAIN, 1)
    assert table(learner)[1, 0] == 1e308
    assert learner.values.ledger.diverged


def test_faded_traces_leave_the_list():
    space = Space(actions=["on"], states=3001)
    traces = learn({"kind": "td", "lambda": 0.5}, [chain(*[1] * 3000)], space, 1).traces
    assert traces.count <= 130  # Halving takes 64 steps to become negligible, and as long again to be swept.
    assert traces.amounts[: traces.count].min() > 1e-50


def test_n_step_keeps_only_n_steps():
    assert len(make({"kind": "td", "n": 4}, longest=10_000)[0].backlog.steps) == 4


def test_differential_q_maximises_reward_per_unit_of_time():
    """Slow work pays 6 in 4 units. Quick work pays 2 at once and then takes 1 unit: a rate of 2 against 1.5."""
    cycle = [Move(0, 0, 6, 0, duration=4), Move(0, 1, 2, 1, duration=0), Move(1, 0, 0, 0), Move(0, 1, 2, 1, duration=0)]
    learner = learn({"kind": "differential-q", "alpha": 0.5}, [[*cycle, Move(1, 1, 0, 0)] * 300], PLAIN, 1)
    assert learner.rate == pytest.approx(2)
    assert np.diff(table(learner)[0]) == pytest.approx([2 * 4 - 6])


def test_fitted_q_says_when_there_is_no_fixed_point():
    with pytest.raises(Failure, match="lower gamma"):
        learn({"kind": "fitted-q", "sweeps": 500}, [[Move(0, 0, 1, 0, truncated=True)]], PLAIN, 1)


def test_fitted_q_names_the_key_that_makes_more_room():
    with pytest.raises(BadInput, match="`transitions`"):
        learn({"kind": "fitted-q", "transitions": 2}, [chain(1, 1, 1, 1)], PLAIN)


def test_lstd_leaves_unvisited_states_at_their_initial_value():
    assert_allclose(first_column({"kind": "lstd", "initial": 8}, [chain(1, 2, truncated=True)], 0.5), [4, 6, 8, 8, 8])


@pytest.mark.parametrize(
    ("alpha", "expected"),
    [
        ("1/n", [1, 1 / 2, 1 / 3, 1 / 4]),
        ("1/k", [1, 1, 1 / 2, 1 / 2]),
        ({"kind": "harmonic", "start": 0.5, "scale": 2, "power": 0.5}, 0.5 * np.sqrt([1, 2 / 3, 2 / 4, 2 / 5])),
        ({"kind": "linear", "start": 0.9, "end": 0.1, "over": 2, "by": "visits"}, [0.9, 0.5, 0.1, 0.1]),
        ({"kind": "exponential", "start": 0.8, "rate": 0.5, "end": 0.15, "by": "time"}, [0.8, 0.4, 0.2, 0.15]),
    ],
)
def test_schedules_fall_by_their_clock(alpha, expected):
    learner, _ = make({"kind": "td", "alpha": alpha}, PLAIN)
    assert_allclose(updates(feed(learner, [[Move(0), Move(0, terminated=True)]] * 2, PLAIN))["alpha"], expected)

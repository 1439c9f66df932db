import math

import numpy as np
import pytest

from learners import planning
from learners.errors import BadInput, Failure
from learners.model import Model
from learners.planning import plan, start_value
from sim.environments.blackjack import blackjack
from sim.environments.grid import cliff_walking, grid, gridworld, windy_gridworld
from sim.environments.textbook import baird, gambler, random_walk

METHODS = ("auto", "value-iteration", "policy-iteration", "modified-policy-iteration")
every_method = pytest.mark.parametrize("method", METHODS)


def gymnasium_model(name):
    environment = pytest.importorskip("gymnasium").make(name).unwrapped
    rows = [
        (state, action, after, chance, reward, ended)
        for state, actions in environment.P.items()
        for action, outcomes in actions.items()
        for chance, after, reward, ended in outcomes
    ]
    return Model.from_rows(rows, start={str(s): p for s, p in enumerate(environment.initial_state_distrib)})


def stay_or_leave(stay, leave):
    return Model.from_rows([("here", "stay", "here", 1, stay, False), ("here", "leave", "out", 1, leave, True)], "here")


ALWAYS_STAY = [[1, 0], [0, 0]]


@pytest.mark.parametrize("method", ["auto", "policy-evaluation"])
def test_a_random_walker_on_the_gridworld_has_the_textbook_values(method):
    model = gridworld()
    values = plan(model, 1, planning.uniform_policy(model), method=method).values
    assert values[:8] == pytest.approx([0, -14, -20, -22, -14, -18, -20, -20], abs=1e-6)


def test_the_five_state_walk_is_worth_sixths():
    assert plan(random_walk(), 1).values == pytest.approx(np.arange(1, 6) / 6, abs=1e-12)


@every_method
@pytest.mark.parametrize(
    ("build", "gamma", "answer"),
    [(cliff_walking, 1, -13), (cliff_walking, 0.9, -(1 - 0.9**13) / 0.1), (windy_gridworld, 1, -15), (baird, 1, 0)],
)
def test_start_values_are_the_known_ones(build, gamma, answer, method):
    solved = plan(build(), gamma, method=method)
    assert abs(solved.start_value - answer) <= solved.error_bound + 1e-14 <= 1e-6


@every_method
def test_bold_play_gives_the_gamblers_values(method):
    assert plan(gambler(), 1, method=method).values[[25, 50, 75]] == pytest.approx([0.16, 0.4, 0.64], abs=1e-6)


def test_timid_play_gives_the_values_of_a_gambler_with_the_odds():
    odds = 0.45 / 0.55
    ruin = (1 - odds ** np.arange(100)) / (1 - odds**100)
    assert plan(gambler(heads=0.55), 1).values[:100] == pytest.approx(ruin, abs=1e-9)


def test_sticking_on_20_from_a_soft_13_against_a_2():
    model = blackjack(start="13,2,ace")
    sticks = np.array([int(label.split(",")[0]) >= 20 for label in model.space.labels])
    assert plan(model, 1, np.stack([sticks, ~sticks], axis=1)).start_value == pytest.approx(-0.277204, abs=5e-7)


@every_method
@pytest.mark.parametrize(
    ("name", "gamma", "answer"),
    [
        ("FrozenLake-v1", 0.99, 0.5420259320),
        ("FrozenLake-v1", 1, 14 / 17),
        ("FrozenLake8x8-v1", 1, 1),
        ("Taxi-v4", 0.99, 6.3274643149),
        ("Taxi-v4", 1, 7.93),
    ],
)
def test_gymnasiums_tables_have_their_known_values_and_the_policy_earns_them(name, gamma, answer, method):
    model = gymnasium_model(name)
    solved = plan(model, gamma, method=method)
    assert abs(solved.start_value - answer) <= solved.error_bound + 1e-10 <= 1.001e-6
    assert start_value(model, gamma, solved.policy).value == pytest.approx(answer, abs=1e-5)


def test_a_step_limit_is_counted_exactly():
    model = gymnasium_model("FrozenLake-v1")
    assert start_value(model, 1, plan(model, 1).policy, max_steps=100).value == pytest.approx(0.740165, abs=5e-7)
    assert model.start @ planning.values_within(model, 1, 100) == pytest.approx(0.744190, abs=5e-7)


def test_policy_iteration_escapes_a_first_policy_that_never_ends():
    assert plan(stay_or_leave(-1, -5), 1, ALWAYS_STAY, method="policy-iteration").start_value == -5


@pytest.mark.parametrize("method", ["auto", "policy-evaluation"])
def test_evaluating_a_policy_that_never_ends_names_the_trapped_state(method):
    rows = [("door", "in", "cell", 1, -1, False), ("cell", "in", "cell", 1, -1, False)]
    with pytest.raises(BadInput, match='"here"'):
        plan(stay_or_leave(-1, -5), 1, ALWAYS_STAY, method=method)
    with pytest.raises(BadInput, match=r'never ends once it is in state "(door|cell)"'):
        plan(Model.from_rows(rows, "door"), 1, [[1], [1]], method=method)


@every_method
def test_exits_that_differ_only_by_rounding_are_both_optimal(method):
    model = Model.from_rows([("s", "a", "s", 1, 0.3, True), ("s", "b", "s", 1, 0.1 + 0.2, True)], "s")
    assert plan(model, 1, method=method).policy.tolist() == [[0.5, 0.5]]


@every_method
def test_waiting_for_nothing_is_not_optimal_though_its_action_value_ties(method):
    solved = plan(stay_or_leave(0, 1), 1, method=method, initial=100)
    assert solved.action_values[0].tolist() == [1, 1]
    assert solved.policy[0].tolist() == [0, 1]


@every_method
def test_waiting_for_nothing_beats_paying_to_leave(method):
    solved = plan(stay_or_leave(0, -1), 1, method=method, initial=-100)
    assert (solved.start_value, solved.policy[0].tolist()) == (0, [1, 0])


@every_method
def test_a_loop_that_gains_for_ever_is_refused_by_name(method):
    with pytest.raises(BadInput, match=r'"here" for ever.*gamma below 1'):
        plan(stay_or_leave(1, 5), 1, method=method)


def test_a_loop_whose_rewards_cancel_has_no_value():
    rows = [("a", "on", "b", 1, 1, False), ("b", "on", "a", 1, -1, False), ("a", "off", "a", 1, -3, True)]
    with pytest.raises(BadInput, match="no finite sum"):
        plan(Model.from_rows(rows, "a"), 1)


def test_a_walled_off_cell_is_worth_minus_infinity_and_spoils_nothing_else():
    assert plan(grid("S.G#."), 1).values.tolist() == [-2, -1, 0, 0, -math.inf]


@pytest.mark.parametrize("gamma", [0.99, 1])
def test_running_out_of_sweeps_is_an_error(gamma):
    with pytest.raises(Failure, match=r"After 10 sweeps.*max_sweeps"):
        plan(random_walk(19), gamma, method="value-iteration", max_sweeps=10)


def test_a_tolerance_that_floating_point_cannot_meet_is_an_error():
    with pytest.raises(Failure, match="Raise tolerance"):
        plan(cliff_walking(), 0.9, tolerance=1e-20)


def test_a_discount_next_to_1_keeps_a_tight_bound():
    solved = plan(cliff_walking(), 1 - 1e-12)
    assert solved.start_value == pytest.approx(-13)
    assert solved.error_bound < 1e-9


def test_each_sweeps_residual_is_recorded():
    residuals = plan(stay_or_leave(1, 0), 0.5, method="value-iteration", tolerance=0.1).residuals
    assert residuals.tolist() == [1, 0.5, 0.25, 0.125, 0.0625]


def test_the_operators_back_up_one_step_and_never_past_the_end():
    model, values = stay_or_leave(-1, -5), [10, 100]
    assert planning.action_values(model, values, 0.5).tolist() == [[4, -5], [-math.inf, -math.inf]]
    assert planning.bellman_optimality(model, values, 0.5).tolist() == [4, 0]
    assert planning.bellman_expectation(model, values, 0.5, [[0.25, 0.75], [0, 0]]).tolist() == [1 - 3.75, 0]


@pytest.mark.parametrize(
    ("policy", "message"),
    [([[1, 0]], "shape"), ([[0.5, 0.4], [0, 0]], "sum to 0.9"), ([[math.nan] * 2] * 2, '"here" sum to 0')],
)
def test_a_table_that_is_no_policy_is_refused(policy, message):
    with pytest.raises(BadInput, match=message):
        plan(stay_or_leave(-1, -5), 0.9, policy)


@pytest.mark.parametrize(
    ("stay", "max_steps", "value"),
    [(-1, None, -math.inf), (1, None, None), (0, None, 0), (-1, 7, -7), (-1, 4 * 10**9, -4e9)],
)
def test_the_start_value_of_a_policy_that_loops_never_raises(stay, max_steps, value):
    found = start_value(stay_or_leave(stay, -5), 1, ALWAYS_STAY, max_steps)
    assert found.value == value
    assert ('"here"' in (found.reason or "")) == (value in (None, -math.inf))


def test_a_loop_that_the_policy_never_reaches_does_not_count():
    policy = np.tile([0.0, 0, 0, 1], (48, 1))
    policy[36], policy[24:35], policy[35] = np.eye(4)[0], np.eye(4)[1], np.eye(4)[2]
    assert start_value(cliff_walking(), 1, policy).value == -13


def test_live_states_leave_out_the_cliff_and_the_goal():
    assert np.flatnonzero(planning.live_states(cliff_walking())).tolist() == list(range(37))

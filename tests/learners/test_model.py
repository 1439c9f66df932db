import math

import numpy as np
import pytest

from learners.errors import BadInput
from learners.model import Model, Outcomes
from learners.planning import plan
from learners.space import Space

EXIT = ("a", "go", "end", 1, 0, True)


def test_successors_may_repeat_and_a_goal_need_not_absorb():
    rows = [("a", "go", "b", 0.25, 4, True), ("b", "go", "b", 1, 1, False), ("a", "go", "b", 0.75, 8, True)]
    assert plan(Model.from_rows(rows, "a"), 0.5).values.tolist() == [7, 2]


def test_an_action_with_no_outcome_is_illegal():
    model = Model.from_rows([("a", "x", "b", 1, 0, False), ("b", "y", "end", 1, 0, True)], "a")
    assert model.space.legal().tolist() == [[True, False], [False, True], [False, False]]


@pytest.mark.parametrize(
    ("start", "chances"), [("b", [0, 1]), (["a", "b"], [0.5, 0.5]), ({"a": 0.25, "b": 0.75}, [0.25, 0.75])]
)
def test_a_start_is_a_label_a_list_or_chances(start, chances):
    rows = [(state, "go", state, 1, 0, True) for state in "ab"]
    assert Model.from_rows(rows, start).start.tolist() == chances


@pytest.mark.parametrize(
    ("row", "start", "message"),
    [
        (("b", "go", "a", 0.9, 0, False), "a", 'outcome 2: .*state "b" and action "go" sum to 0.9'),
        (("b", "go", "a", 0, 0, False), "a", "outcome 2: .*sum to 0"),
        (("b", "go", "a", -1, 0, False), "a", "outcome 2: probability is -1"),
        (("b", "go", "a", math.nan, 0, False), "a", "outcome 2: probability is nan"),
        (("b", "go", "a", 1, math.inf, False), "a", "outcome 2: reward is inf"),
        (("b", "go", "a", 1, 0, "false"), "a", "terminated is"),
        (("b", "go", "c", 1, 0, False), "a", 'outcome 2: .*"c", which has no action'),
        (("b", "go"), "a", "each of which holds"),
        (("b", "go", "a", 1, 0, False), "ende", 'start: .*Did you mean "end"'),
        (("b", "go", "a", 1, 0, False), "end", "start: .*has no action"),
        (("b", "go", "a", 1, 0, False), {"a": 0.5}, "start: .*sum to 0.5"),
        (("b", "go", "a", 1, 0, False), [], "start: .*sum to 0"),
    ],
)
def test_a_faulty_model_is_refused_with_the_place(row, start, message):
    with pytest.raises(BadInput, match=message):
        Model.from_rows([EXIT, row], start)


@pytest.mark.parametrize("next_state", [-1, 1, 0.5])
def test_a_number_that_is_no_state_never_reaches_a_kernel(next_state):
    with pytest.raises(BadInput, match="next_state is"):
        Model.from_outcomes(Space(actions=["go"], states=1), Outcomes(0, 0, next_state, 1, 0, True), 0)


@pytest.mark.parametrize("rewards", [[[1.0], [9.0]], [[[0.0, 2.0]], [[9.0, 9.0]]]])
def test_dense_arrays_take_rewards_by_pair_or_by_successor(rewards):
    model = Model.from_dense([[[0.5, 0.5]], [[0.0, 1.0]]], rewards, np.array([1.0, 0.0]), terminal=[1])
    assert plan(model, 1).values.tolist() == [2, 0]

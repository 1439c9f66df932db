import numpy as np
import pytest
from attrs import evolve

from learners.errors import BadInput
from learners.space import Space
from sim.tables.matrix_file import read_matrix
from sim.tables.policy_file import read_listed_policy, read_policy
from tests.sim.sources.logs import written

SPACE = Space(actions=("x", "y"), states=2, labels=("=a", "b"))
HEADER = "state,action,probability\n"


def test_a_state_that_the_file_lacks_is_nan_unless_there_is_a_fallback(tmp_path):
    text = HEADER + "b,y,0.75\nb,x,0.25\nelsewhere,z,1"
    np.testing.assert_equal(read_policy(written(tmp_path, text), SPACE), [[np.nan, np.nan], [0.25, 0.75]])
    assert read_policy(written(tmp_path, text + "\n*,y,1"), SPACE).tolist() == [[0, 1], [0.25, 0.75]]


def test_an_exported_policy_gets_its_labels_back(tmp_path):
    path = written(tmp_path, "learner,seed,state,action,probability,visits\nq,0,'=a,x,1,3\nq,0,b,y,1,0")
    assert read_policy(path, SPACE).tolist() == [[1, 0], [0, 1]]


def test_rounded_probabilities_are_scaled_and_unknown_actions_listed(tmp_path):
    listed = read_listed_policy(written(tmp_path, HEADER + "b,x,0.33\nb,y,0.33\nb,z,0.33"))
    assert listed.actions == ("x", "y", "z")
    assert listed.over(["b"], ["y"]) == pytest.approx(1 / 3)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (HEADER + "b,x,0.5\nb,y,0.4", "row 2: .* sum to 0.9"),
        (HEADER + "b,x,0.5\nb,x,0.5", "row 3: .* listed already"),
        (HEADER + "b,x,-1\nb,y,2", "row 2: probability is -1"),
        (HEADER + "b,z,1", 'no action "z"'),
        (HEADER + "b,y,1", '"y" is not legal in state "b"'),
        (HEADER + "c,x,1", "none of its states"),
        ("learner,seed,state,action,probability\nq,0,b,x,1\nsarsa,0,b,x,1", "--learner"),
    ],
)
def test_a_faulty_policy_is_refused(tmp_path, text, message):
    space = evolve(SPACE, legal_sets=np.array([[True, False]]), legal_in=np.zeros(2, int))
    with pytest.raises(BadInput, match=message):
        read_policy(written(tmp_path, text), space)


@pytest.mark.parametrize("text", ["f,state,g\n3,b,4\n1,=a,1", "f,g\n1,1\n3,4", "1,1\n3,4"])
def test_features_go_by_label_or_by_order(tmp_path, text):
    assert read_matrix(written(tmp_path, text), SPACE).tolist() == [[1, 1], [3, 4]]


def test_every_state_needs_features(tmp_path):
    with pytest.raises(BadInput, match='state "=a" has no features'):
        read_matrix(written(tmp_path, "state,f\nb,1"), SPACE)

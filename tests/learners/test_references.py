"""Every kind and option against the naive references, on generated streams."""

from copy import deepcopy
from itertools import cycle, product

import numpy as np
import pytest
from attrs import evolve
from numpy.testing import assert_allclose, assert_array_equal

from learners.chance import Random
from learners.kinds import LEARNERS
from learners.machine import arrays_of, grow, parts_of
from learners.step import UNDRAWN
from tests.learners.catalogue import EXAMPLES
from tests.learners.reference import first_weights, reference
from tests.learners.streams import (
    ACTIONS,
    GAMMA,
    LEGAL_IN,
    MATRIX,
    SETS,
    SPACE,
    STATES,
    TARGET,
    feed,
    generated,
    learn,
    make,
    table,
    updates,
)

EPISODES = generated(0)
MOVES = [move for episode in EPISODES for move in episode]
FEATURES = {"features": {"kind": "matrix", "path": "matrix"}}
BACKWARD, FORWARD = {"lambda": 0.7}, {"lambda": 0.7, "view": "forward"}
REPLACING, TRUE_ONLINE = BACKWARD | {"trace": "replacing"}, BACKWARD | {"trace": "true-online"}
SHORT, LONG = [{}, {"n": 3}, {"n": 100}], [BACKWARD, FORWARD, REPLACING]
FIXED, GREEDY = {"target": "target"}, {"target": "greedy"}
IN_TARGET = FIXED | {"correction": "target"}
VISITS = [{}, {"visits": "every"}]
WEIGHTINGS = [{"weighting": "ordinary"}, {"weighting": "per-decision"}]
STYLES = [{"alpha": 0.15}, {"alpha": "1/n"}, {"alpha": 0.1} | FEATURES]


def combinations(kind, *choices, styles=STYLES):
    for chosen in product(*choices, styles):
        keys = {"kind": kind} | {key: value for part in chosen for key, value in part.items()}
        if not ("features" in keys and keys.get("trace") == "replacing"):
            yield keys


MATRIX_OF_KEYS = [
    *combinations("td", SHORT + LONG, [{}, FIXED, IN_TARGET]),
    *combinations("td", [TRUE_ONLINE]),
    *combinations("sarsa", SHORT + LONG, [{}, FIXED, GREEDY, IN_TARGET]),
    *combinations("sarsa", [TRUE_ONLINE]),
    *combinations("expected-sarsa", SHORT + LONG, [{"epsilon": 0.3}, FIXED, GREEDY]),
    *combinations("expected-sarsa", [{"n": 3} | IN_TARGET, TRUE_ONLINE | {"epsilon": 0.3}]),
    *combinations("q-learning", [{}, *LONG, TRUE_ONLINE]),
    *combinations("tree-backup", [{"n": 1}, {"n": 3}, *LONG], [FIXED, GREEDY]),
    *combinations("retrace", [{"n": 1}, {"n": 3}, *LONG], [FIXED, GREEDY]),
    *combinations("mc", VISITS, [{}, *(FIXED | weighting for weighting in WEIGHTINGS)]),
    *combinations("mc", VISITS, [FIXED], styles=[{"alpha": "1/n"}]),
    *combinations("mc-control", VISITS),
    *combinations("mc-control", VISITS, [FIXED, GREEDY], WEIGHTINGS),
    *combinations("mc-control", VISITS, [FIXED, GREEDY], styles=[{"alpha": "1/n"}]),
]


def name(keys):
    return " ".join("linear" if key == "features" else f"{key}={value}" for key, value in keys.items())


@pytest.mark.parametrize("keys", MATRIX_OF_KEYS, ids=name)
def test_learner_agrees_with_its_equation(keys):
    learned = table(learn(keys, EPISODES, start=first_weights(keys)))
    assert_allclose(learned, reference(keys, EPISODES), rtol=1e-9, atol=1e-11)


def legal_values(q, state):
    return np.where(SETS[LEGAL_IN[state]], q[state], -np.inf)


def test_double_q_agrees_with_its_equation():
    q, coin = np.full((2, STATES, ACTIONS), 0.5), Random(0, "learner/coin")
    for move in MOVES:
        chooser, judge = q if coin.uniform() < 0.5 else q[::-1]
        row = legal_values(chooser, move.next_state)
        onward = 0 if move.terminated else GAMMA**move.duration * judge[move.next_state, row == row.max()].mean()
        chooser[move.state, move.action] += 0.3 * (move.reward + onward - chooser[move.state, move.action])
    assert_allclose(table(learn({"kind": "double-q", "alpha": 0.3, "initial": 0.5}, EPISODES)), q.mean(axis=0))


def test_differential_q_agrees_with_its_equation():
    q, rate = np.full((STATES, ACTIONS), 0.5), 0.0
    for t, move in enumerate(MOVES):
        onward = 0 if move.terminated else legal_values(q, move.next_state).max()
        delta = move.reward - rate * move.duration + onward - q[move.state, move.action]
        q[move.state, move.action] += 0.3 * delta
        if mean_duration := np.mean([earlier.duration for earlier in MOVES[: t + 1]]):
            rate += 0.2 * 0.3 * delta / mean_duration
    assert_allclose(table(learn({"kind": "differential-q", "alpha": 0.3, "eta": 0.2, "initial": 0.5}, EPISODES)), q)


def rho(move, keys):
    return TARGET[move.state, move.action] / move.probability if "target" in keys else 1


def onward_features(move):
    return GAMMA**move.duration * MATRIX[move.next_state] * (not move.terminated)


@pytest.mark.parametrize("keys", [{}, FIXED], ids=name)
def test_tdc_agrees_with_its_equation(keys):
    w, v = np.array([1.0, -2, 3]), np.zeros(3)
    learner = learn({"kind": "tdc", "alpha": 0.1, "beta": 0.3, "initial": w.tolist()} | FEATURES | keys, EPISODES)
    for move in MOVES:
        x, onward = MATRIX[move.state], onward_features(move)
        delta = move.reward + w @ onward - w @ x
        w = w + 0.1 * rho(move, keys) * (delta * x - onward * (x @ v))
        v = v + 0.3 * rho(move, keys) * (delta - v @ x) * x
    assert_allclose(learner.values.weights, w)


@pytest.mark.parametrize("keys", [{}, FIXED, {"lambda": 0.6, "ridge": 2} | FIXED], ids=name)
def test_lstd_agrees_with_its_equation(keys):
    a, b = keys.get("ridge", 0) * np.eye(3), np.zeros(3)
    for episode in EPISODES:
        z = 0
        for move in episode:
            z = rho(move, keys) * (z + MATRIX[move.state])
            a, b = a + np.outer(z, MATRIX[move.state] - onward_features(move)), b + z * move.reward
            z = z * GAMMA**move.duration * keys.get("lambda", 0)
    assert_allclose(learn({"kind": "lstd"} | FEATURES | keys, EPISODES).values.weights, np.linalg.solve(a, b))


def test_fitted_q_leaves_no_mean_error_in_any_cell():
    # Here the legal actions differ between visits to one state.
    episodes = [[evolve(move, next_legal=t % 3) for t, move in enumerate(episode)] for episode in generated(1, 60)]
    learner = learn({"kind": "fitted-q", "initial": 0.5}, episodes)
    q, errors = table(learner), np.zeros((STATES, ACTIONS))
    moves = [move for episode in episodes for move in episode]
    for move in moves:
        onward = 0 if move.terminated else GAMMA**move.duration * q[move.next_state, SETS[move.next_legal]].max()
        errors[move.state, move.action] += move.reward + onward - q[move.state, move.action]
    assert_allclose(errors, 0, atol=1e-9)
    assert_array_equal(q[~SPACE.legal()], 0.5)
    assert len(updates(learner)["after"]) == SPACE.legal().sum()
    assert learner.seen.count == len(
        {(m.state, m.action, m.next_state, m.next_legal) for m in moves if not m.terminated}
    )


@pytest.mark.parametrize("example", ["lstd", "mc-control-weighted", "sarsa-tiles"])
def test_copies_that_share_values_share_all_that_is_learned(example):
    first = make(EXAMPLES[example], evolve(SPACE, lanes=("first", "second")))[0]
    second = deepcopy(first, {id(part): part for part in parts_of(first.values)})
    for episode, learner in zip(EPISODES, cycle([second, first])):
        feed(learner, [episode])
    keys = EXAMPLES[example]
    assert_allclose(table(first), table(feed(make(keys)[0], EPISODES)), atol=1e-12)


def test_catalogue_covers_every_kind():
    assert {keys["kind"] for keys in EXAMPLES.values()} == set(LEARNERS)


@pytest.mark.parametrize("keys", EXAMPLES.values(), ids=EXAMPLES)
def test_next_actions_that_were_not_drawn_ahead_change_nothing(keys):
    undrawn = [[move if move.truncated else evolve(move, next_action=UNDRAWN) for move in moves] for moves in EPISODES]
    assert_array_equal(table(learn(keys, undrawn)), table(learn(keys, EPISODES)))


@pytest.mark.parametrize("keys", EXAMPLES.values(), ids=EXAMPLES)
def test_enlarging_a_learner_keeps_what_it_has_learned(keys):
    episodes = sorted(EPISODES, key=len)
    small, _ = make(keys, longest=len(episodes[3]))
    grow(feed(small, episodes[:4]), make(keys, longest=64)[0])
    assert_array_equal(table(feed(small, episodes[4:])), table(learn(keys, episodes)))


@pytest.mark.parametrize("keys", EXAMPLES.values(), ids=EXAMPLES)
def test_a_learners_arrays_hold_all_that_it_knows(keys):
    first, second = learn(keys, EPISODES), make(keys, longest=max(map(len, EPISODES)))[0]
    for path, array in arrays_of(second).items():
        array[...] = arrays_of(first)[path]
    assert_array_equal(table(feed(second, EPISODES[:6])), table(feed(first, EPISODES[:6])))


@pytest.mark.parametrize("example", ["mc-control-weighted", "sarsa-tiles", "fitted-q"])
def test_machine_code_gives_the_same_bits_as_python_within_bounds(example):
    keys = EXAMPLES[example]
    assert_array_equal(table(learn(keys, EPISODES, compile=True)), table(learn(keys, EPISODES)))

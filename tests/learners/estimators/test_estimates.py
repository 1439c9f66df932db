import numpy as np
import pytest

from learners.errors import BadInput
from learners.estimators import ESTIMATORS, Decisions, estimate
from learners.estimators.bootstrap import resamples_of
from learners.estimators.frequencies import Frequencies


def decisions(lengths, reward, ratio=1.0, discount=1.0, **more):
    return Decisions(lengths, reward=reward, behaviour=0.25, target=0.25 * np.array(ratio), discount=discount, **more)


def values(log, **how):
    return {name: found and found.value for name, found in estimate(log, **how).values.items()}


def naive(episodes):
    """Every estimator from its definition, on episodes padded to one length. A step is (ratio, r, discount, q, v)."""
    longest = max(map(len, episodes))
    padded = np.array([[*steps, *[(1, 0, 1, 0, 0)] * (longest - len(steps))] for steps in episodes])
    ratio, r, discount, q, v = padded.transpose(2, 0, 1)
    w, ones = ratio.cumprod(axis=1), np.ones((len(episodes), 1))
    before, d = np.hstack([ones, w[:, :-1]]), np.hstack([ones, discount.cumprod(axis=1)[:, :-1]])
    returns = (d * r).sum(axis=1)
    wdr = (d * (w / w.sum(axis=0) * (r - q) + before / before.sum(axis=0) * v)).sum()
    return {
        "is": (w[:, -1] * returns).mean(),
        "wis": np.average(returns, weights=w[:, -1]),
        "pdis": (d * w * r).sum(axis=1).mean(),
        "wpdis": (d * w / w.sum(axis=0) * r).sum(),
        "dr": (d * (w * (r - q) + before * v)).sum(axis=1).mean(),
        "wdr": wdr,
        "difference": wdr - returns.mean(),
    }


def test_one_episode_gives_each_estimators_own_answer():
    found = values(decisions([2], [1, 1], [2, 3]))
    assert (found["is"], found["pdis"], found["wis"]) == (12, 8, 2)  # 6·2; 2 + 6; the return itself


def test_one_episode_has_no_interval():
    assert estimate(decisions([2], 1.0)).values["wis"].low is None


@pytest.mark.parametrize("ratio", [2, 0.5])
def test_long_episodes_neither_overflow_nor_vanish(ratio):
    reward = np.zeros(2200)
    reward[[1099, 2199]] = 1, 3
    found = estimate(decisions([1100, 1100], reward, ratio))
    assert [found.values[name].value for name in ("wis", "wpdis", "wdr")] == [2, 2, 2]
    assert found.ess == 2


def test_an_ordinary_estimate_past_the_largest_float_is_undefined():
    found = estimate(decisions([1100], 1.0, 2))
    assert found.values["is"] is None
    assert "too large" in found.reasons["is"]


def test_an_ended_episode_keeps_its_huge_weight_against_later_steps():
    # Both end with the weight 2^600, one of them 600 steps later, where it is paid 1.
    ratio, reward = np.concatenate([np.full(600, 2.0), np.ones(600), np.full(600, 2.0)]), np.zeros(1800)
    reward[-1] = 1
    found = values(decisions([600, 1200], reward, ratio))
    assert (found["wis"], found["wpdis"]) == (0.5, 0.5)


def test_all_weights_zero_is_undefined_and_not_zero():
    found = estimate(decisions([1, 1], 1.0, 0))
    assert found.values == dict.fromkeys(ESTIMATORS)
    assert (found.ess, found.difference) == (0, None)


def test_uneven_episodes_on_policy_give_the_mean_return():
    assert values(decisions([1, 3], 1.0)) == dict.fromkeys(ESTIMATORS, 2)


def test_doubly_robust_with_no_model_discounts():
    assert values(decisions([2], [0, 4], discount=0.5))["dr"] == 2


def test_a_constant_return_leaves_the_weighted_interval_no_width():
    found = estimate(decisions([1] * 50, 0.7, np.random.default_rng(0).uniform(0.1, 4, 50))).values
    assert found["wis"].low == found["wis"].high == pytest.approx(0.7)
    assert found["is"].high - found["is"].low > 0.1


@pytest.mark.parametrize("cluster", [np.arange(12), np.arange(12) % 4])
def test_estimates_and_intervals_match_the_definitions_applied_to_each_resample(cluster):
    rng = np.random.default_rng(1)
    episodes = [rng.uniform([0.1, -1, 0.5, -1, -1], [3, 1, 1, 1, 1], (n, 5)) for n in rng.integers(1, 7, 12)]
    ratio, reward, discount, q, v = np.concatenate(episodes).T
    found = estimate(
        decisions(list(map(len, episodes)), reward, ratio, discount, q=q, v=v, cluster=cluster), resamples=50
    )
    copies = next(resamples_of(cluster.max() + 1, 50, 0)).astype(int)
    resampled = [naive([episodes[at] for at in np.repeat(np.arange(12), row[cluster])]) for row in copies]
    for name, interval in (found.values | {"difference": found.difference}).items():
        low, high = np.percentile([each[name] for each in resampled], [2.5, 97.5])
        assert (interval.value, interval.low, interval.high) == pytest.approx((naive(episodes)[name], low, high))


@pytest.mark.parametrize("clusters", [9, 10])
def test_resamples_draw_as_many_clusters_as_there_are_and_each_alike(clusters):
    copies = next(resamples_of(clusters, 4000, 0))
    assert set(copies.sum(axis=1)) == {clusters}
    assert copies.mean(axis=0) == pytest.approx(np.ones(clusters), abs=0.06)  # Four standard errors.
    assert np.cov(copies.T) == pytest.approx(np.eye(clusters) - 1 / clusters, abs=0.08)  # The multinomial's.


def test_estimated_probabilities_are_estimated_again_in_each_resample():
    action = np.arange(80) % 4 == 0
    log = Decisions([1] * 80, reward=action, behaviour=np.where(action, 0.25, 0.75), target=action, discount=1)
    fixed = estimate(log).values["is"]
    refitted = estimate(log, frequencies=Frequencies(log, np.zeros(80, int), action.astype(int))).values["is"]
    assert fixed.high - fixed.low > 0.5
    assert (refitted.low, refitted.high) == (1, 1)  # Every step of that action pays 1, however many are drawn.


@pytest.mark.parametrize("bad", [0, 1.5, -0.1, np.nan])
def test_an_impossible_probability_is_refused_by_its_row(bad):
    with pytest.raises(BadInput, match=r"behaviour\[1\]"):
        Decisions([2], reward=1, behaviour=[0.5, bad], target=1, discount=1)


@pytest.mark.parametrize("keys", [{"lengths": [0, 2]}, {"lengths": [3]}, {"lengths": [2], "cluster": [0, 1]}])
def test_arrays_that_do_not_fit_are_refused(keys):
    with pytest.raises(BadInput):
        decisions(reward=[1, 1], **keys)

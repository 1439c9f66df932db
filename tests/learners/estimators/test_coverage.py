import numpy as np
import pytest

from benchmarks.intervals import repeats_of
from benchmarks.simulated_logs import World
from learners.estimators import Target, assess


@pytest.mark.parametrize("estimated", [False, True])
def test_the_verdicts_interval_covers_the_true_value(estimated):
    repeats = repeats_of(200, 300, estimated, shift=0.3, horizon=4, resamples=200)
    assert np.mean([repeat.wdr for repeat in repeats]) >= 0.9
    assert np.mean([repeat.difference for repeat in repeats]) >= 0.9


def test_every_estimator_nears_the_exact_value_up_to_the_time_limit():
    world = World(seed=0, horizon=3, shift=0.8)
    *_, behaviour, target = world.parts()
    judged = assess(world.log(60_000, np.random.default_rng(0)), Target((target,)), resamples=0)
    assert world.value(target) - world.value(behaviour) > 0.3
    for interval in judged.found.values.values():
        assert interval.value == pytest.approx(world.value(target), rel=0.03)


def test_participants_who_differ_widen_the_interval():
    world, widths = World(seed=0, personal=1.0), []
    for participants in (None, 30):
        log = world.log(900, np.random.default_rng(0), participants)
        found = assess(log, Target((world.parts()[-1],)), resamples=200).found.behaviour
        widths.append(found.high - found.low)
    assert widths[1] > 2 * widths[0]

import pytest

from learners.intervals import mean_over_trials


def test_the_interval_is_students_over_trials():
    mean = mean_over_trials([1, 2, 3])
    assert (mean.value, mean.half_width) == (2, pytest.approx(2.484, abs=5e-4))  # 4.303·1/√3
    assert str(mean) == "2.0 ± 2.5"


def test_one_trial_has_no_interval():
    assert mean_over_trials([4.5]).half_width is None

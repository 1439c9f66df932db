import pytest

from sim.solving import solve


def test_a_random_walker_needs_14_20_and_22_steps_from_the_top_row():
    assert solve("gridworld").plan.values[:4] == pytest.approx([0, -14, -20, -22], abs=1e-6)


def test_policy_iteration_improves_the_walker_into_the_shortest_paths():
    assert solve("gridworld", "policy-iteration").plan.values[:8] == pytest.approx([0, -1, -2, -3, -1, -2, -3, -2])


def test_bold_stakes_win_16_40_and_64_percent_and_other_stakes_tie():
    solution = solve("gambler")
    assert [solution.values[capital] for capital in ("25", "50", "75")] == pytest.approx([0.16, 0.4, 0.64], abs=1e-9)
    assert solution.policy["50"] == {"50": 1}
    assert solution.policy["51"] == {"1": 0.5, "49": 0.5}


@pytest.mark.parametrize("gamma", [0.9, 0.5])
def test_sweeps_contract_by_gamma_to_one_fixed_point(gamma):
    attempts = solve("bellman-contraction", gamma=gamma).attempts
    ratios = [ratio for attempt in attempts for ratio in attempt.residuals[1:] / attempt.residuals[:-1]]
    assert len(attempts) == 4
    assert max(ratios) == pytest.approx(gamma)
    assert max(attempt.distance for attempt in attempts) <= 2e-6

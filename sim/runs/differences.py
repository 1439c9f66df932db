"""Paired differences between learners. They meet the same chance in each seed, so pairing narrows the interval."""

from collections.abc import Iterator
from itertools import combinations, groupby

from attrs import frozen

from learners.intervals import Mean, mean_over_trials
from sim.runs.results import Result

TRAINING_RETURN = "recent_return"
_ALL_PAIRS = 4


@frozen
class Difference:
    """`name` less `baseline`, over the seeds that both finished."""

    name: str
    baseline: str
    point: int
    measure: str
    """TRAINING_RETURN, or one of `Result.measures`."""
    mean: Mean


def differences(results: list[Result]) -> Iterator[Difference]:
    """Compare each pair at each point of a sweep; where there are many, each with the first. Behaviours come first."""
    for point, group in groupby(results, lambda result: result.point):
        ranked = sorted(group, key=lambda result: any(result.name in s.learners for s in result.streams[:1]))
        for measure in dict.fromkeys([TRAINING_RETURN, *(key for result in ranked for key in result.measures)]):
            samples = [(result.name, found) for result in ranked if (found := _by_seed(result, measure))]
            pairs = combinations(samples, 2) if len(samples) <= _ALL_PAIRS else ((samples[0], s) for s in samples[1:])
            for (baseline, theirs), (name, ours) in pairs:
                if len(paired := [ours[seed] - theirs[seed] for seed in ours if seed in theirs]) > 1:
                    yield Difference(name, baseline, point, measure, mean_over_trials(paired))


def _by_seed(result: Result, measure: str) -> dict[int, float]:
    if measure == TRAINING_RETURN:
        found = {stream.seed: stream.recent_return for stream in result.streams if stream.actor == result.name}
    else:
        found = {s.seed: s.learners.get(result.name, s).measures.get(measure) for s in result.streams}
    return {seed: value for seed, value in found.items() if value is not None}

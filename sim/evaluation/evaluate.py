"""`sim.evaluate`: from a source and a policy to a verdict."""

from collections.abc import Callable
from os import PathLike
from pathlib import Path
from typing import Annotated, Any

import numpy as np
from attrs import asdict, evolve, frozen

from learners.arrays import Floats
from learners.errors import BadInput
from learners.estimators import Target, assess
from learners.estimators.history import FOLDS
from learners.estimators.verdict import CANNOT_TELL
from learners.keys import Keys, Range, conform
from sim.evaluation import targets
from sim.evaluation.gathering import Gathered
from sim.evaluation.learned import Learned
from sim.evaluation.reading import Reading
from sim.evaluation.result import Evaluation, Separation
from sim.evaluation.separation import seen_by
from sim.journal.reader import is_run
from sim.journal.writer import require_unused
from sim.recipe import Recipe, identities_of
from sim.runs.run import Run, open_run
from sim.sources.inputs import items_in
from sim.tables.policy_file import ListedPolicy, listed_in, read_listed_policy
from sim.tables.reading import frame_parts, is_frame, whole

Resamples = Annotated[int, Range("a whole number from 100 to 100,000", 100, 100_000)]
_UNCHECKED = (
    "This holds only if the policy was learned from other episodes than these, which cannot be checked. "
    "To have it checked, judge the folder of a replay that kept its steps."
)


@frozen
class _Trial:
    """A policy, and the episodes on which it may be judged."""

    log: Gathered
    target: Target
    separation: Separation = "independent"
    objection: str = ""
    """Why there can be no verdict, whatever the estimates say."""


def evaluate(
    source: Any,
    policy: Any,
    gamma: float | None = None,
    *,
    learner: str | None = None,
    seed: int | None = None,
    resamples: int | None = None,
    trust_code: bool = False,
    out: str | PathLike[str] | None = None,
    **options: Any,
) -> Evaluation:
    """Estimate what a policy would have returned on logged episodes, and say whether that beats the behaviour.

    `source` is what `replay` takes, and `options` are the source options. `policy` is "uniform", a policy file or
    frame, or a run, in which `learner` and `seed` choose among several.
    """
    resamples = None if resamples is None else conform("resamples", resamples, Resamples)
    if out is not None:
        require_unused(Path(out))
    if not (isinstance(policy, Run | str | PathLike) or is_frame(policy)):
        raise BadInput(f'policy: a {type(policy).__name__} will not do. Give "uniform", a file, a frame or a run.')
    if isinstance(policy, str | PathLike) and policy != "uniform" and is_run(Path(policy)):
        policy = open_run(policy, trust_code=trust_code)
    learned = Learned.of(policy, learner, seed) if isinstance(policy, Run) else None
    if learned is None and (learner is not None or seed is not None):
        raise BadInput("--learner and --seed choose within a run, and this policy is none. Remove them.")
    if learned is not None and options.pop("holdout", None) not in (None, learned.reading.get("holdout")):
        raise BadInput("--holdout: the run did not hold out this share. Remove it here, or give it to replay.")
    reading = Reading.of(source, options, gamma, None if learned is None else learned.gamma)
    notes = list(reading.source.notes)
    if learned is not None:
        trial, name = _of_learner(learned, reading, notes), learned.title
    elif isinstance(policy, str) and policy == "uniform":
        log = reading.ready(reading.log)
        trial, name = _Trial(log, Target((targets.uniform(log),))), policy
    else:
        listed = _listed(policy)
        trial, name = _of_listed(listed, reading, notes), listed.name
    found = _judge(trial, name, reading, resamples or _affordable(trial.log), notes)
    trust_code = isinstance(policy, Run) and bool(policy.log.header.code) and policy.scenario.library.trusts_code
    how = {"learner": learner, "seed": seed, "gamma": gamma, "resamples": found.resamples, "trust_code": trust_code}
    found = evolve(found, recipe=_recipe(reading, policy, how))
    if out is not None:
        found.save(out)
    return found


def _recipe(reading: Reading, policy: Any, how: Keys) -> Recipe:
    files = {} if isinstance(reading.data, Run) else reading.source.hashes
    identities = identities_of(policy, reading.options.behaviour, reading.data if not files else None)
    identities |= {f"SHA-256 of {name}": sha256 for name, sha256 in files.items()}
    options = {"policy": policy, **how, **asdict(reading.options, recurse=False)}
    return Recipe.of(items_in(reading.data), options, identities)


def _listed(policy: Any) -> ListedPolicy:
    name = "the policy frame"
    return listed_in(whole(name, list(frame_parts(policy, name)))) if is_frame(policy) else read_listed_policy(policy)


def _affordable(log: Gathered) -> int:
    """Each resample goes through every step, so a large log gets fewer."""
    return int(np.clip(250_000_000 // log.lengths.sum(), 200, 1000))


def _of_listed(listed: ListedPolicy, reading: Reading, notes: list[str]) -> _Trial:
    log, origin, source = reading.ready(reading.log), listed.learned_from, reading.source
    target = Target((targets.from_file(listed, log, notes),))
    if origin is None:
        notes.append("The policy is taken to have been chosen without looking at these episodes.")
        return _Trial(log, target)
    if not origin.is_in(source.fingerprint, source.hashes.values()):
        return _Trial(log, target, "unchecked")
    if origin.taught and reading.hash_of_the_rest() == origin.taught:
        return _Trial(log, target, "held-out")
    repeat = f", or repeat the replay's --holdout {origin.holdout} with the same --by, --where and --column, if any."
    mend = "Give --policy the run's folder" + (repeat if origin.holdout else ", to cross-fit.")
    return _Trial(log, target, "none", f"The policy was learned from this very log, which flatters it. {mend}")


def _of_learner(learned: Learned, reading: Reading, notes: list[str]) -> _Trial:
    seen = seen_by(learned, reading)
    if seen is None:
        log = reading.ready(reading.log)
        return _Trial(log, _target(log, lambda _: learned.chances(log), 1, notes), "unchecked")
    log = reading.ready(reading.log if seen.all() else reading.log.take(~seen))
    if not seen.all():
        if seen.any():
            notes.append(f"The {seen.sum():,} episodes that the policy was learned from are left out.")
        return _Trial(
            log, _target(log, lambda _: learned.chances(log), 1, notes), "held-out" if seen.any() else "independent"
        )
    folds = log.history().folds(0)[log.clusters]
    if not folds.any():
        objection = "The policy was learned from these very episodes, and there are too few to set some aside."
        return _Trial(log, _target(log, lambda _: learned.chances(log), 1, notes), "none", objection)

    def without(fold: int) -> Floats:
        return learned.again(log, folds != fold, reading.source.gamma).chances(log)

    return _Trial(log, _target(log, without, min(FOLDS, folds.max() + 1), notes), "cross-fitted")


def _target(log: Gathered, chances: Callable[[int], Floats], folds: int, notes: list[str]) -> Target:
    tables, silences = zip(*(targets.completed(chances(fold), log) for fold in range(folds)), strict=True)
    if share := np.mean([is_silent[log.situations[1]].mean() for is_silent in silences]):
        notes.append(
            f"The learner has no advice for {share:.1%} of the steps; there the policy chooses as the log did."
        )
    return Target(tables)


def _judge(trial: _Trial, policy: str, reading: Reading, resamples: int, notes: list[str]) -> Evaluation:
    log, gamma, is_estimated = trial.log.history(), reading.source.gamma, reading.probabilities == "estimated"
    judged = assess(log, trial.target, is_estimated=is_estimated, resamples=resamples)
    if trial.objection:
        judged = evolve(judged, verdict=CANNOT_TELL, why=trial.objection, reliable=False)
    if trial.separation == "unchecked":
        judged = evolve(judged, why=f"{judged.why} {_UNCHECKED}")
    if is_estimated:
        notes.append("No hidden cause is assumed: only the state may have borne on both a choice and what came of it.")
    if (fitted := judged.found.values["fqe"]) and fitted.low is None and log.clusters > 1:
        notes.append("fqe has no interval: this log is too large to be fitted again for each resample.")
    if gamma == 1 and log.lengths.max() > 1 and not log.terminated.any():
        notes.append("Gamma is 1 and no episode terminates, so a return depends on where the log stops.")
    return Evaluation(
        verdict=judged.verdict,
        why=judged.why,
        reliable=judged.reliable,
        policy=policy,
        source=reading.name,
        gamma=gamma,
        episodes=len(log.lengths),
        steps=len(log.action),
        participants=None if trial.log.participants is None else log.clusters,
        truncated=float(1 - log.terminated.mean()),
        ess=judged.found.ess,
        unsupported=judged.unsupported,
        unsupported_episodes=judged.unsupported_episodes,
        behaviour=judged.found.behaviour,
        estimates=judged.found.values,
        reasons=judged.found.reasons,
        difference=judged.found.difference,
        probabilities=reading.probabilities,
        separation=trial.separation,
        resamples=resamples,
        notes=tuple(notes),
    )

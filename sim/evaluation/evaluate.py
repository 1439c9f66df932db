"""`sim.evaluate`: from a source and a policy to a verdict."""

from collections.abc import Callable
from os import PathLike
from pathlib import Path
from typing import Annotated, Any

import numpy as np
from attrs import evolve, frozen

from learners.arrays import Floats
from learners.errors import BadInput
from learners.estimators import Target, assess
from learners.estimators.history import FOLDS
from learners.estimators.verdict import CANNOT_TELL
from learners.keys import Range, conform
from sim.evaluation import targets
from sim.evaluation.gathering import Gathered
from sim.evaluation.learned import Learned
from sim.evaluation.reading import Reading
from sim.evaluation.result import Evaluation, Separation
from sim.evaluation.separation import seen_by
from sim.journal.reader import is_run
from sim.journal.writer import require_unused
from sim.runs.run import Run, open_run
from sim.tables.policy_file import read_listed_policy

Resamples = Annotated[int, Range("a whole number from 100 to 100,000", 100, 100_000)]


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
    policy: Run | str | PathLike[str],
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

    `source` is what `replay` takes, and `options` are the source options. `policy` is "uniform", a policy file, or a
    run, in which `learner` and `seed` choose among several.
    """
    resamples = None if resamples is None else conform("resamples", resamples, Resamples)
    if out is not None:
        require_unused(Path(out))
    if not isinstance(policy, Run | str | PathLike):
        raise BadInput(f'policy: a {type(policy).__name__} will not do. Give "uniform", a policy file or a run.')
    if not isinstance(policy, Run) and policy != "uniform" and is_run(Path(policy)):
        policy = open_run(policy, trust_code=trust_code)
    learned = Learned.of(policy, learner, seed) if isinstance(policy, Run) else None
    if learned is None and (learner is not None or seed is not None):
        raise BadInput("--learner and --seed choose within a run, and this policy is none. Remove them.")
    if learned is not None and options.pop("holdout", None) not in (None, learned.reading.get("holdout")):
        raise BadInput("--holdout: the run did not hold out this share. Remove it here, or give it to replay.")
    reading = Reading.of(source, options, gamma, None if learned is None else learned.gamma)
    notes = list(reading.source.notes)
    if learned is not None:
        trial, name = _of_learner(learned, reading, notes), f"{learned.name} of {learned.run.out or 'a run'}"
    else:
        trial, name = _of_fixed(str(policy), reading, notes), str(policy)
    found = _judge(trial, name, reading, resamples or _affordable(trial.log), notes)
    if out is not None:
        found.save(out)
    return found


def _affordable(log: Gathered) -> int:
    """Each resample goes through every step, so a large log gets fewer."""
    return int(np.clip(250_000_000 // log.lengths.sum(), 200, 1000))


def _of_fixed(policy: str, reading: Reading, notes: list[str]) -> _Trial:
    log = reading.ready(reading.log)
    if policy == "uniform":
        return _Trial(log, Target((targets.uniform(log),)))
    listed = read_listed_policy(policy)
    target = Target((targets.from_file(listed, log, notes),))
    fingerprint, _, held_out = listed.learned_from.partition("/")
    if fingerprint != reading.source.fingerprint or not fingerprint:
        notes.append("The policy is taken to have been chosen without looking at these episodes.")
        return _Trial(log, target)
    if reading.options.holdout and str(reading.options.holdout) == held_out:
        return _Trial(log, target, "held-out")
    mend = "Give --policy the run's folder" + (f", or add --holdout {held_out}." if held_out else ", to cross-fit.")
    return _Trial(log, target, "none", f"The policy was learned from these very episodes, which flatter it. {mend}")


def _of_learner(learned: Learned, reading: Reading, notes: list[str]) -> _Trial:
    seen = seen_by(learned, reading.source, reading.log, lambda: reading.as_read_with(learned.reading))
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

"""Auditing a run: whether it is as it was written, and whether each number follows from its steps and settings."""

import re
from collections.abc import Callable, Iterable
from os import PathLike
from pathlib import Path
from typing import Any

from attrs import define, field

from learners.errors import BadInput
from learners.keys import Keys
from sim.auditing import coverage
from sim.auditing.origins import is_foreign
from sim.auditing.recomputing import Recomputation
from sim.auditing.rerun import rerun
from sim.auditing.seal import require_cast, require_digest, require_returns, require_whole
from sim.auditing.substitution import Substitution
from sim.auditing.verdict import TOLERANCE, Audit, Diverged, Fault, Verdict, trial_name
from sim.journal.faults import Damaged, TooLarge
from sim.journal.log import Log
from sim.journal.reader import FolderLog, Unstarted, open_log
from sim.runs.header import scenario_of
from sim.runs.run import Run
from sim.scenario.library import UntrustedCode
from sim.scenario.scenario import Scenario

Progress = Callable[[float], None]


def audit(
    run: Run | str | PathLike[str],
    *,
    expect: str | None = None,
    rerun: bool = False,
    trust_code: bool = False,
    objects: Iterable[object] = (),
    against: str | None = None,
    keys: Keys | None = None,
    learner: str | None = None,
    source: Any = None,
    progress: Progress | None = None,
) -> Audit:
    """Check a run's folder, or a Run. Code that a folder names runs only with `trust_code`, or if given in `objects`.

    `against` is a built-in kind, with any `keys`, by which to judge the plug-ins or one `learner`. `source` is the
    data that a replay read, for `rerun`.
    """
    if source is not None and not rerun:
        raise BadInput("--source is the data to replay again. Add --rerun.")
    if against is not None and rerun:
        raise BadInput("--rerun repeats the run as it was, and --against changes its rule. Use one at a time.")
    if expect is not None and not re.fullmatch(r"\s*[0-9a-fA-F]{64}\s*", expect):
        raise BadInput(f'--expect: "{expect:.70}" is not a digest. Give all its 64 characters.')
    auditor = _Auditor(expect and expect.strip().lower(), rerun, Substitution(against, keys or {}, learner), source)
    try:
        log = auditor.open(run)
        try:
            auditor.check(log, _scenario(run, log, trust_code, objects), progress)
        except (Diverged, BadInput):
            auditor.check_files()  # Files are hashed as they are read, and damage to any of them comes first.
            raise
        auditor.check_files()
    except Unstarted:
        auditor.gaps.append("anything: the run was stopped before it wrote its settings")
    except Damaged as error:
        return auditor.report("damaged", Fault(message=str(error)))
    except Diverged as error:
        return auditor.report("diverged", error.fault)
    return auditor.report("incomplete" if auditor.gaps else "verified", None)


def _scenario(run: object, log: Log, trust_code: bool, objects: Iterable[object]) -> Scenario:
    """A Run brings the objects that it was made with, and the trust with which it was made or opened."""
    if isinstance(run, Run) and run.out is None:
        return run.scenario
    scenario = scenario_of(log, trust_code or (isinstance(run, Run) and run.scenario.library.trusts_code), objects)
    if isinstance(run, Run):
        scenario.library.objects = run.scenario.library.objects | scenario.library.objects
    return scenario


@define
class _Auditor:
    expect: str | None
    reruns: bool
    substitution: Substitution
    source: Any
    log: Log | None = None
    recomputation: Recomputation | None = None
    checked: list[str] = field(factory=list)
    gaps: list[str] = field(factory=list)
    """What is unchecked, and keeps the verdict from being `verified`."""
    limits: list[str] = field(factory=list)

    def open(self, run: Run | str | PathLike[str]) -> Log:
        folder = run.out if isinstance(run, Run) else Path(run)
        self.log = log = run.log if folder is None else open_log(folder)  # type: ignore[union-attr]
        if log.seal is None or (isinstance(log, FolderLog) and log.is_cut):
            self.gaps.append("the rest of the run: it was stopped before its end. Carry it on with --resume")
        if isinstance(log, FolderLog) and log.seal is not None and (strays := log.strays()):
            raise Damaged(f"{strays[0]}: the journal does not name it")
        return log

    def check_files(self) -> None:
        if isinstance(self.log, FolderLog):
            self.log.verify_files()
            self.checked.insert(
                0, f"the journal's chain of hashes, and the hashes of its {len(self.log.files):,} files"
            )

    def check(self, log: Log, scenario: Scenario, progress: Progress | None) -> None:
        require_cast(log, scenario)
        if self.source is not None and scenario.settings.source is None:
            raise BadInput("--source: this run is no replay, and reads no data. Remove it.")
        if log.header.log != "summary":
            self._recompute(log, scenario, progress)
        else:
            self._check_summary(log)
        if log.seal is not None:
            require_whole(log, scenario)
            self.checked.append(f"no trial of the {log.header.trials:,} is missing, and the seal is theirs")
        if self.expect is not None and log.seal is not None:
            if log.seal.digest != self.expect:
                raise Damaged(f"its digest is {log.seal.digest}, and not the expected {self.expect}")
            self.checked.append("the digest is the expected one")
        if self.reruns:
            rerun(log, scenario, self.source, progress)
            how = f"within a tolerance of {TOLERANCE:g}" if is_foreign(log.header) else "bit for bit"
            self.checked.append(f"each finished trial, simulated again from its seed, gives the log {how}")
        elif self.expect is None or log.seal is None:
            self.limits.append(coverage.UNKEYED)
        if stopped := len({stream.trial for stream in log.streams.values() if stream.status in ("failed", "diverged")}):
            self.limits.append(f"any result of the trials that failed or diverged, as {stopped:,} did: they have none")
        if log.checkpoints:
            self.limits.append("what the checkpoints hold, beyond their hashes. Only explain and --resume use them")
        self._check_code(log, scenario)

    def _recompute(self, log: Log, scenario: Scenario, progress: Progress | None) -> None:
        self.recomputation = done = Recomputation(log)
        against, settings = self.substitution.kind, scenario.at(0).settings
        try:
            done.run(scenario, self.substitution, progress)
        except Diverged:
            self._check_code(log, scenario)
            raise
        except BadInput as error:
            if against is not None or isinstance(error, UntrustedCode | TooLarge):
                raise
            raise Damaged(f"journal.jsonl: its settings cannot have made this log: {error}") from None
        self.checked += coverage.of_recomputing(log, settings, done.comparer.updates, done.inexact, against)
        if not self.reruns:
            self.limits += coverage.left_by_recomputing(log, settings, against)
            self.gaps += [
                f"how {stream.actor}, {trial_name(stream)} ended: it failed inside a step. Add --rerun"
                for stream in done.unsettled[:10]
            ]

    def _check_summary(self, log: Log) -> None:
        if self.substitution.kind is not None:
            raise BadInput("--against: this run kept only a summary, and no updates. Run it again with --log parquet.")
        for stream in log.ordered():
            require_returns(log, stream)
            require_digest(log, stream)
        self.checked.append("the reported returns follow from the episodes")
        if not self.reruns:
            self.gaps.append("any update or final value: a summary log holds no steps. Add --rerun")

    def _check_code(self, log: Log, scenario: Scenario) -> None:
        for name, sha256 in scenario.library.code.items():
            if log.header.code.get(name) != sha256:
                raise Damaged(f'the source of "{name}" is not the one whose hash the journal holds')
            self.checked.append(f'the source of "{name}" has the logged hash')

    def report(self, verdict: Verdict, fault: Fault | None) -> Audit:
        seal, done = self.log and self.log.seal, self.recomputation
        return Audit(
            verdict=verdict,
            digest=seal.digest if seal else None,
            steps=0 if done is None else done.steps,
            updates=0 if done is None else done.comparer.updates,
            first_fault=fault,
            checked=tuple(self.checked),
            not_checked=(*self.gaps, *self.limits) if fault is None else ("anything after the first fault",),
        )

"""Whether a log holds every trial that its settings ask for, and whether its digests are those of its rows."""

from itertools import product

from attrs import evolve

from sim.auditing.comparer import require_same
from sim.auditing.origins import is_human
from sim.auditing.rows import length
from sim.auditing.verdict import Diverged, Fault, diverged, mismatch, trial_name
from sim.engine.returns import Returns
from sim.hosting.casts import is_model
from sim.journal.digest import TableDigest, run_digest, stream_digest
from sim.journal.faults import Damaged
from sim.journal.log import Log
from sim.journal.records import OWNER, StreamState, Table
from sim.journal.spaces import encode_space
from sim.scenario.scenario import Scenario
from sim.scenario.settings import Settings


def require_digest(log: Log, stream: StreamState, recomputed: str | None = None) -> None:
    """Hold a stream's digest to its rows. These need no second reading if recomputing gave that very digest."""
    if not log.has_stopped(stream) or recomputed == stream.digest:
        return
    tables: dict[tuple[str, Table], TableDigest] = {}
    for name, table in product({stream.actor, *stream.learners}, OWNER):
        digest = tables[name, table] = TableDigest()
        for columns in log.blocks(stream.trial, name, table):
            digest.add(columns, length(columns))
    if stream_digest(encode_space(log.space(stream)).digest, tables) != stream.digest:
        raise Damaged(f"{stream.actor}, {trial_name(stream)}: its digest is not that of its rows")


def require_returns(log: Log, stream: StreamState) -> None:
    """Hold a stream's summary to its episodes, which is all that a summary log allows."""
    returns = Returns()
    for columns in log.blocks(stream.trial, stream.actor, "episodes"):
        returns.add(columns["return"])
    found = evolve(stream, mean_return=returns.mean(), recent_return=returns.recent_mean())
    require_same(stream, stream.actor, stream, found, "mean_return", "recent_return")


def require_cast(log: Log, scenario: Scenario) -> None:
    """Require each stream to be one that the settings ask for, with their γ and their learners."""
    point, settings = 0, scenario.at(0).settings
    for stream in log.ordered():
        if stream.point != point:
            point, settings = stream.point, scenario.at(stream.point).settings
        is_live = settings.source is None
        if stream.actor not in settings.actors or (is_live and not 0 <= stream.seed - settings.seed < settings.seeds):
            raise diverged(stream, stream.actor, "the settings ask for no such trial")
        acting = {stream.actor} & settings.learners.keys() if is_live else set()
        if stream.learners.keys() != (names := acting | set(settings.watchers_of(stream.actor))):
            raise mismatch(stream, stream.actor, "learners", sorted(stream.learners), sorted(names), table="journal")
        if is_live and stream.gamma != (gamma := 1.0 if (own := settings.gamma_of(stream.actor)) is None else own):
            raise mismatch(stream, stream.actor, "gamma", stream.gamma, gamma, table="journal")


def require_whole(log: Log, scenario: Scenario) -> None:
    """Require of a sealed log that no trial is missing or cut short, and that the seal is theirs."""
    assert log.seal is not None
    streams, point, settings = log.ordered(), 0, scenario.at(0).settings
    if settings.source is None:
        present = {(stream.point, stream.actor, stream.seed) for stream in streams}
        seeds = range(settings.seed, settings.seed + settings.seeds)
        for wanted in product(range(scenario.points), settings.actors, seeds):
            if wanted not in present:
                message = "{1}, seed {2}, point {0}: the log is sealed without this trial".format(*wanted)
                raise Diverged(Fault(message=message, point=wanted[0], learner=wanted[1], seed=wanted[2]))
        if len(present) != len(streams):
            raise Diverged(Fault(message="the log holds a trial twice"))
    if (trials := len({stream.trial for stream in streams})) != log.header.trials:
        raise Diverged(Fault(message=f"the log is sealed with {trials:,} of its {log.header.trials:,} trials"))
    for stream in streams:
        if stream.point != point:
            point, settings = stream.point, scenario.at(stream.point).settings
        if not log.has_stopped(stream) or not _keeps_budget(stream, settings):
            raise diverged(stream, stream.actor, "it did not stop where its budget ran out")
    if log.seal.digest != run_digest(log.header, streams) or log.seal.steps != sum(each.steps for each in streams):
        raise Damaged("journal.jsonl: its seal is not that of its settings and trials")


def _keeps_budget(stream: StreamState, settings: Settings) -> bool:
    # A model may run out of events, and a player may stop.
    if stream.status != "done" or settings.source is not None or is_model(settings) or is_human(settings, stream.actor):
        return True
    spent = [(stream.steps, settings.steps), (stream.episodes, settings.episodes)]
    is_over = any(done > budget for done, budget in spent if budget)
    return not is_over and any(done >= budget for done, budget in (*spent, (stream.time, settings.until)) if budget)

"""The source of an evaluation, with the behaviour's probabilities settled."""

from contextlib import suppress
from os import PathLike
from typing import Any, Self

from attrs import asdict, evolve, frozen

from learners.errors import BadInput, BadKey
from learners.keys import Keys, configure
from sim.evaluation.gathering import Gathered, gather
from sim.runs.run import Run, open_run
from sim.sources.inputs import is_run, items_in
from sim.sources.opening import open_source
from sim.sources.options import SourceOptions
from sim.sources.recording import Source
from sim.sources.run_folder import source_in
from sim.tables.origin import episodes_hash

_MENDS = "--behaviour estimate, --behaviour uniform, --behaviour FILE or --column probability=COLUMN"


@frozen(eq=False)
class Reading:
    data: Any
    options: SourceOptions
    source: Source
    log: Gathered
    probabilities: str

    @classmethod
    def of(cls, data: Any, keys: Keys, gamma: float | None, policy_gamma: float | None) -> Self:
        """Read the data. With `holdout`, it is the held-out episodes that are kept."""
        options, items = configure(SourceOptions, keys), items_in(data)
        data = open_run(items[0]) if len(items) == 1 and is_run(items[0]) else data
        if not isinstance(data, Run | Source):
            source = open_source(data, options, policy_gamma if gamma is None else gamma, held_out=True)
            return cls(data, options, source, gather(source), _required(source.behaviour, _MENDS))
        for key in keys.keys() - {"actor"} - ({"behaviour"} if options.behaviour == "estimate" else set()):
            raise BadKey(key, "this source has been read already. Remove it, or give it to `load` or to an export.")
        source = data if isinstance(data, Source) else source_in(data.log, options.actor, gamma)
        if gamma not in (None, source.gamma):
            raise BadKey("gamma", f"this source was loaded with {source.gamma:g}. Load it again with {gamma}.")
        replayed = {} if isinstance(data, Source) else data.scenario.settings.source or {}
        is_estimated = "estimate" in (options.behaviour, replayed.get("behaviour"))
        log = gather(source, 1 if isinstance(data, Source) else data.scenario.settings.passes)
        if is_estimated and log.space.dimension:
            raise BadKey("behaviour", "estimating it counts visits to each state, which vectors do not repeat.")
        logged = source.behaviour or ("logged" if source.has_probabilities else None)
        return cls(
            data, options, source, log, _required("estimated" if is_estimated else logged, "--behaviour estimate")
        )

    @property
    def name(self) -> str:
        names = [
            str(item) for item in items_in(getattr(self.data, "out", self.data)) if isinstance(item, str | PathLike)
        ]
        return (names[0] + (f" and {len(names) - 1:,} more" if names[1:] else "")) if names else "the data given"

    def ready(self, log: Gathered) -> Gathered:
        """Return episodes to judge on, with probabilities that are estimated from those episodes if at all."""
        return log.with_estimated_probabilities() if self.probabilities == "estimated" else log

    def hash_of_the_rest(self) -> str | None:
        """Return the `episodes_hash` of the episodes that `holdout` keeps from being judged."""
        if self.options.holdout is None or (rest := self.as_read_with(asdict(self.options))) is None:
            return None
        return episodes_hash(block.episodes for recording in rest.recordings for block in recording.blocks())

    def as_read_with(self, theirs: Keys) -> Source | None:
        """Return the episodes that a run with these source options would have learned from, if that can be told."""
        if isinstance(self.data, Run | Source):
            return self.source
        with suppress(BadInput):
            split = configure(SourceOptions, {key: theirs[key] for key in ("holdout", "by") if theirs.get(key)})
            return open_source(self.data, evolve(self.options, holdout=split.holdout, by=split.by), self.source.gamma)
        return None


def _required(probabilities: str | None, mend: str) -> str:
    if probabilities is None:
        raise BadInput(
            "the log does not say with what probability each action was chosen, and the estimators need that. "
            f"Add {mend}."
        )
    return probabilities

"""A run's own steps as a source."""

from collections.abc import Iterator
from functools import partial

import numpy as np
from attrs import asdict, evolve

from learners.episodes import episodes_in
from learners.errors import BadInput, BadKey, suggestion
from learners.space import Space
from learners.steps import Steps, discounts
from sim.journal.log import Log
from sim.journal.records import StreamState
from sim.journal.steps import logged_steps
from sim.sources.behaviour import estimated
from sim.sources.options import SourceOptions
from sim.sources.recording import Block, Recording, Source


def run_source(log: Log, options: SourceOptions, gamma: float | None) -> Source:
    """Return a run's steps. Its columns and ends are known, so few options apply."""
    for key, value in asdict(options).items():
        if key != "actor" and value != getattr(SourceOptions(), key) and (key, value) != ("behaviour", "estimate"):
            raise BadKey(key, "this is for data files, and the source is a run. Remove it, or export the run's steps.")
    source = source_in(log, options.actor, gamma)
    if options.behaviour is None:
        return source
    recordings = tuple(map(_with_estimated_probabilities, source.recordings))
    return evolve(source, recordings=recordings, has_probabilities=True, behaviour="estimated")


def _with_estimated_probabilities(recording: Recording) -> Recording:
    space = recording.space
    counts = np.zeros((space.states, len(space.actions)), np.int64)
    for block in () if space.dimension else recording.blocks():
        np.add.at(counts, (block.steps.state.data, block.steps.action), 1)
    chances = estimated(space, counts)

    def blocks() -> Iterator[Block]:
        for block in recording.blocks():
            columns = block.steps.columns()
            yield Block(Steps(space, columns | {"probability": chances(columns)}), block.episodes)

    return evolve(recording, blocks=blocks)


def source_in(log: Log, actor: str | None, gamma: float | None) -> Source:
    """Return each of an actor's trials as a recording."""
    if log.header.log == "summary":
        raise BadInput("this run kept only a summary, and no steps. Run it again with --log parquet.")
    streams = [stream for stream in _streams_of(log, actor) if stream.steps]
    if not streams:
        raise BadInput(f"this run holds no steps. {'Use another.' if log.seal else 'Finish it with --resume.'}")
    if len({stream.point for stream in streams}) > 1:
        raise BadInput("this run is a sweep. Export the steps of one point with `export --point`, and replay those.")
    gamma = streams[0].gamma if gamma is None else gamma
    spaces = {stream.space: log.space(stream) for stream in {stream.space: stream for stream in streams}.values()}
    if gamma != streams[0].gamma and any(space.timed_rewards for space in spaces.values()):
        raise BadInput(f"rewards fall inside this run's steps, discounted by γ = {streams[0].gamma}. Use that γ.")
    recordings = tuple(
        Recording(
            seed=stream.seed,
            label=stream.label,
            space=spaces[stream.space],
            steps=stream.steps,
            blocks=partial(_blocks, log, stream, spaces[stream.space], gamma),
        )
        for stream in streams
    )
    has_probabilities = not np.isnan(next(logged_steps(log, streams[0])).probability[0])
    identity = "" if log.seal is None else log.seal.digest
    return Source(
        recordings=recordings,
        gamma=gamma,
        has_probabilities=has_probabilities,
        behaviour="logged" if has_probabilities else None,
        hashes={"run": identity},
        fingerprint=f"{identity}/{streams[0].actor}",
        notes=() if log.seal else ("The run is incomplete: only the steps that it had logged are replayed.",),
    )


def _streams_of(log: Log, actor: str | None) -> list[StreamState]:
    actors = list(dict.fromkeys(stream.actor for stream in log.ordered()))
    if actor is None and len(actors) > 1:
        raise BadInput(f"this run holds the steps of {', '.join(actors)}. Choose one, as in --actor {actors[0]}.")
    if actor is not None and actor not in actors:
        raise BadInput(f'--actor: no one called "{actor}" acted in this run. {suggestion(actor, actors)}')
    return [stream for stream in log.ordered() if actor in (None, stream.actor)]


def _blocks(log: Log, stream: StreamState, space: Space, gamma: float) -> Iterator[Block]:
    totals = np.zeros(max(1, len(space.lanes)))
    for steps in logged_steps(log, stream):
        if gamma != stream.gamma:
            steps = Steps(space, steps.columns() | {"discount": discounts(gamma, steps.duration)})
        yield Block(steps, episodes_in(steps, totals))

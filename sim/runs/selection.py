"""Choosing some of a run's rows."""

from collections.abc import Collection, Iterator
from typing import TYPE_CHECKING

from attrs import frozen

from learners.errors import BadInput, suggestion
from sim.journal.records import StreamState

if TYPE_CHECKING:
    from sim.runs.run import Run

Numbers = int | Collection[int] | None


@frozen(kw_only=True)
class Selection:
    learner: str | None = None
    """A learner or a behaviour. For steps and episodes, a watcher stands for the actor that it watches."""
    seed: Numbers = None
    point: Numbers = None
    episode: Numbers = None
    state: str | int | None = None

    def of(self, run: "Run", table: str) -> Iterator[tuple[StreamState, str]]:
        """Yield each chosen trial, with the name of whoever owns the table's rows in it."""
        names = dict.fromkeys(name for stream in run.streams for name in (*stream.learners, stream.actor))
        if self.learner is not None and self.learner not in names:
            raise BadInput(f'--learner: this run has no "{self.learner}". {suggestion(self.learner, names)}')
        streams = run.streams
        for option in ("seed", "point"):
            chosen = [stream for stream in streams if includes(getattr(self, option), getattr(stream, option))]
            if streams and not chosen:
                known = [getattr(stream, option) for stream in streams]
                raise BadInput(f"--{option}: this run has no such {option}. Choose from {min(known)} to {max(known)}.")
            streams = chosen
        for stream in streams:
            if table not in ("steps", "episodes"):
                yield from ((stream, name) for name in stream.learners if self.learner in (None, name))
            elif self.learner in (None, stream.actor, *stream.learners):
                yield stream, stream.actor


def includes(numbers: Numbers, number: int) -> bool:
    return numbers is None or (number == numbers if isinstance(numbers, int) else number in numbers)

"""What the journal says. docs/log-format.md describes each record."""

from typing import Any, Literal, NamedTuple

from attrs import field, frozen

FORMAT = 1
JOURNAL = "journal.jsonl"
LogMode = Literal["parquet", "jsonl", "summary"]
Table = Literal["steps", "updates", "episodes", "values", "measures"]
Status = Literal["running", "done", "diverged", "failed"]
OWNER: dict[Table, str] = {
    "steps": "actor",
    "episodes": "actor",
    "updates": "learner",
    "values": "learner",
    "measures": "learner",
}
FOLDERS = (*OWNER, "spaces", "checkpoints", "inputs")


@frozen
class File:
    path: str
    """Relative to the run's folder."""
    sha256: str
    bytes: int


@frozen(kw_only=True)
class Header:
    """The first record, and again the first after each `--resume`."""

    format: int = FORMAT
    log: LogMode
    name: str
    title: str = ""
    overrides: list[str] = field(factory=list)
    scenario: dict[str, Any]
    trials: int
    inputs: dict[str, File] = field(factory=dict)
    """Copies of the files that the scenario names, by those names."""
    code: dict[str, str] = field(factory=dict)
    """The SHA-256 of each plug-in's source."""
    sources: dict[str, str] = field(factory=dict)
    """The SHA-256 of each data file replayed."""
    source_fingerprint: str = ""
    notes: list[str] = field(factory=list)
    versions: dict[str, str] = field(factory=dict)
    platform: str = ""


class Piece(NamedTuple):
    """Consecutive rows of a segment: those of one actor or learner in one trial, from its row `start`."""

    trial: int
    name: str
    start: int
    rows: int


@frozen
class Segment:
    table: Table
    file: File
    pieces: list[Piece]


@frozen(kw_only=True)
class LearnerState:
    per_action: bool
    on_policy: bool = False
    defaults: dict[str, Any] = field(factory=dict)
    """The common keys that the scenario left out, as they were taken."""
    status: Status
    updates: int | None = None
    """How many were logged; None in a summary log."""
    closing: int = 0
    """How many of those a batch learner made after the last step. Extending the run withdraws them."""
    message: str = ""
    notes: list[str] = field(factory=list)
    measures: dict[str, float | None] = field(factory=dict)
    """Taken at the trial's end."""


@frozen(kw_only=True)
class StreamState:
    """How far one actor's stream, and the learners that follow it, have come in one trial."""

    trial: int
    point: int
    seed: int
    actor: str
    label: str | None = None
    space: str
    """The file that holds the labels, by its SHA-256."""
    gamma: float
    status: Status
    message: str = ""
    steps: int
    episodes: int
    time: float
    mean_return: float | None
    recent_return: float | None
    """The mean over the last RECENT episodes."""
    starts: list[tuple[int, int]] = field(factory=list)
    """For a replay: the commonest first states, each with its count of episodes."""
    measures: dict[str, float | None] = field(factory=dict)
    learners: dict[str, LearnerState]
    digest: str = ""
    """Set once the stream has stopped."""


RECENT = 100


@frozen
class Checkpoint:
    """The arrays of a trial's compiled parts, when each table had so many `rows` for each name."""

    trial: int
    file: File
    rows: dict[str, dict[Table, int]]


@frozen(kw_only=True)
class Commit:
    """A consistent cut: after it, the updates logged are exactly those that the steps logged gave."""

    segments: list[Segment]
    spaces: list[File] = field(factory=list)
    checkpoints: list[Checkpoint] = field(factory=list)
    streams: list[StreamState]


@frozen
class Seal:
    digest: str
    steps: int


Record = Header | Commit | Seal
EVENTS: dict[type, str] = {Header: "run-start", Commit: "commit", Seal: "seal"}

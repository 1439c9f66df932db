"""What `replay` says of what its learners found."""

from collections.abc import Iterator

from sim.cli.output import number, table
from sim.runs.findings import Finding, findings
from sim.runs.run import Run

_SHOWN_ROWS = 60
_SHOWN_DISAGREEMENTS = 4


def replay_parts(run: Run) -> Iterator[str]:
    returns = [stream.mean_return for stream in run.streams if stream.mean_return is not None]
    mean = f"; the log's mean undiscounted return is {number(sum(returns) / len(returns))}" if returns else ""
    yield f"gamma = {number(run.streams[0].gamma)}, passes = {run.scenario.settings.passes}{mean}"
    found = findings(run)
    rows = [(f.name, f.settings, f.start_value, f.start_action, f.states, f.disagreements) for f in found[:_SHOWN_ROWS]]
    header = ["", "settings", "start value", "best first action", "states", "disagrees in"]
    yield table(header, rows, drops_empty=True)
    if remarks := dict.fromkeys(f"{finding.name} {finding.remark}" for finding in found if finding.remark):
        yield "\n".join(remarks)
    yield from (_disagreements(finding) for finding in found[:_SHOWN_DISAGREEMENTS] if finding.examples)


def _disagreements(finding: Finding) -> str:
    header = ["state", "mostly chosen", "share", "recommended", "share", "rows"]
    rows = [
        (
            each.state,
            each.usual,
            f"{each.usual_share:.0%}",
            each.recommended,
            f"{each.recommended_share:.0%}",
            each.visits,
        )
        for each in finding.examples
    ]
    return f"Where {finding.name} disagrees with the log, most visited first:\n{table(header, rows)}"

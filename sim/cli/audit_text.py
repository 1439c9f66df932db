"""An audit's verdict, for people."""

import shlex
from pathlib import Path

from sim.auditing.verdict import Audit

_MEANINGS = {
    "verified": "the log is intact, and its numbers follow from its steps and settings.",
    "incomplete": "nothing is wrong with what could be checked, but that is not all.",
}


def audit_text(audit: Audit, run: Path) -> str:
    fault = audit.first_fault
    lines = [f"{audit.verdict}: {_MEANINGS[audit.verdict] if fault is None else _one_line(fault.message)}"]
    if fault is not None and fault.update is not None:
        where = [str(run), "--learner", str(fault.learner), "--seed", str(fault.seed), "--point", str(fault.point or 0)]
        lines.append(f"To see that update: tdlab explain {shlex.join(where)} --update {fault.update}")
    for heading, items in (("Checked", audit.checked), ("Not checked", audit.not_checked)):
        if items:
            lines += ["", f"{heading}:", *(f"  - {_one_line(item)}" for item in items)]
    return "\n".join([*lines, *(["", f"Digest: {_one_line(audit.digest)}"] if audit.digest else [])])


def _one_line(text: str) -> str:
    """A log's own words must not pass for a line of the verdict."""
    return text.replace("\n", " ")

"""Writing a report: one page that works offline, and each figure as SVG and PNG."""

import html
from os import PathLike
from pathlib import Path

from learners.errors import BadInput
from sim.evaluation.result import is_evaluation, load_evaluation
from sim.reporting.chart import rendered
from sim.reporting.document import Document
from sim.reporting.evaluation_report import evaluation_document
from sim.reporting.run_report import run_document
from sim.reporting.solution_report import solution_document
from sim.runs.run import Run, open_run
from sim.solution_file import is_solution, load_solution

PAGE = "index.html"
_SIGNATURE = b'<meta name="generator" content="tdlab">'
Folder = str | PathLike[str]


def report(run: Run | Folder, out: Folder | None = None, *, trust_code: bool = False) -> Path:
    """Write the report of a run, or of the folder that `run`, `replay`, `solve` or `evaluate` saved; return its page.

    It goes into `out`, or the folder's own `report`. Code that a log names is run only with `trust_code`.
    """
    folder = _destination(run.out if isinstance(run, Run) else Path(run), out)
    document = document_of(run, trust_code)
    folder.mkdir(parents=True, exist_ok=True)
    drawings = {}
    for chart in document.charts:
        _write(folder / f"{chart.name}.png", rendered(chart.figure, "png"))
        chart.figure.set_layout_engine(None)  # Laying out is half the work of drawing, and is done.
        drawings[chart.name] = rendered(chart.figure, "svg")
        _write(folder / f"{chart.name}.svg", drawings[chart.name])
    _write(folder / PAGE, document.html(drawings, has_files=True).encode(errors="backslashreplace"))
    return folder / PAGE


def document_of(run: Run | Folder, trust_code: bool = False) -> Document:
    if isinstance(run, Run):
        return run_document(run)
    if is_solution(run):
        return solution_document(load_solution(run))
    if is_evaluation(run):
        return evaluation_document(load_evaluation(run))
    return run_document(open_run(run, trust_code=trust_code))


def embedded(run: Run) -> str:
    """Return a run's page in a frame of its own, so that its style leaves the notebook's alone."""
    document = document_of(run)
    page = document.html({chart.name: rendered(chart.figure, "svg") for chart in document.charts}, has_files=False)
    style = "width: 100%; height: 44rem; border: 0; resize: vertical"
    return f'<iframe title="{html.escape(repr(run))}" sandbox style="{style}" srcdoc="{html.escape(page)}"></iframe>'


def _destination(home: Path | None, out: Folder | None) -> Path:
    if out is not None:
        folder = Path(out)
    elif home is None:
        raise BadInput("this run is only in memory, so its report has no folder to go in. Give one as `out`.")
    elif (folder := home / "report").is_symlink():
        raise BadInput(f"{folder} is a link, which may lead anywhere. Remove it, or give --out another folder.")
    if folder.exists() and not folder.is_dir():
        raise BadInput(f"{folder} is a file, and a report needs a folder. Give --out another name.")
    if out is not None and (folder / PAGE).is_file() and _SIGNATURE not in (folder / PAGE).read_bytes():
        raise BadInput(f"{folder / PAGE} is not a report of tdlab's, and is left alone. Give --out another folder.")
    return folder


def _write(path: Path, data: bytes) -> None:
    """Replace a file, and never what a link of its name leads to."""
    path.unlink(missing_ok=True)
    with path.open("xb") as file:
        file.write(data)

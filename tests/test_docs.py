"""Each page's examples run, in order, in an empty folder that holds the sample logs."""

import re
import shlex
import shutil
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
BLOCK = re.compile(r"(?:<!-- (skip|file: \S+) -->\n+)?^```(\w*)\n(.*?)^```", re.DOTALL | re.MULTILINE)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_the_examples_run(page, tdlab, monkeypatch):
    monkeypatch.setattr(sys, "path", [*sys.path, str(Path.cwd())])
    shutil.copytree(ROOT / "logs", "logs", ignore=lambda folder, names: [n for n in names if Path(folder, n).is_dir()])
    names = {"__name__": "example"}
    for mark, language, code in BLOCK.findall(page.read_text("utf-8")):
        if mark.startswith("file: "):
            Path(mark.removeprefix("file: ")).write_text(code, "utf-8")
        elif not mark and language == "python":
            exec(compile(code, page, "exec"), names)
        elif not mark and language == "sh":
            for line in code.replace("\\\n", " ").splitlines():
                if line.startswith("tdlab "):
                    done = tdlab(*shlex.split(line, comments=True)[1:])
                    assert done.code == 0, f"{line}\n{done.out}{done.err}"


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    prose = BLOCK.sub("", page.read_text("utf-8"))
    targets = [target.partition("#")[0] for target in re.findall(r"\]\((?!https?:)([^)]+)\)", prose)]
    assert [target for target in targets if not (page.parent / target).exists()] == []


def test_the_readme_lists_every_page_and_ci_runs_its_test_command():
    readme = PAGES[0].read_text("utf-8")
    assert [page.name for page in PAGES[1:] if f"(docs/{page.name})" not in readme] == []
    (command,) = (line for line in readme.splitlines() if "bin/pytest" in line)
    assert command in (ROOT / ".ci" / "run").read_text()

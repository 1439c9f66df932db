import html
import os
import re
import shlex
import shutil
import subprocess
import sys
import tomllib
from xml.etree import ElementTree

import matplotlib
import polars as pl
import pytest
from matplotlib.image import imread
from matplotlib.text import Text

import sim
from learners.errors import BadInput
from sim.reporting.document import toml_lines
from tests.sim.reporting.pages import block, words
from tests.sim.studies import cliff

LABELS = ["<script>alert(1)</script>", "$x$", r"$\nonsense{$", "[bold]", "=1+1", "_hidden", "--> \x1b[31m"]
BROWSER = next(filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome", "chrome"))), None)


@pytest.fixture(scope="module")
def saved(tmp_path_factory):
    return sim.run(cliff(seeds=2), tmp_path_factory.mktemp("saved") / "run").out


@pytest.fixture
def folder(saved, tmp_path):
    return shutil.copytree(saved, tmp_path / "run")


def test_the_command_writes_a_page_and_each_figure_twice(tdlab, folder):
    assert tdlab("report", folder).out.strip() == str(folder / "report" / "index.html")
    files = {path.name for path in (folder / "report").iterdir()}
    assert files == {"index.html", "returns.svg", "returns.png", "values.svg", "values.png"}
    page = (folder / "report" / "index.html").read_text("utf-8")
    assert sim.open_run(folder).digest in page
    assert {link for link in re.findall('(?:src|href)="(.*?)"', page) if not link.startswith("data:")} < files


@pytest.mark.parametrize("log", ["parquet", "summary"])
@pytest.mark.parametrize("is_bundled", [True, False])
def test_the_commands_on_the_page_give_the_same_digest(tdlab, tmp_path, is_bundled, log):
    scenario = sim.Scenario.load("cliff-walking", ["seeds=2", "episodes=5"])
    run = sim.run(scenario if is_bundled else scenario.changed({"gamma": 0.9}), tmp_path / "first", log=log)
    page = sim.report(run)
    (tmp_path / "scenario.toml").write_text(block(page, "settings"), "utf-8")
    command, audit = (line for line in block(page, "commands").splitlines() if line.startswith("tdlab"))
    assert ("cliff-walking" in command) == is_bundled
    assert run.digest in tdlab(*shlex.split(command)[1:]).out
    assert tdlab(*shlex.split(audit)[1:]).code == 0


def test_settings_read_back_as_they_were():
    keys = {
        "gamma": 1e-7,
        "environment": {"map": 'S."\n.G', "rewards": {"$": 1}},
        "learners": {"a.b": {"kind": "x\\y\n"}, "": {}},
        "sweep": {"learners.q": [{"alpha": [1, True]}]},
    }
    assert tomllib.loads("\n".join(toml_lines(keys))) == keys


def test_labels_stay_text_in_the_page_and_the_figures(tmp_path):
    rows = [(state, action, float(action == "$x$")) for state in LABELS for action in (*LABELS, LABELS[0])]
    log = pl.DataFrame(rows, ["state", "action", "reward"], orient="row").with_columns(terminated=True)
    learners = [{"kind": "q-learning", "name": name} for name in (LABELS[0], "_$y$")]
    run = sim.replay(log.with_row_index("episode"), learners, gamma=1.0)
    figures = run.figures()
    assert all(label in words(figures["coverage"]) for label in LABELS[1:-1])
    assert "_$y$" in words(figures["values"])
    with_dollars = [text for figure in figures.values() for text in figure.findobj(Text) if "$" in text.get_text()]
    assert with_dollars
    assert not any(text.get_parse_math() for text in with_dollars)
    page = sim.report(run, tmp_path).read_text("utf-8")
    assert "<script" not in page
    assert html.escape(LABELS[0]) in page
    for drawing in tmp_path.glob("*.svg"):
        assert not [element for element in ElementTree.parse(drawing).iter() if "script" in element.tag]


def test_a_link_in_place_of_the_reports_folder_is_not_followed(tdlab, folder, tmp_path):
    (tmp_path / "elsewhere").mkdir()
    (folder / "report").symlink_to(tmp_path / "elsewhere")
    refused = tdlab("report", folder)
    assert (refused.code, list((tmp_path / "elsewhere").iterdir())) == (2, [])
    assert "--out" in refused.err


def test_links_in_place_of_its_files_are_replaced_and_not_written_through(folder, tmp_path):
    (precious := tmp_path / "thesis.txt").write_text("mine")
    (folder / "report").mkdir()
    (folder / "report" / "index.html").symlink_to(precious)
    (folder / "report" / "returns.png").hardlink_to(precious)
    assert not sim.report(folder).is_symlink()
    assert precious.read_text() == "mine"


def test_a_page_that_is_not_a_report_is_never_overwritten(tdlab, folder, tmp_path):
    (tmp_path / "index.html").write_text("my home page")
    assert tdlab("report", folder, "--out", tmp_path).code == 2
    assert (tmp_path / "index.html").read_text() == "my home page"


def test_a_folder_that_is_no_run_is_refused_and_left_as_it_was(tdlab, tmp_path):
    assert tdlab("report", tmp_path).code == 2
    assert not list(tmp_path.iterdir())


def test_a_run_in_memory_needs_a_folder():
    with pytest.raises(BadInput, match="`out`"):
        sim.report(sim.run(cliff()))


@pytest.mark.parametrize("lines_kept", [1, -1])
def test_an_incomplete_run_says_so(folder, lines_kept):
    journal = folder / "journal.jsonl"
    journal.write_bytes(b"".join(journal.read_bytes().splitlines(keepends=True)[:lines_kept]))
    assert "This run is incomplete" in sim.report(folder).read_text("utf-8")


def test_code_that_a_log_names_runs_only_when_trusted(tdlab, tmp_path):
    (tmp_path / "world.py").write_text(
        "from pathlib import Path\nfrom sim.environments.grid import cliff_walking\nPath('ran').touch()\n"
    )
    sim.run(cliff(environment={"kind": f"{tmp_path}/world.py:cliff_walking"}), tmp_path / "run")
    (tmp_path / "ran").unlink()
    page = tmp_path / "run" / "report" / "index.html"
    assert tdlab("report", "run").code == 0
    assert not (tmp_path / "ran").exists()
    assert "is left out" in page.read_text("utf-8")
    assert "greedy value" not in page.read_text("utf-8")
    assert tdlab("report", "run", "--trust-code").code == 0
    assert (tmp_path / "ran").exists()
    assert "greedy value" in page.read_text("utf-8")


def test_a_notebook_gets_the_page_and_figures_and_keeps_its_matplotlib():
    before, had_pyplot = dict(dict.items(matplotlib.rcParams)), "matplotlib.pyplot" in sys.modules
    run = sim.run(cliff())
    assert run.digest in run._repr_html_()
    assert run.figures()["returns"]._repr_png_().startswith(b"\x89PNG")
    assert dict(dict.items(matplotlib.rcParams)) == before
    assert ("matplotlib.pyplot" in sys.modules) == had_pyplot


@pytest.mark.skipif(BROWSER is None, reason="no Chromium or Chrome is on PATH")
def test_a_browser_draws_both_learners_curves_from_the_page_alone(tmp_path):
    run = sim.run(sim.Scenario.load("cliff-walking", ["seeds=5"]), jobs=1)
    page = shutil.move(sim.report(run, tmp_path / "report"), tmp_path / "alone.html")
    flags = "--headless --disable-gpu --disable-quic --no-first-run --disable-background-networking"
    flags += " --disable-component-update --disable-sync --window-size=1000,700"
    flags += " --no-sandbox" * (hasattr(os, "geteuid") and os.geteuid() == 0)
    places = [f"--user-data-dir={tmp_path / 'profile'}", f"--screenshot={tmp_path / 'seen.png'}", page.as_uri()]
    subprocess.run([BROWSER, *flags.split(), *places], check=True, capture_output=True, timeout=120)
    pixels = imread(tmp_path / "seen.png")[..., :3] * 255
    sarsa, q_learning = ((abs(pixels - rgb).max(axis=2) < 12).nonzero()[0] for rgb in ((0, 114, 178), (213, 94, 0)))
    assert min(len(sarsa), len(q_learning)) > 500
    assert sarsa.mean() < q_learning.mean()  # Higher on the page.

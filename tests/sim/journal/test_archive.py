import shutil
from pathlib import Path

import pytest

import sim
from sim.journal.records import FORMAT
from tests.sim.journal.checker import check
from tests.sim.journal.forging import edit_journal, plant
from tests.sim.studies import cliff

ARCHIVE = Path(__file__).parent / "archive"


@pytest.mark.parametrize("log", ["parquet", "jsonl", "summary"])
@pytest.mark.parametrize("version", range(1, FORMAT + 1))
def test_an_archived_log_of_each_format_is_verified_by_both_checkers(version, log):
    found = sim.audit(folder := ARCHIVE / f"format-{version}" / log, rerun=log == "summary")
    assert (found.verdict, found.digest) == ("verified", check(folder)[0])


@pytest.mark.parametrize("log", ["parquet", "jsonl"])
def test_a_checker_written_from_the_docs_agrees_about_a_new_log(tmp_path, log):
    run = sim.run(cliff(steps=300, seeds=2, stretch=50, measure=True), tmp_path, log=log)
    assert check(tmp_path) == (run.digest, 600)
    plant(tmp_path, "updates", 3, "after", lambda value: value + 1)
    with pytest.raises(AssertionError):
        check(tmp_path)


def test_a_newer_format_is_refused_by_name(tdlab):
    edit_journal(shutil.copytree(ARCHIVE / "format-1" / "jsonl", Path("run")), lambda e: e[0].update(format=99, more=1))
    done = tdlab("audit", "run")
    assert (done.code, "log format 99" in done.err) == (2, True)

"""A formula's error is no blank, which would pass for false, for a missing next state or for an empty row."""

import pytest
import xlsxwriter

import sim
from learners.errors import BadInput

HEADER = ["episode", "state", "action", "reward", "next_state", "terminated", "extra"]


def workbook(folder, error, *spoilt):
    """Two episodes of one step, of which the second has an error in some columns."""
    with xlsxwriter.Workbook(folder / "a.xlsx") as book:
        sheet = book.add_worksheet()
        for row, cells in enumerate([HEADER, [1, "a", "x", 1 / 3, "b", True, 5], [2, "a", "x", 1, "b", True, 5]], 1):
            sheet.write_row(row, 1, cells)
        for name in spoilt:
            sheet.write_formula(3, 1 + HEADER.index(name), "=1/0", None, error)
    return folder / "a.xlsx"


@pytest.mark.parametrize("error", ["#DIV/0!", "#N/A"])
@pytest.mark.parametrize("spoilt", [["terminated"], ["next_state"], ["reward"], HEADER], ids="+".join)
def test_an_error_in_a_column_that_is_read_is_refused(tmp_path, error, spoilt):
    with pytest.raises(BadInput, match=f"row 4: {spoilt[0]} holds the error {error}"):
        sim.load(workbook(tmp_path, error, *spoilt), 1.0, blank_reward=0)


@pytest.mark.parametrize("options", [{"where": "extra > 0"}, {"column": {"terminated": "extra > 0"}}])
def test_so_is_one_that_an_expression_reads(tmp_path, options):
    with pytest.raises(BadInput, match="row 4: extra holds the error #REF!"):
        sim.load(workbook(tmp_path, "#REF!", "extra"), 1.0, **options)


def test_errors_that_are_not_read_do_no_harm(tmp_path):
    path = workbook(tmp_path, "#DIV/0!", "reward")
    assert sim.inspect(path, where="episode = 1").returns.mean == 1 / 3
    assert sim.inspect(path, column={"reward": "extra"}).returns.mean == 5


def test_an_error_saved_as_text_is_not_false(tmp_path):
    with xlsxwriter.Workbook(tmp_path / "a.xlsx") as book:
        sheet = book.add_worksheet()
        for row, cells in enumerate([HEADER, [1, "a", "x", 1, "b", True], [2, "a", "x", 1, "b", "#N/A"]]):
            sheet.write_row(row, 0, cells)
    with pytest.raises(BadInput, match="row 3: terminated holds the error #N/A"):
        sim.load(tmp_path / "a.xlsx", 1.0)
    (tmp_path / "a.csv").write_text("state,action,reward,terminated\na,x,1,#N/A\n")
    with pytest.raises(BadInput, match='row 2: terminated is "#N/A"'):
        sim.load(tmp_path / "a.csv", 1.0)

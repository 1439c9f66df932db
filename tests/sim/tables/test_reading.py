import io
import lzma
import zipfile

import polars as pl
import pytest
import xlsxwriter

from learners.errors import BadInput
from sim.tables.reading import read_table
from sim.tables.spreadsheet import guard, unguard
from tests.sim.sources.logs import written

CLEAN = "state,reward\ncafé,1200.5\n7,-2\n"


def zipped(text):
    with zipfile.ZipFile(packed := io.BytesIO(), "w") as archive:
        archive.writestr("inner.csv", text)
    return packed.getvalue()


@pytest.mark.parametrize(
    ("name", "content", "rows"),
    [
        ("a.csv", CLEAN.encode("utf-8-sig"), [2, 3]),
        ("a.csv", CLEAN.encode("cp1252"), [2, 3]),
        ("a.txt", CLEAN.replace(",", "\t").encode("utf-16"), [2, 3]),
        ("a.CSV", CLEAN.replace("\n", "\r").encode(), [2, 3]),
        ("a.txt", '"State "\t"REWARD"\r\n"cafe\u0301"\t"1,200.5"\n\n"7.0"\t"−2"\r'.encode(), [2, 4]),
        ("a.csv", "sep=;\nA title;\n\nstate;reward;\ncafé;1.200,5;\n7;-2;\n;;\n".encode(), [5, 6]),
        ("a.csv", 'note, state, reward\n"two\nlines", "café", 1.2005e3\n  \n5" nail, 7, -2'.encode(), [2, 4]),
        ("a.csv.xz", lzma.compress(CLEAN.encode()), [2, 3]),
        ("a.zip", zipped(CLEAN), [2, 3]),
        ("a.jsonl", '{"state": "café", "reward": 1200.5}\n\n{"State": 7, "reward": -2}'.encode(), [1, 3]),
        ("a.json", '{"state": ["café", 7], "reward": [1200.5, "-2"]}'.encode(), [1, 2]),
        ("a.json", '{"state": {"0": "café", "1": 7}, "reward": {"0": 1200.5, "1": -2}}'.encode(), [1, 2]),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_files_as_people_save_them_read_alike_with_true_rows(tmp_path, name, content, rows):
    table = read_table(written(tmp_path, content, name), ("state", "reward"))
    assert (table.labels("state").to_list(), table.numbers("reward").tolist()) == (["café", "7"], [1200.5, -2])
    assert table.rows.tolist() == rows


def test_a_workbook_keeps_every_digit_and_its_rows_below_a_title(tmp_path):
    with xlsxwriter.Workbook(tmp_path / "a.xlsx") as book:
        book.add_worksheet("About").write(0, 0, "Nothing here")
        sheet = book.add_worksheet()
        for row, cells in {1: ["Title"], 3: ["State", "Reward"], 4: ["007", 1 / 3], 6: [7, 2]}.items():
            sheet.write_row(row, 1, cells)
    table = read_table(tmp_path / "a.xlsx", ("state", "reward"))
    assert (table.labels("state").to_list(), table.numbers("reward").tolist()) == (["007", "7"], [1 / 3, 2])
    assert table.rows.tolist() == [5, 7]


def test_a_quoted_line_end_is_not_cut_between_pieces(tmp_path, monkeypatch):
    monkeypatch.setattr("sim.tables.text.PIECE_BYTES", 50)
    table = read_table(written(tmp_path, b"state,reward\n" + b'"a\n""b""\nc",1\n' * 40))
    assert table.labels("state").to_list() == ['a\n"b"\nc'] * 40


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.csv", b'state,reward\na,"1,234"', 'row 2: reward is "1,234", which is not clearly'),
        ("a.csv", b"state,reward\na,1\nb,1,200.5\nc,2", "row 3: there are 3 cells for 2 columns"),
        ("a.csv", b'state,reward\na,1\n"b,2\nc,3', "row 3: .*close each"),
        ("a.csv", b"state,reward,Reward\na,1,2\n".replace(b"Reward", b"reward"), '2 columns are named "reward"'),
        ("a.csv", b"", "empty"),
        ("a.jsonl", b'{"reward": 1}\n{"reward": }\n', "row 2: this is not JSON"),
        ("a.json", b'[{"reward": ' + b"[" * 99 + b"]" * 99 + b"}]", "nested more than"),
        ("a.parquet", b"state", "cannot be read"),
        ("a.xlsx", b"state", "cannot be read"),
        ("a.csv.gz", b"state", "cannot be read"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_what_cannot_be_read_for_sure_is_named(tmp_path, name, content, message):
    with pytest.raises(BadInput, match=message):
        read_table(written(tmp_path, content, name), ("state", "reward")).numbers("reward")


def test_guarded_labels_are_not_formulas_and_come_back():
    labels = pl.DataFrame({"label": ["=1+1", "-1", "'=1", "@a", "-x", "b"]})
    guarded = labels.select(guard(pl.col("label")))
    assert guarded["label"].to_list() == ["'=1+1", "-1", "''=1", "'@a", "'-x", "b"]
    assert guarded.select(unguard(pl.col("label"))).equals(labels)


@pytest.mark.parametrize("label", ["−1", "€", "→", "café"])
def test_one_unusual_letter_in_utf8_is_not_taken_for_another_encoding(tmp_path, label):
    (tmp_path / "a.csv").write_text(f"state,action\n{label},a\n", "utf-8")
    assert read_table(tmp_path / "a.csv").labels("state").to_list() == [label]

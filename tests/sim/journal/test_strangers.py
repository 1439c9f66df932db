"""Folders whose hashes are valid, and whose contents are not what tdlab would write."""

import io
import json
import os
import random
import shutil
import zipfile
from functools import reduce
from operator import getitem
from pathlib import Path

import numpy as np
import polars as pl
import pytest

import sim
from sim.engine import checkpoints
from sim.journal import recorder
from sim.journal.parquet_claims import claims_of
from tests.sim.journal.forging import edit_frame, edit_journal, first_file, plant, rechain, records, replace_file

ROUNDS = 1500 if os.environ.get("TDLAB_THOROUGH") else 20
ODD = [
    None,
    True,
    -1,
    0,
    1,
    7,
    2**31,
    2**62,
    2**64 - 1,
    0.5,
    1e300,
    "",
    "x",
    "../x",
    "q",
    "done",
    "failed",
    [],
    [[]],
    {},
    {"x": 1},
]
SCENARIO = """
steps = 40
max_steps = 15
stretch = 8
gamma = 1.0
environment = "cliff-walking"
learners.q = { kind = "q-learning", alpha = 0.5 }
"""
COMMANDS = [
    ["audit", "run", "--rerun"],
    *(["export", "run", table] for table in ("steps", "updates", "values", "policy")),
    ["explain", "run", "--update", 35],
    ["explain", "run", "--state", 36],
    ["diff", "run", "honest"],
    ["replay", "run", "--learner", "q-learning", "--log", "summary", "--out", "replayed"],
    ["run", "study.toml", "--out", "run", "--resume", "--set", "steps=50", "--jobs", 1],
]


@pytest.fixture
def copy(tdlab, monkeypatch):
    """Return a function that makes a fresh copy of a run with several segments and checkpoints."""
    monkeypatch.setattr(recorder, "SEGMENT_ROWS", 16)
    monkeypatch.setattr(checkpoints, "SPACING", 16)
    monkeypatch.setattr(checkpoints, "_BYTES_A_STEP", 10**6)
    Path("study.toml").write_text(SCENARIO)
    sim.run("study.toml", "honest")

    def fresh():
        for folder in ("run", "replayed"):
            shutil.rmtree(folder, ignore_errors=True)
        return shutil.copytree("honest", Path("run"))

    return fresh


def places(value, path=()):
    inner = value.items() if isinstance(value, dict) else enumerate(value[:6]) if isinstance(value, list) else ()
    for key, item in inner:
        yield (*path, key)
        yield from places(item, (*path, key))


def spoil(document, chance):
    is_journal = isinstance(document, list)
    *path, last = chance.choice([path for path in places(document) if len(path) > is_journal and path[-1] != "hash"])
    holder = reduce(getitem, path, document)
    if chance.random() < 0.15:
        del holder[last]
    else:
        holder[last] = chance.choice(ODD)


def spoil_journal(folder, chance):
    edit_journal(folder, lambda entries: spoil(entries, chance))


def spoil_space(folder, chance):
    spoil(document := json.loads((folder / (path := first_file(folder, "spaces"))).read_bytes()), chance)
    replace_file(folder, path, json.dumps(document).encode())


def spoil_bytes(folder, chance):
    path = chance.choice(sorted(folder.glob("*/*")))
    data = bytearray(path.read_bytes())
    data[chance.randrange(len(data))] = chance.randrange(256)
    replace_file(folder, path.relative_to(folder).as_posix(), data)


def spoil_cell(folder, chance):
    table = chance.choice(["steps", "updates", "values", "episodes"])
    name, kind = chance.choice(list(pl.read_parquet(folder / first_file(folder, table)).schema.items())[1:])
    odd = (
        [None, np.nan, np.inf, -1e308]
        if kind.is_float()
        else [True, False]
        if kind == pl.Boolean
        else [0, 48, 2**31 - 1]
    )
    plant(folder, table, 0, name, lambda _: chance.choice(odd))


def spoil_checkpoint(folder, chance):
    path = max((folder / "checkpoints").iterdir())
    arrays, file = dict(np.load(path)), io.BytesIO()
    array = arrays[chance.choice(sorted(arrays))]
    array.flat[chance.randrange(array.size)] = np.array(chance.choice([-1, -(2**40), 99, 2**31, 2**62])).astype(
        array.dtype
    )
    np.savez(file, **arrays)
    replace_file(folder, path.relative_to(folder).as_posix(), file.getvalue())


@pytest.mark.parametrize("change", [spoil_journal, spoil_space, spoil_bytes, spoil_cell, spoil_checkpoint])
def test_no_command_gives_a_traceback_whatever_the_folder_holds(tdlab, copy, change):
    codes = set()
    for seed in range(ROUNDS if change is spoil_journal else ROUNDS // 4):
        change(copy(), random.Random(seed))
        codes |= {tdlab(*command).code for command in COMMANDS}
    assert codes <= {0, 1, 2, 3}
    assert 1 in codes


@pytest.mark.parametrize("path", ["../secret", "steps/../../secret", "/secret"])
def test_a_path_that_leaves_the_folder_is_damage(copy, path):
    edit_journal(copy(), lambda entries: entries[1]["spaces"][0].update(path=path))
    rechain(Path("run"), records(Path("run"))[:-1])
    assert "not a file inside" in sim.audit("run").first_fault.message


@pytest.mark.parametrize("name", ["journal.jsonl", "steps", "spaces"])
def test_a_link_is_not_followed(tdlab, copy, name):
    (copy() / name).rename("outside")
    (Path("run") / name).symlink_to(Path("outside").resolve())
    assert sim.audit("run").verdict == "damaged"
    assert tdlab(*COMMANDS[-1]).code == 1


def test_a_file_that_the_settings_name_is_read_only_from_the_folders_own_copies(tdlab, copy):
    pl.DataFrame({"state": range(48), "action": "up", "probability": 1.0}).write_csv("outside.csv")
    edit_journal(
        copy(),
        lambda entries: entries[0]["scenario"]["learners"]["q"].update(policy=str(Path("outside.csv").resolve())),
    )
    assert "holds no copy" in sim.audit("run").first_fault.message


def test_more_rows_than_the_journal_says_are_not_read(copy):
    edit_frame(copy(), "steps", lambda frame: frame.select(pl.all().gather(np.zeros(2_000_000, int))))
    assert "not as many rows" in sim.audit("run").first_fault.message


def test_a_page_that_unpacks_to_more_than_its_rows_need_is_not_unpacked(copy):
    edit_frame(copy(), "steps", lambda frame: frame)
    assert sim.audit("run")
    frame, file = pl.read_parquet(Path("run") / (path := first_file(Path("run"), "steps"))), io.BytesIO()
    frame.with_columns(actor=pl.lit("q" * 20_000_000)).head(1).vstack(
        frame[1:].cast({"actor": pl.String})
    ).write_parquet(file, statistics=False)
    assert claims_of(file.getvalue()).bytes > 20_000_000 > 1000 * len(file.getvalue())
    replace_file(Path("run"), path, file.getvalue())
    assert "unpacks to more" in sim.audit("run").first_fault.message


def test_a_small_folder_cannot_ask_for_a_large_table(tdlab, copy):
    path = first_file(copy(), "spaces")
    space = json.loads((Path("run") / path).read_bytes()) | {"states": 40_000_000, "labels": None, "picture": []}
    replace_file(Path("run"), path, json.dumps(space).encode())
    for command in COMMANDS:
        done = tdlab(*command)
        assert (done.code, "for a folder of its size" in done.err) == (2, True)
    tiles = {"kind": "tiles", "tilings": 1, "tiles": 40_000_000}
    edit_journal(copy(), lambda entries: entries[0]["scenario"]["learners"]["q"].update(features=tiles))
    assert "past the limit" in sim.audit("run").first_fault.message


@pytest.mark.parametrize(("kind", "shape"), [("<f8", (10**11,)), ("|O", (1,))], ids=["huge", "pickled"])
def test_a_checkpoint_of_huge_or_pickled_arrays_is_damage(tdlab, copy, kind, shape):
    path, file = max((copy() / "checkpoints").iterdir()), io.BytesIO()
    with zipfile.ZipFile(file, "w") as archive, archive.open("position.npy", "w") as array:
        np.lib.format.write_array_header_1_0(array, {"descr": kind, "fortran_order": False, "shape": shape})
    replace_file(Path("run"), f"checkpoints/{path.name}", file.getvalue())
    done = tdlab("explain", "run", "--update", 35)
    assert (done.code, "not an archive" in done.err) == (1, True)

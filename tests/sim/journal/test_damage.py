"""Accidents, and changes that leave the hashes as they were. TDLAB_THOROUGH=1 tries every byte of every file."""

import os
from itertools import combinations

import pytest

import sim
from sim.journal import recorder
from tests.sim.journal.forging import rechain, records
from tests.sim.studies import cliff

STRIDE = 1 if os.environ.get("TDLAB_THOROUGH") else 97
CORRIDOR = {"kind": "grid", "map": "S.G"}


def small_run(folder, log):
    return sim.run(cliff(environment=CORRIDOR, steps=3), folder, log=log).out


@pytest.fixture(params=["parquet", "jsonl"])
def log(request):
    return request.param


@pytest.fixture
def segmented(tmp_path, log, monkeypatch):
    monkeypatch.setattr(recorder, "SEGMENT_ROWS", 8 if log == "jsonl" else 2)
    return sim.run(cliff(environment=CORRIDOR, steps=6, stretch=2), tmp_path, log=log).out


def verdicts(folder, path, contents):
    original, found = path.read_bytes(), set()
    for content in contents:
        path.write_bytes(content)
        found.add(sim.audit(folder).verdict)
    path.write_bytes(original)
    return found


def test_every_changed_byte_is_damage(tmp_path, log):
    for path in [small_run(tmp_path, log) / "journal.jsonl", *tmp_path.glob("*/*")]:
        data = path.read_bytes()
        places = range(0, len(data), 1 if path.parent == tmp_path else STRIDE)
        changed = (data[:at] + bytes([data[at] ^ (1 << at % 8)]) + data[at + 1 :] for at in places)
        assert verdicts(tmp_path, path, changed) == {"damaged"}, path.name
    assert sim.audit(tmp_path)


def test_a_journal_cut_anywhere_is_incomplete_and_any_other_file_damaged(tmp_path, log):
    for path in [small_run(tmp_path, log) / "journal.jsonl", *tmp_path.glob("*/*")]:
        data = path.read_bytes()
        near_line_ends = [at + by for at in range(len(data)) if data[at] == 10 for by in (-1, 0, 1)][:-1]
        places = {*range(0, len(data), STRIDE), *(near_line_ends if path.parent == tmp_path else ())}
        wanted = "incomplete" if path.parent == tmp_path else "damaged"
        assert verdicts(tmp_path, path, (data[:at] for at in places)) == {wanted}, path.name


def test_every_deleted_duplicated_or_swapped_record_is_caught(segmented):
    path = segmented / "journal.jsonl"
    lines = path.read_bytes().splitlines(keepends=True)
    everywhere = range(len(lines))
    orders = [[at for at in everywhere if at != gone] for gone in everywhere[:-1]]
    orders += [sorted([*everywhere, twice]) for twice in everywhere]
    orders += [[{a: b, b: a}.get(at, at) for at in everywhere] for a, b in combinations(everywhere, 2)]
    assert len(lines) > 4
    assert verdicts(segmented, path, (b"".join(lines[at] for at in order) for order in orders)) == {"damaged"}
    assert verdicts(segmented, path, [b"".join(lines[:-1])]) == {"incomplete"}
    assert verdicts(segmented, path, [b"".join(lines) + b"x"]) == {"damaged"}
    entries = records(segmented)
    for gone in everywhere[:-1]:
        rechain(segmented, entries[:gone] + entries[gone + 1 :])
        assert sim.audit(segmented).verdict in ("damaged", "diverged")


def test_every_deleted_duplicated_or_swapped_segment_is_damage(segmented):
    paths = sorted(segmented.glob("*/*"))
    assert len(paths) > 6
    for path in paths:
        data, twin = path.read_bytes(), path.with_stem("twin")
        twin.write_bytes(data)
        assert sim.audit(segmented).verdict == "damaged"
        twin.unlink()
        path.unlink()
        assert sim.audit(segmented).verdict == "damaged"
        path.write_bytes(data)
    for one, other in combinations(paths, 2):
        first, second = one.read_bytes(), other.read_bytes()
        one.write_bytes(second)
        assert verdicts(segmented, other, [first]) == {"damaged"}
        one.write_bytes(first)
    assert sim.audit(segmented)

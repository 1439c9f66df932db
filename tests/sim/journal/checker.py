"""A second checker, written from docs/log-format.md. It imports nothing of tdlab, and knows only Q-learning."""

import hashlib
import json
import struct
from collections import defaultdict

import polars as pl
from blake3 import blake3

OWNERS = ("actor", "learner", "seed", "trial", "event")
INTEGERS = dict.fromkeys(
    ("episode", "step", "steps", "state", "action", "next_state", "legal", "next_legal", "lane"), "I"
)
PACKING = INTEGERS | {"next_action": "i", "visits": "q", "end": "B", "terminated": "?"}


def compact(value):
    return json.dumps(value, separators=(",", ":"), ensure_ascii=False, sort_keys=True).encode()


def journal(folder):
    previous = "0" * 64
    for line in (folder / "journal.jsonl").read_bytes().splitlines():
        record = json.loads(line)
        assert record["previous"] == previous
        assert record["hash"] == (previous := hashlib.sha256(line[: line.rindex(b',"hash":"')]).hexdigest())
        yield record


def read(folder, file):
    data = (folder / file["path"]).read_bytes()
    assert (len(data), hashlib.sha256(data).hexdigest()) == (file["bytes"], file["sha256"])
    return data


def rows_of(folder, file):
    if file["path"].endswith(".parquet"):
        return pl.read_parquet(read(folder, file)).to_dicts()
    return [row for row in map(json.loads, read(folder, file).splitlines()) if row["event"] != "episode-start"]


def table_hash(table, rows):
    columns = defaultdict(list)
    for row in map(dict, rows):
        if table == "steps":
            row["end"] = row.pop("terminated") + 2 * row.pop("truncated") + 4 * row.pop("blind")
        for name in row.keys() - {*OWNERS, "file", "row", *(("state", "action") if table == "values" else ())}:
            value = row[name]
            columns[name].append(
                struct.pack("<" + PACKING[name], value) if name in PACKING else struct.pack("<d", float(value))
            )
    return blake3(b"".join(blake3(b"".join(columns[name])).digest() for name in sorted(columns))).digest()


def settled(value, inputs):
    if isinstance(value, dict):
        return {key: settled(item, inputs) for key, item in value.items() if item != {} or key == "source"}
    if isinstance(value, list):
        return [settled(item, inputs) for item in value]
    if isinstance(value, str) and value in inputs:
        return inputs[value]["sha256"]
    return int(value) if isinstance(value, float) and value.is_integer() else value


def check_q_learning(keys, steps, updates, actions):
    q = defaultdict(float)
    for step, update in zip(steps, updates, strict=True):
        before, best = q[step["state"], step["action"]], max(q[step["next_state"], a] for a in range(actions))
        target = step["reward"] if step["terminated"] else step["reward"] + step["discount"] * best
        q[step["state"], step["action"]] = after = before + keys["alpha"] * (target - before)
        assert (update["before"], update["target"], update["after"]) == (before, target, after)
    return len(updates)


def check(folder):
    """Return the run's digest, and how many updates were recomputed."""
    tables, streams, spaces, recomputed = defaultdict(list), {}, {}, 0
    for record in journal(folder):
        if record["event"] == "run-start":
            header = record
        for segment in record.get("segments", ()):
            rows = rows_of(folder, segment["file"])
            for trial, name, start, count in segment["pieces"]:
                held = tables[trial, name, segment["table"]]
                assert len(held) == start
                held += rows[:count]
                rows = rows[count:]
        spaces |= {file["sha256"]: read(folder, file) for file in record.get("spaces", ())}
        streams |= {(stream["trial"], stream["actor"]): stream for stream in record.get("streams", ())}
    scenario = header["scenario"] | ({"source": {}} if "source" in header["scenario"] else {})
    kept = {
        key: value
        for key, value in scenario.items()
        if key not in ("stretch", "solve", "measure", "evaluation", "observers")
    }
    run = blake3(compact(settled(kept, header["inputs"])))
    for (trial, actor), stream in sorted(streams.items()):
        space = spaces[stream["space"]]
        digest = blake3(blake3(space[: space.rindex(b',"files":')] + b"}").hexdigest().encode())
        for (_, name, table), rows in sorted(item for item in tables.items() if item[0][0] == trial and item[1]):
            if table != "measures":
                digest.update(compact([name, table, len(rows)]) + table_hash(table, rows))
        assert digest.hexdigest() == stream["digest"]
        run.update(compact([trial, stream["seed"], actor, stream["label"], stream["status"], stream["digest"]]))
        for name in stream["learners"]:
            if scenario["learners"][name]["kind"] == "q-learning" and header["log"] != "summary":
                steps, updates = tables[trial, actor, "steps"], tables[trial, name, "updates"]
                recomputed += check_q_learning(
                    scenario["learners"][name], steps, updates, len(json.loads(space)["actions"])
                )
    assert (record["event"], record["digest"]) == ("seal", run.hexdigest())
    return run.hexdigest(), recomputed

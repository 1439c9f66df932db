"""Changing a run's folder and making its hashes valid again, as docs/log-format.md lets anyone do."""

import hashlib
import io
import json

import polars as pl


def records(folder):
    return [json.loads(line) for line in (folder / "journal.jsonl").read_bytes().splitlines()]


def rechain(folder, entries):
    previous, lines = "0" * 64, []
    for entry in entries:
        kept = {key: value for key, value in entry.items() if key != "hash"} | {"previous": previous}
        body = json.dumps(kept, separators=(",", ":"))[:-1]
        previous = hashlib.sha256(body.encode()).hexdigest()
        lines.append(f'{body},"hash":"{previous}"}}\n')
    (folder / "journal.jsonl").write_text("".join(lines))


def edit_journal(folder, change):
    """`change` alters the list of records in place."""
    change(entries := records(folder))
    rechain(folder, entries)


def streams(entries):
    return [stream for entry in entries for stream in entry.get("streams", ())]


def replace_file(folder, path, data):
    old, new = hashlib.sha256((folder / path).read_bytes()).hexdigest(), hashlib.sha256(data).hexdigest()
    (folder / path).write_bytes(data)

    def mend(value):
        if isinstance(value, dict):
            return {key: mend(item) for key, item in value.items()} | (
                {"bytes": len(data)} if value.get("path") == path else {}
            )
        return list(map(mend, value)) if isinstance(value, list) else new if value == old else value

    rechain(folder, mend(records(folder)))


def first_file(folder, kind):
    return f"{kind}/{min((folder / kind).iterdir()).name}"


def edit_frame(folder, table, change):
    path, file = first_file(folder, table), io.BytesIO()
    change(pl.read_parquet(folder / path)).write_parquet(file)
    replace_file(folder, path, file.getvalue())


def edit_lines(folder, table, change):
    path = first_file(folder, table)
    lines = [json.loads(line) for line in (folder / path).read_bytes().splitlines()]
    change(lines)
    replace_file(folder, path, "".join(json.dumps(line) + "\n" for line in lines).encode())


def plant(folder, table, row, field, change):
    """Replace one number in a table's first segment by `change` of it."""

    def in_frame(frame):
        return frame.with_columns(frame[field].clone().scatter(row, change(frame[field][row])))

    def in_lines(lines):
        line = [line for line in lines if line["event"] != "episode-start"][row]
        line[field] = change(line[field])

    if first_file(folder, table).endswith(".jsonl"):
        edit_lines(folder, table, in_lines)
    else:
        edit_frame(folder, table, in_frame)

"""Small logs, and their steps as plain lists."""

import numpy as np

from sim.sources.opening import load

ENDS = {0: "", 1: "terminated", 2: "truncated", 3: "both", 6: "blind"}


def written(folder, text, name="log.csv"):
    path = folder / name
    path.write_bytes(text if isinstance(text, bytes) else "\n".join(map(str.strip, text.strip().splitlines())).encode())
    return path


def loaded(folder, text, gamma=0.9, **options):
    return load(written(folder, text), gamma, **options)


def column(source, name, trial=0):
    """Return a column of a trial's steps, in the user's labels."""
    recording = source.recordings[trial]
    values = np.concatenate([block.steps.columns()[name] for block in recording.blocks()]).tolist()
    space = recording.space
    if name.endswith("state") and not space.dimension:
        return [space.label(value) for value in values]
    if name.endswith("action"):
        return [space.actions[value] if value >= 0 else None for value in values]
    return [ENDS[value] for value in values] if name == "end" else values


def steps(source, trial=0):
    names = ("episode", "state", "action", "reward", "next_state", "end")
    return list(zip(*(column(source, name, trial) for name in names), strict=True))


def returns(source):
    return np.concatenate([block.episodes["return"] for block in source.recordings[0].blocks()]).tolist()

from typing import NamedTuple

import pytest

from sim.cli import main


class Finished(NamedTuple):
    code: int
    out: str
    err: str


@pytest.fixture
def tdlab(capsys, tmp_path, monkeypatch):
    """Run the command in this process, from an empty folder."""
    monkeypatch.chdir(tmp_path)

    def call(*arguments):
        try:
            main([str(argument) for argument in arguments])
            code = 0
        except SystemExit as stop:
            code = stop.code or 0
        return Finished(code, *capsys.readouterr())

    return call

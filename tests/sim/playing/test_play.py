"""Games through a real pseudo-terminal."""

import fcntl
import os
import pty
import select
import subprocess
import sys
import termios
from pathlib import Path

import pytest

import sim

UP, RIGHT, DOWN = "\x1b[A", "\x1b[C", "\x1b[B"
GRID = 'gamma = 0.5\nmax_steps = 4\n[environment]\nkind = "grid"\nmap = "S.G"\n'
PATIENCE = 60


class Game:
    def __init__(self, scenario):
        Path("game.toml").write_text(scenario)
        self.keyboard, self.terminal = pty.openpty()
        self.screen = ""
        self.process = subprocess.Popen(
            [sys.executable, "-m", "sim.cli", "play", "game.toml", "--out", "played"],
            **dict.fromkeys(("stdin", "stdout", "stderr"), self.terminal),
            start_new_session=True,
            preexec_fn=lambda: fcntl.ioctl(0, termios.TIOCSCTTY, 0),
        )
        self.press("", "Episode 1")

    def press(self, keys, until):
        os.write(self.keyboard, keys.encode())
        while until not in self.screen:
            assert "Traceback" not in self.screen, self.screen
            assert select.select([self.keyboard], [], [], PATIENCE)[0], self.screen
            self.screen += os.read(self.keyboard, 4096).decode(errors="replace")

    def steps(self):
        assert self.process.wait(PATIENCE) == 0
        return sim.open_run("played").steps


@pytest.fixture
def game(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    games = []
    yield lambda scenario: games.append(Game(scenario)) or games[-1]
    for each in games:
        each.process.kill()
        each.process.wait()


def test_a_game_replays_into_q_learning_and_passes_audit(game, tdlab):
    played = game(GRID)
    played.press(RIGHT + "x\x1b" + "D" + UP * 4 + "q", "Digest")
    steps = played.steps()
    assert steps.select("episode", "action").rows() == [(0, 1), (0, 1), *[(1, 0)] * 4]
    assert (steps["probability"].null_count(), steps["truncated"].to_list()) == (6, [False] * 5 + [True])
    assert "Episode 1 ended at step 2, with return -2" in played.screen
    assert termios.tcgetattr(played.terminal)[3] & termios.ECHO
    assert tdlab("replay", "played", "--learner", "q-learning", "--set", "alpha=1", "--out", "learned").code == 0
    assert sim.open_run("learned").array()[1, 1] == -1
    assert [tdlab("audit", folder).code for folder in ("played", "learned")] == [0, 0]
    assert tdlab("evaluate", "played", "--policy", "uniform", "--behaviour", "estimate").code == 0


@pytest.mark.parametrize("how", ["ctrl-c", "ctrl-d", "closed", "killed"])
def test_leaving_in_the_middle_of_an_episode_keeps_what_was_played(game, tdlab, how):
    played = game(GRID)
    played.press("dds", "Episode 2   step 2")
    if how == "closed":
        os.close(played.keyboard)
    elif how == "killed":
        played.process.terminate()
    else:
        played.press("\x03" if how == "ctrl-c" else "\x04", "Digest")
    assert played.steps()["action"].to_list() == [1, 1, 2]
    assert tdlab("audit", "played").code == 0


def test_a_table_offers_only_the_legal_actions_by_their_labels(game):
    rows = ["new,repair,worn,1,-1,false", "new,sell,new,1,5,true", "worn,sell,new,1,2,true"]
    Path("model.csv").write_text("\n".join(["state,action,next_state,probability,reward,terminated", *rows]))
    played = game('episodes = 1\n[environment]\nkind = "table"\npath = "model.csv"\n')
    played.press("112", "Digest")
    assert played.steps().select("state", "action").rows() == [("new", "repair"), ("worn", "sell")]
    assert "[1] repair" not in played.screen.split("State: worn")[1]


def test_many_actions_are_typed_by_number(game):
    played = game('episodes = 1\n[environment]\nkind = "gambler"\n')
    played.press("999\n1\nq", "Digest")
    assert played.steps()["action"].to_list() == [1]

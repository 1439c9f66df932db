"""The player's terminal. However it goes away, the game ends between two moves and the log can be sealed."""

import os
import re
import signal
import sys
import termios
import tty
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from typing import Any

from sim.cli.output import plain
from sim.engine.rig import Quit

_STOPS = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)
_CTRL_C, _CTRL_D = "\x03", "\x04"
_UNFINISHED_KEY = re.compile(r"\x1b(\[[0-9;]*|O)?")
_CLEAR = "\x1b[H\x1b[J"


class Terminal:
    def __init__(self) -> None:
        self._is_stopped = self._is_waiting = False

    @contextmanager
    def held(self) -> Iterator[None]:
        """Take keys without Enter for the whole game. Switching modes for each key would drop those typed ahead."""
        with ExitStack() as undo:
            for number in _STOPS:
                undo.callback(signal.signal, number, signal.signal(number, self._stop))
            if sys.stdin.isatty():
                undo.callback(_restore, termios.tcgetattr(sys.stdin))
                tty.setcbreak(sys.stdin, termios.TCSANOW)
            yield

    def _stop(self, *_: object) -> None:
        self._is_stopped = True
        if self._is_waiting:
            self._is_waiting = False
            raise Quit

    def key(self) -> str:
        """Return the next key; an arrow is its whole escape sequence."""
        typed = self._character()
        while _UNFINISHED_KEY.fullmatch(typed):
            typed += self._character()
        # Escape on its own means nothing, and must not swallow the key after it.
        return typed[-1] if len(typed) == 2 else typed

    def _character(self) -> str:
        self._is_waiting = True
        try:
            character = "" if self._is_stopped else os.read(sys.stdin.fileno(), 1).decode("latin-1")
        except OSError:
            character = ""
        self._is_waiting = False
        if character in ("", _CTRL_C, _CTRL_D):
            raise Quit
        return character

    def show(self, screen: str) -> None:
        with suppress(OSError):
            print((_CLEAR if sys.stderr.isatty() else "\n") + plain(screen), file=sys.stderr, flush=True)


def _restore(settings: list[Any]) -> None:
    with suppress(termios.error):
        termios.tcsetattr(sys.stdin, termios.TCSAFLUSH, settings)

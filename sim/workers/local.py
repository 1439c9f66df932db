"""Workers that are processes on this machine."""

import gc
import os
import signal
import threading
import time
from collections.abc import Callable
from concurrent.futures import CancelledError
from typing import Any

import loky
from loky.process_executor import ShutdownExecutorError

from sim.workers.shift import Lost

_ONE_THREAD = dict.fromkeys(("POLARS_MAX_THREADS", "OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS"), "1")


class LocalStation:
    """loky starts a fresh interpreter without running the user's script again, so scripts need no `__main__` guard."""

    def __init__(self) -> None:
        self._executor = loky.ProcessPoolExecutor(1, initializer=_follow, initargs=(os.getpid(),), env=_ONE_THREAD)

    def call(self, function: Callable[..., Any], *arguments: object) -> Any:
        try:
            return self._executor.submit(function, *arguments).result()
        except (loky.BrokenProcessPool, ShutdownExecutorError, CancelledError):
            raise Lost from None

    def close(self) -> None:
        self._executor.shutdown(kill_workers=True)


def _follow(parent: int) -> None:
    """Leave Ctrl-C to the parent, and stop if the parent is killed."""

    def watch() -> None:
        while os.getppid() == parent:
            time.sleep(0.2)
        os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    gc.set_threshold(100_000)  # As the command does, and for its reason: importing makes no garbage.
    threading.Thread(target=watch, daemon=True).start()

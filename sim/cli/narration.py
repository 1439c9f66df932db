"""`run -v`: each event and update as a structlog line on standard error."""

import sys
from functools import partialmethod

import structlog
from attrs import asdict

from learners.events import Event


class Narrator:
    def __init__(self) -> None:
        # Text is shown by its repr, so a label's control characters are spelt out.
        renderer = structlog.dev.ConsoleRenderer(colors=False, sort_keys=False, pad_event_to=13, repr_native_str=True)
        self._logger = structlog.BoundLogger(structlog.PrintLogger(sys.stderr), [renderer], {})

    def _tell(self, name: str, event: Event) -> None:
        self._logger.info(name, **asdict(event))

    on_episode_start = partialmethod(_tell, "episode-start")
    on_step = partialmethod(_tell, "step")
    on_update = partialmethod(_tell, "update")
    on_episode_end = partialmethod(_tell, "episode-end")

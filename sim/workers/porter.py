"""Making one parcel durable while the next is being filled, since most of that time is spent waiting for the disk."""

from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor

from sim.journal.recorder import Parcel


class Porter:
    def __init__(self, accept: Callable[[Parcel], None]) -> None:
        self._accept, self._thread = accept, ThreadPoolExecutor(1)
        self._carrying: Future[None] | None = None

    def carry(self, parcel: Parcel) -> None:
        self.wait()
        self._carrying = self._thread.submit(self._accept, parcel)

    def wait(self) -> None:
        """Return once the last parcel is in the log, or raise what kept it out."""
        if self._carrying is not None:
            self._carrying.result()

    def close(self) -> None:
        self._thread.shutdown()

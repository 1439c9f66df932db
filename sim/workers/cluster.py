"""Workers that belong to a Dask cluster."""

from collections.abc import Callable
from typing import Any

from learners.errors import BadInput
from sim.workers.shift import Lost

try:
    import distributed
except ImportError:
    raise BadInput('--cluster needs Dask. Install it with: pip install "dask[distributed]"') from None

_CONNECT_SECONDS = 10
_POLL_SECONDS = 0.5


class Cluster:
    def __init__(self, address: str) -> None:
        try:
            self.client = distributed.Client(address, timeout=_CONNECT_SECONDS, set_as_default=False)
        except (OSError, ValueError):
            raise BadInput(
                f"--cluster: no Dask scheduler answers at {address}. Start one with `dask scheduler`."
            ) from None

    def addresses(self) -> list[str]:
        return list(self.client.nthreads())


class ClusterStation:
    """Every call goes to one worker, which holds the trials in progress."""

    def __init__(self, cluster: Cluster, address: str) -> None:
        self._cluster, self._address = cluster, address

    def call(self, function: Callable[..., Any], *arguments: object) -> Any:
        # Dask looks inside a task's arguments for its own keys and tasks, so they travel inside the function.
        future = self._cluster.client.submit(lambda: function(*arguments), workers=[self._address], pure=False)
        while True:
            try:
                return future.result(timeout=_POLL_SECONDS)
            except distributed.KilledWorker:
                raise Lost from None
            except TimeoutError:
                # A task that is tied to a dead worker waits for ever.
                if self._address not in self._cluster.addresses():
                    future.cancel()
                    raise Lost from None

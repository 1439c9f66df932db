"""Each table's own columns, with their types."""

from typing import Any

import numpy as np

from learners.ledger import NUMBERS
from learners.steps import COLUMNS
from sim.journal.records import Table

TYPES: dict[Table, dict[str, Any]] = {
    "steps": COLUMNS,
    "updates": dict.fromkeys(("episode", "step", "state", "action"), np.uint32) | dict.fromkeys(NUMBERS, np.float64),
    "episodes": {"episode": np.uint32, "steps": np.uint32, "return": np.float64, "terminated": np.bool_},
    "values": {"state": np.uint32, "action": np.uint32, "value": np.float64, "visits": np.int64},
    "measures": {"episode": np.uint32, "error": np.float64, "greedy_return": np.float64},
}

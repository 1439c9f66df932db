"""A key in the wrong table is a common slip in TOML, and the nearest spelling is then no help."""

from collections.abc import Iterator
from contextlib import contextmanager

from attrs import fields_dict

from learners.errors import BadKey
from learners.keys import UNKNOWN
from sim.scenario.settings import Settings

_OF_A_LEARNER = ("alpha", "epsilon", "lambda", "n", "policy", "initial", "features", "target", "watches")


@contextmanager
def placing_keys() -> Iterator[None]:
    """Say where an unknown key belongs, if it is known elsewhere."""
    try:
        yield
    except BadKey as error:
        table, _, key = error.key.rpartition(".")
        if error.problem.startswith(UNKNOWN) and table and key in fields_dict(Settings):
            raise BadKey(error.key, f"{UNKNOWN} It is the scenario's own: move it above the first [table].") from None
        if error.problem.startswith(UNKNOWN) and not table and key in _OF_A_LEARNER:
            raise BadKey(key, f"{UNKNOWN} It belongs to a learner: write learners.NAME.{key}.") from None
        raise

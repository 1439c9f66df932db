"""The errors that users see: each names the place, the value and the mend."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from difflib import get_close_matches


class BadInput(ValueError):
    """A file, key or option that the user can correct."""


class BadKey(BadInput):
    """A key of a scenario that the user can correct."""

    def __init__(self, key: str, problem: str) -> None:
        super().__init__(key, problem)
        self.key, self.problem = key, problem

    def __str__(self) -> str:
        return f"{self.key}: {self.problem}"


class Failure(RuntimeError):
    """Work that began with valid input and could not be finished."""


@contextmanager
def under(table: str) -> Iterator[None]:
    """Give a BadKey raised inside the name of the table that holds the key."""
    try:
        yield
    except BadKey as error:
        raise BadKey(".".join(filter(None, (table, error.key))), error.problem) from None


@contextmanager
def inside(place: object) -> Iterator[None]:
    """Give a BadInput raised inside the name of the file that caused it."""
    try:
        yield
    except BadInput as error:
        raise BadInput(f"{place}: {error}") from None


def suggestion(given: str, known: Iterable[str]) -> str:
    """Return a sentence that offers the nearest known name, or else the first few."""
    names = list(known)
    if nearest := get_close_matches(given.lower(), names, n=1) or get_close_matches(given, names, n=1):
        return f'Did you mean "{nearest[0]}"?'
    if not names:
        return "Remove it."
    return f"Choose from {', '.join(names[:30])}{', ...' if len(names) > 30 else ''}."

"""What can be wrong with a run's folder."""

from learners.errors import BadInput, Failure


class Damaged(Failure):
    """The folder is not as it was written."""


class TooLarge(BadInput):
    """The log asks for more memory than a folder of its size can account for."""

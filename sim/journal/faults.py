"""What can be wrong with a run's folder."""

from learners.errors import Failure


class Damaged(Failure):
    """The folder is not as it was written."""

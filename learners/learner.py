"""The contract of a learner: an observer of a stream that keeps values."""

from learners.machine import compiled
from learners.policies import Policy
from learners.setup import Setup
from learners.step import Step


@compiled
class Learner:
    """Subclasses write some of the three hooks, and take their own keys as parameters of `__init__`.

    A learner cannot tell a live stream from a recorded one. What it does must follow from its setup and the steps
    alone, and each update must reach `self.values.ledger`, as it does through `move_toward`. Then it can be audited.
    """

    looks_ahead = False
    """Whether steps must carry their next action. When acting, that action is then drawn before the update."""
    bootstraps = True
    """Whether targets use the next state. If not, a step whose next state a log omits arrives as terminated."""
    burst = 0
    """The most updates that one hook makes, if that can be more than 65,536 plus twice the episode's length."""
    on_policy = False
    """Whether the values are those of whichever policy acts. On a log, such a learner evaluates the behaviour."""
    target: Policy | None = None
    """The policy that the values are about, if that is a fixed one other than the behaviour."""

    def __init__(self, setup: Setup) -> None:
        self.values = setup.action_values()

    def on_episode_start(self) -> None:
        """Forget the last episode, which may have been left unfinished. Traces reset here."""

    def on_step(self, step: Step) -> None:
        """Learn from one step."""

    def on_episode_end(self) -> None:
        """Follows the step that terminated or truncated the episode. Monte Carlo learns here."""

    def finish(self) -> None:
        """Follows the whole stream, and always runs as Python. Batch methods solve here."""

    def notes(self) -> list[str]:
        """Return sentences that the user should read beside the results. This always runs as Python."""
        return self.values.notes()

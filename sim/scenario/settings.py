"""The keys at the top of a scenario."""

from typing import Annotated, Any

from attrs import field, frozen

from learners.errors import BadKey, suggestion, under
from learners.keys import Count, Fraction, Keys, NonNegative, Positive, Range, configure, conform

Seed = Annotated[int, Range("a whole number from 0 to 10^18", 0, 10**18)]
Length = Annotated[int, Range("a whole number from 1 to 4,000,000,000", 1, 4 * 10**9)]
DEFAULT_MAX_STEPS = 10_000
LOG = "log"
"""The actor of a replay's stream."""


@frozen(kw_only=True)
class GreedyEvaluation:
    """Each learner's greedy policy plays `episodes` of its own, after the trial and after `every` so many episodes."""

    episodes: Length = 100
    every: Length | None = None
    until: Positive | None = None
    """How long each run of a SimPy model may last."""


@frozen(kw_only=True)
class Settings:
    seed: Seed = 0
    seeds: Count = 1
    episodes: Length | None = None
    steps: Count | None = None
    until: Positive | None = None
    max_steps: Length | None = None
    gamma: Fraction | None = None
    stretch: Count | None = None
    passes: Count = 1
    measure: bool | Length = False
    warm_up: NonNegative = 0.0
    environment: Keys | str | None = None
    source: Keys | None = None
    learners: dict[str, Keys] = field(factory=dict)
    behaviours: dict[str, Keys] = field(factory=dict)
    observers: dict[str, Keys] = field(factory=dict)
    evaluation: Keys | None = None
    sweep: dict[str, Any] = field(factory=dict)
    solve: Keys = field(factory=dict)

    def __attrs_post_init__(self) -> None:
        if self.environment is None and self.source is None:
            raise BadKey(
                "environment", 'this table is missing. Add [environment] with a kind, such as "cliff-walking".'
            )
        if self.environment is not None and self.source is not None:
            raise BadKey("source", "a scenario has an [environment] or a [source], not both. Remove one.")
        for name in self.learners.keys() & self.behaviours.keys():
            raise BadKey(f"behaviours.{name}", "a learner has this name too. Rename one.")
        if self.source is None:
            self._check_live()
        else:
            self._check_replay()

    def _check_live(self) -> None:
        if self.passes != 1:
            raise BadKey("passes", "only a [source] can be gone through again. Raise `episodes` instead.")
        for name, keys in self.learners.items():
            if "watches" in keys and keys["watches"] not in self.actors:
                problem = f'"{keys["watches"]}" is no behaviour or acting learner.'
                raise BadKey(f"learners.{name}.watches", f"{problem} {suggestion(str(keys['watches']), self.actors)}")

    def _check_replay(self) -> None:
        unused = ("episodes", "steps", "until", "max_steps", "behaviours", "evaluation", "measure", "warm_up")
        for key in (*(key for key in unused if getattr(self, key)), *(["seeds"] if self.seeds != 1 else [])):
            raise BadKey(key, "a [source] is replayed as it was logged, so this would be ignored. Remove it.")
        for name, keys in self.learners.items():
            if keys.get("watches", LOG) != LOG:
                raise BadKey(f"learners.{name}.watches", "every learner watches the [source]. Remove it.")

    def require_runnable(self) -> None:
        """Check what running needs and solving does not."""
        if not self.learners and not self.behaviours and self.solve:
            raise BadKey("learners", "there are none: this scenario is for planning. Give it to `tdlab solve`.")
        if not self.learners and not self.behaviours:
            raise BadKey(
                "learners", 'there are none. Add, say, [learners.q] with kind = "q-learning", or use `tdlab solve`.'
            )
        if self.source is None and self.episodes is None and self.steps is None and self.until is None:
            raise BadKey("episodes", "nothing says when to stop. Set `episodes`, `steps` or `until`.")
        if self.source is None and self.gamma is None:
            for name in self.learners:
                if self.gamma_of(name) is None and self.learners[name].get("kind") != "differential-q":
                    raise BadKey("gamma", "the discount has no default. Set it: 1.0 for none, or a fraction.")
        self._check_periods()

    def _check_periods(self) -> None:
        # An episode takes at least one step, so a budget of steps bounds the episodes too.
        evaluation = self.greedy_evaluation() or GreedyEvaluation()
        for key, period in {"measure": self.measure, "evaluation.every": evaluation.every}.items():
            for name, budget in {"episodes": self.episodes, "steps": self.steps}.items():
                if period and budget and period > budget:
                    problem = (
                        f"a trial with {name} = {budget:,} ends before episode {period:,}, so nothing is measured."
                    )
                    raise BadKey(key, f"{problem} Lower it to {budget:,} or less, or raise `{name}`.")

    @property
    def actors(self) -> list[str]:
        if self.source is not None:
            return [LOG]
        return [*(name for name, keys in self.learners.items() if "watches" not in keys), *self.behaviours]

    def watchers_of(self, actor: str) -> list[str]:
        everyone = self.source is not None
        return [name for name, keys in self.learners.items() if everyone or keys.get("watches") == actor]

    def gamma_of(self, name: str) -> float | None:
        own = self.learners.get(name, {}).get("gamma")
        return self.gamma if own is None else conform(f"learners.{name}.gamma", own, Fraction)

    def greedy_evaluation(self) -> GreedyEvaluation | None:
        with under("evaluation"):
            return None if self.evaluation is None else configure(GreedyEvaluation, self.evaluation)

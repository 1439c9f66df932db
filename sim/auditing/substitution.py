"""Judging a learner's log by a built-in rule in place of its own, so that its code need not run."""

from attrs import frozen

from learners.errors import BadInput, suggestion
from learners.keys import Keys, parameters_of
from learners.kinds import LEARNERS
from learners.setup import COMMON_KEYS
from sim.scenario.overrides import with_changes
from sim.scenario.scenario import Scenario

_KEPT = (*COMMON_KEYS, "gamma", "watches", "controls")


@frozen
class Substitution:
    kind: str | None
    keys: Keys
    learner: str | None

    def __attrs_post_init__(self) -> None:
        if self.kind is None and (self.keys or self.learner):
            raise BadInput("--set and --learner describe the rule to audit against. Name it with --against KIND.")
        if self.kind is not None and self.kind not in LEARNERS:
            raise BadInput(f'--against: there is no built-in rule "{self.kind}". {suggestion(self.kind, LEARNERS)}')

    def names(self, scenario: Scenario) -> frozenset[str]:
        """Return the learner that was named, or else the plug-ins, or else all."""
        learners = scenario.settings.learners
        if self.kind is None:
            return frozenset()
        if self.learner is None:
            plug_ins = [name for name, keys in learners.items() if str(keys.get("kind")) not in LEARNERS]
            return frozenset(plug_ins or learners)
        if self.learner not in learners:
            raise BadInput(f'--learner: this run has no "{self.learner}". {suggestion(self.learner, learners)}')
        return frozenset([self.learner])

    def __call__(self, scenario: Scenario) -> tuple[Scenario, frozenset[str]]:
        """Return the scenario with the rule in place. Each learner keeps those of its keys that the rule knows."""
        if self.kind is None:
            return scenario, frozenset()
        names, known = self.names(scenario), {*_KEPT, *parameters_of(LEARNERS[self.kind], 1)}
        learners = dict(scenario.settings.learners)
        for name in names:
            kept = {key: value for key, value in learners[name].items() if key in known}
            learners[name] = with_changes(kept | {"kind": self.kind}, self.keys)
        return scenario.changed({"learners": learners}), names

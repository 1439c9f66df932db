"""A policy named on the command line: "uniform", a file, or a run's folder."""

from os import PathLike
from pathlib import Path

import numpy as np

from learners.arrays import Floats
from learners.errors import BadInput
from learners.recommendation import greedy_table
from learners.space import Space
from sim.journal.reader import is_run
from sim.journal.records import StreamState
from sim.runs.run import Run, open_run
from sim.tables.policy_file import ListedPolicy, fitted, read_listed_policy


def policy_holder(run: Run, learner: str | None, seed: int | None) -> tuple[StreamState, str]:
    """Return the trial and the learner whose policy is meant."""
    if run.scenario.points > 1:
        export = f"tdlab export {run.out or 'RUN'} policy --learner NAME --seed N --point N --out policy.csv"
        raise BadInput(f"this run is a sweep, with a policy at each point. Use the file from: {export}")
    return run.only(learner, seed)


def learned_policy(run: Run, learner: str | None = None, seed: int | None = None) -> ListedPolicy:
    """Return the greedy policy of a run's learner, in the states where it has something to recommend."""
    stream, name = policy_holder(run, learner, seed)
    space = run.space(stream)
    if space.dimension or not stream.learners[name].per_action:
        raise BadInput(f'"{name}" has no action values over discrete states, so no table of a policy. Choose another.')
    if stream.learners[name].status != "done":
        raise BadInput(f'"{name}" did not finish learning in that run, so it has no policy. Run it again.')
    chances, labels = greedy_table(run.final(stream, name), space), space.state_labels()
    states = np.flatnonzero(chances.any(axis=1)).tolist()
    return ListedPolicy(str(run.out or name), tuple(labels[state] for state in states), space.actions, chances[states])


def listed_policy(
    reference: Run | str | PathLike[str], learner: str | None = None, seed: int | None = None
) -> ListedPolicy:
    if isinstance(reference, Run):
        return learned_policy(reference, learner, seed)
    if is_run(Path(reference)):
        return learned_policy(open_run(reference), learner, seed)
    return read_listed_policy(reference)


def policy_table(
    reference: Run | str | PathLike[str], space: Space, learner: str | None = None, seed: int | None = None
) -> Floats:
    """Return chances by state and action, with NaN for the states that the policy lacks."""
    if reference == "uniform":
        legal = space.legal()
        return legal / np.maximum(1, legal.sum(axis=1, keepdims=True))
    return fitted(listed_policy(reference, learner, seed), space)

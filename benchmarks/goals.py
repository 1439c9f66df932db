"""The speed goals. Each is a ratio between two figures taken on one core in the same sitting."""

from collections.abc import Callable
from typing import Literal

from attrs import frozen

from benchmarks.figures import Figures

Figure = Callable[[Figures], float | None]


@frozen
class Goal:
    """`ours` ÷ `other` must be at least, or at most, the bound. With no `other`, that holds for `ours` itself."""

    name: str
    work: str
    unit: str
    ours: Figure
    beside: str
    other: Figure | None
    sense: Literal["≥", "≤"]
    bound: float


def took(workload: str, *arguments: int, cores: int = 1) -> Figure:
    return lambda figures: figures.ours(workload, arguments, cores)


def rate(steps: int, workload: str) -> Figure:
    return lambda figures: steps / figures.ours(workload, (), 1)


def fastest(peer: str, workloads: str, best: Callable[[list[float]], float] = max) -> Figure:
    """The best of a peer's figures whose names match a pattern."""
    return lambda figures: best(found) if (found := figures.theirs(peer, workloads)) else None


def faster(name: str, work: str, steps: int, workload: str, peer: tuple[str, Figure], times: float) -> Goal:
    return Goal(name, work, "steps/s", rate(steps, workload), *peer, "≥", times)


def sooner(name: str, work: str, ours: Figure, peer: tuple[str, Figure], share: float) -> Goal:
    return Goal(name, work, "s", ours, *peer, "≤", share)


def limit(work: str, unit: str, ours: Figure, most: float) -> Goal:
    return Goal("", work, unit, ours, "", None, "≤", most)


def jax(workloads: str) -> tuple[str, Figure]:
    return "rlax + JAX", fastest("rlax", workloads)


def quantecon(model: str) -> tuple[str, Figure]:
    return "QuantEcon", fastest("quantecon", f"W5_{model}_(vi|mpi.*|pi)", min)


MUSHROOM = "MushroomRL, no log", fastest("mushroom", "W1")
POLARS = "Polars reading the CSV", took("sources.polars_reading_csv")
M = 1_000_000

GOALS = [
    faster("S1", "Q-learning on the cliff, one trial", 10 * M, "cliff.one_trial", jax("W1"), 2),
    faster("S1", "The same, 100 trials", 5 * M, "cliff.hundred_trials", jax("W1_100.*"), 2),
    faster("S2", "SARSA(λ) on Taxi", M // 2, "traces.taxi", jax("W2"), 8),
    faster("S3", "SARSA(λ), tile-coded mountain car", M // 2, "traces.mountain_car", jax("W3"), 2),
    faster("S4", "The cliff, all logged and hashed", 10 * M, "cliff.logged", MUSHROOM, 150),
    faster("S5", "Audit of that log", 10 * M, "audit.audit", ("our logged run", rate(10 * M, "cliff.logged")), 1),
    faster("S6", "Replay from memory", M, "cliff.replay_in_memory", ("JAX, float64", fastest("rlax64", "W4")), 2),
    sooner("S7", "Replay of a 10M-row CSV", took("sources.replay_csv"), POLARS, 3),
    sooner("S7", "The same from Parquet", took("sources.replay_parquet"), POLARS, 3),
    sooner("S8", "Solving a random MDP", took("planning.solve_random_mdp"), quantecon("random"), 1 / 2),
    sooner("S8", "Solving a 300×300 grid", took("planning.solve_grid"), quantecon("grid"), 1 / 4),
    sooner(
        "S9",
        "Three estimators, 1,000 resamples",
        took("estimators.three_estimators"),
        ("NumPy by hand", fastest("baseline", "W6", min)),
        1 / 2,
    ),
    faster("S10", "Gymnasium's cliff, all logged", M // 5, "python_worlds.gymnasium_cliff", MUSHROOM, 3),
    faster("S11", "A plain Python learner, all logged", M // 5, "python_worlds.plain_python_learner", MUSHROOM, 4),
    sooner(
        "S12",
        "Process start to one 500-episode trial",
        took("cliff.first_result"),
        ("MushroomRL", fastest("mushroom", "first_result", min)),
        0.6,
    ),
    sooner(
        "S13",
        "11,000 trials of 1,000 steps, by command",
        took("cliff.sweep_by_command"),
        ("one trial as long", took("cliff.long_trial_by_command")),
        3,
    ),
    sooner(
        "S13",
        "The same in Python",
        took("cliff.sweep_in_python"),
        ("one trial as long", took("cliff.long_trial_in_python")),
        3,
    ),
    sooner(
        "S14",
        "500 trials on two cores",
        took("cliff.many_trials", 2, cores=2),
        ("one core", took("cliff.many_trials", 1)),
        1 / 1.7,
    ),
    limit("A logged decision in a SimPy model", "µs", lambda f: f.ours("python_worlds.simpy_decisions", (), 1) * 5, 5),
    limit("The very first run, compiling", "s", took("cliff.first_compile"), 10),
    limit("`tdlab --help`", "s", took("cliff.help_screen"), 0.3),
    limit("Report of a 100M-step run", "s", took("reports.hundred_million_steps"), 10),
    limit("Peak memory, 10M steps logged", "MB", took("cliff.peak_megabytes", 10 * M), 500),
    limit("Peak memory, 100M steps logged", "MB", took("cliff.peak_megabytes", 100 * M), 500),
    limit("Peak memory, 10M steps audited", "MB", took("audit.peak_megabytes", 10 * M), 500),
    limit("Peak memory, 100M steps audited", "MB", took("audit.peak_megabytes", 100 * M), 500),
    limit("Peak memory, 50M-row CSV replayed", "MB", took("sources.peak_megabytes"), 500),
]

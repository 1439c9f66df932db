"""Time tdlab beside its peers, and print each goal with its measured ratio as a Markdown table. Linux only."""

import argparse
from pathlib import Path

from benchmarks.figures import ROOT, Figures
from benchmarks.goals import GOALS, Goal


def shown(figure: float | None, unit: str) -> str:
    if figure is None:
        return "not run"
    scale, prefix = (1e6, "M") if figure >= 1e6 else (1e3, "k") if figure >= 1e4 else (1, "")
    return f"{figure / scale:.3g}{prefix} {unit}"


def row(goal: Goal, figures: Figures) -> list[str]:
    ours = goal.ours(figures)
    if goal.other is None:
        measured, cells = ours, ["", "", f"{goal.sense} {goal.bound:g} {goal.unit}"]
    else:
        other = goal.other(figures)
        measured = ours / other if ours and other else None
        ratio = "" if measured is None else f"{measured:.3g}×"
        cells = [f"{goal.beside}: {shown(other, goal.unit)}", ratio, f"{goal.sense} {goal.bound:.3g}×"]
    is_met = measured is not None and (measured >= goal.bound if goal.sense == "≥" else measured <= goal.bound)
    return [
        goal.name,
        goal.work,
        shown(ours, goal.unit),
        *cells,
        "" if measured is None else "met" if is_met else "**missed**",
    ]


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
    parser.add_argument("goals", nargs="*", help="only these, such as S1 S4")
    parser.add_argument("--peers", type=Path, help="the peers' benchmarks: a folder with a script `run WORKDIR NAME`")
    parser.add_argument(
        "--workdir", type=Path, default=ROOT / "benchmarks" / ".peers", help="where peers are installed"
    )
    options = parser.parse_args()
    figures = Figures(options.peers, options.workdir)
    print("| | Work | tdlab | Beside | Ratio | Goal | |\n|---|---|---|---|---|---|---|")
    for goal in GOALS:
        if not options.goals or goal.name in options.goals:
            print(f"| {' | '.join(row(goal, figures))} |", flush=True)


if __name__ == "__main__":
    main()

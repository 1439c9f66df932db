"""Write renewals.csv: a simulated log of what a sales desk did in the weeks before subscriptions fell due.

python logs/simulate_renewals.py
"""

import csv
from collections.abc import Iterator
from pathlib import Path

import numpy as np

CUSTOMERS, WEEKS, RENEWAL = 1500, 3, 100
MOODS, CONTACTS = ("content", "wavering", "unhappy"), ("none", "email", "call")
COSTS = (0, 1, 12)
FIRST_MOOD = (0.4, 0.35, 0.25)
HABITS = ((0.40, 0.30, 0.30), (0.35, 0.40, 0.25), (0.25, 0.30, 0.45))
"""By mood, the desk's chance of each contact. The log leaves these out, as real ones do."""
OUTCOMES = (
    ((0.55, 0.01, 0.38, 0.05, 0.01), (0.50, 0.03, 0.32, 0.12, 0.03), (0.55, 0.02, 0.36, 0.06, 0.01)),
    ((0.10, 0.25, 0.05, 0.30, 0.30), (0.20, 0.15, 0.15, 0.35, 0.15), (0.55, 0.03, 0.30, 0.10, 0.02)),
    ((0.02, 0.55, 0.01, 0.07, 0.35), (0.15, 0.25, 0.05, 0.35, 0.20), (0.10, 0.55, 0.02, 0.08, 0.25)),
)
"""By mood and contact, the chances of renewing, of leaving, and of each of next week's moods."""
RENEWS, LEAVES = 0, 1


def weeks_of(customer: int, rng: np.random.Generator) -> Iterator[tuple[object, ...]]:
    mood = rng.choice(len(MOODS), p=FIRST_MOOD)
    for week in range(1, WEEKS + 1):
        contact = rng.choice(len(CONTACTS), p=HABITS[mood])
        outcome = rng.choice(2 + len(MOODS), p=OUTCOMES[mood][contact])
        margin, is_closed = RENEWAL * (outcome == RENEWS) - COSTS[contact], outcome in (RENEWS, LEAVES)
        yield f"C{customer:04}", week, MOODS[mood], CONTACTS[contact], margin, "yes" if is_closed else "no"
        if is_closed:
            return
        mood = outcome - 2


def main() -> None:
    rng = np.random.default_rng(0)
    with Path(__file__).with_name("renewals.csv").open("w", newline="") as file:
        writer = csv.writer(file, lineterminator="\n")
        writer.writerow(["Customer", "Week", "Mood", "Contact", "Margin", "Closed"])
        for customer in range(1, CUSTOMERS + 1):
            writer.writerows(weeks_of(customer, rng))


if __name__ == "__main__":
    main()

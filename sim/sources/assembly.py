"""A log's spooled steps as a Source: one recording a trial, with probabilities, discounts and times."""

import shlex
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Literal

import numpy as np
from attrs import evolve

from learners.arrays import Array, Floats
from learners.episodes import episodes_in
from learners.errors import BadInput, BadKey
from learners.space import Space, read_only
from learners.steps import TRUNCATED, Steps, discounts
from sim.sources import behaviour
from sim.sources.findings import Rows
from sim.sources.linking import OPEN
from sim.sources.log import Log, Trial
from sim.sources.numbering import MOST_CELLS, Numbering
from sim.sources.recording import Block, Recording, Source


class Assembly:
    def __init__(self, log: Log, gamma: float | None, *, needs_gamma: bool) -> None:
        self._log, self._numbering = log, Numbering(log)
        self._spans = [span for trial in log.trials.values() for span in trial.steps]
        self._numbering.check_legal(self._spans)
        self._space = self._numbering.space(self._spans)
        self._counts = np.zeros((self._space.states, len(self._space.actions)), np.uint32)
        self._spaces = self._with_support()
        self._note_letter_case()
        self._note_look_alikes()
        self._behaviour, self._chances = self._find_behaviour()
        self._gamma, self._keeps_discounts = self._settle(gamma, needs_gamma)

    def source(self, hashes: dict[str, str]) -> Source:
        log = self._log
        return Source(
            recordings=self._recordings(),
            gamma=self._gamma,
            has_probabilities=self._behaviour is not None,
            hashes=hashes,
            notes=log.findings.notes(),
            behaviour=self._behaviour,
            fingerprint=f"{log.encoder.content:016x}",
            roles=log.shaper.roles.described(),
            unused=log.shaper.unused(),
        )

    def _note_letter_case(self) -> None:
        roles = self._log.shaper.roles
        for role in () if roles.is_export else ("state", "action"):
            labels = self._log.encoder.words[role].labels()
            lowered = labels.str.to_lowercase()
            if (lowered != labels).any() and (is_twin := lowered.is_duplicated()).any():
                one, other = labels.filter(lowered == lowered.filter(is_twin)[0]).head(2)
                mend = "; ".join(", ".join(map(self._lowered, terms)) for terms in roles.terms[role])
                self._log.findings.note(
                    f'The {role}s "{one}" and "{other}" differ only in letter case, and count as different. '
                    f"If they are the same, use --column {shlex.quote(f'{role}={mend}')}"
                    + (f", and likewise for next_{role}." if f"next_{role}" in roles else ".")
                )

    def _note_look_alikes(self) -> None:
        for role in () if self._log.shaper.roles.is_export else ("state", "action"):
            labels = self._log.encoder.words[role].labels()
            bare = labels.str.normalize("NFKC").str.replace_all(r"[\p{Cc}\p{Cf}]|(\pL)\.$", "${1}")
            if (bare != labels).any() and (is_twin := bare.is_duplicated()).any():
                one, other = labels.filter(bare == bare.filter(is_twin)[0]).head(2)
                self._log.findings.note(
                    f"The {role}s {one!r} and {other!r} look alike, and count as different. "
                    "If they are the same, spell them alike in the file."
                )

    def _lowered(self, term: str) -> str:
        return f'lower("{term}")' if self._log.shaper.is_column(term) else f"lower({term})"

    def _with_support(self) -> dict[Trial, Space]:
        """Return each trial's space. A learner knows only what its own trial tried."""
        log, space = self._log, self._space
        trials = list(log.trials.values())
        if space.dimension:
            return dict.fromkeys(trials, space)
        is_stated = space.legal_sets is not None or bool(log.encoder.stated_actions)
        keeps_to_seen = log.options.legal != "all" and not is_stated
        if keeps_to_seen and len(trials) * self._counts.size > 8 * MOST_CELLS:
            raise BadKey("by", f"{len(trials):,} tables of {self._counts.size:,} cells are too many. Group the states.")
        spaces, reached, seen = {}, np.zeros(space.states, np.bool_), np.zeros(self._counts.shape, np.bool_)
        for trial in trials:
            seen = np.zeros_like(seen) if keeps_to_seen else seen
            self._numbering.tally(trial, self._counts, seen, reached)
            spaces[trial] = evolve(space, supported=read_only(seen)) if keeps_to_seen and not seen.all() else space
        if len(untried := np.flatnonzero(reached & ~self._counts.any(axis=1))):
            what = "Next states with no logged action, which keep their initial values"
            log.findings.note(f'{what}: {len(untried):,} (the first: "{space.label(untried[0])}").')
        return spaces

    def _find_behaviour(self) -> tuple[Literal["logged", "uniform", "estimated", "file"] | None, behaviour.Chances]:
        given, space = self._log.options.behaviour, self._space
        if given is None:
            kind: Literal["logged"] | None = "logged" if self._log.encoder.has_probabilities else None
            return kind, lambda rows: rows["probability"] if kind else np.full(len(rows["end"]), np.nan)
        if given == "uniform":
            return "uniform", behaviour.uniform(space)
        if given == "estimate":
            self._log.findings.note("Probabilities are estimated from counts: choices must depend on the state alone.")
            return "estimated", behaviour.estimated(space, self._counts)
        if not Path(given).is_file():
            raise BadKey("behaviour", f'there is no file "{given}". Set it to uniform, estimate or a policy file.')
        chances = behaviour.from_file(given, space)
        for rows in map(self._numbering.read, self._spans):
            behaviour.check(given, space, rows, chances(rows), self._log.findings)
        return "file", chances

    def _settle(self, gamma: float | None, is_needed: bool) -> tuple[float, bool]:
        """Return γ, and whether the log's own discounts are kept."""
        logged = self._logged_gamma()
        if logged is not None and (gamma is None or abs(gamma - logged) < 1e-12):
            return (logged if gamma is None else gamma), True
        if logged is not None and self._space.timed_rewards:
            raise BadKey("gamma", f"these rewards were discounted inside each step at {logged:g}. Leave gamma out.")
        if gamma is None and is_needed and self._log.bootstraps:
            name = self._log.findings.files[0]
            raise BadInput(f"{name} has episodes of several steps, so it needs a discount. Add --gamma, such as 0.99.")
        return 1.0 if gamma is None else gamma, False

    def _logged_gamma(self) -> float | None:
        if "discount" not in self._log.columns:
            return None
        found = 1.0
        for rows in map(self._numbering.read, self._spans):
            durations = rows.get("duration", np.ones(len(rows["end"])))
            if (is_unit := durations == 1).any():
                return float(rows["discount"][np.argmax(is_unit)])
            if (is_telling := (durations > 0) & (rows["discount"] > 0)).any():
                at = np.argmax(durations * is_telling)
                return _shortest_gamma(rows["discount"][at : at + 1], durations[at : at + 1])
            found = 0.0 if durations.any() else found
        return found

    def _recordings(self) -> tuple[Recording, ...]:
        log = self._log
        seeds = log.encoder.words["seed"].labels().to_list()
        labels, places = log.encoder.words["by"].in_order()
        found = []
        for trial, space in self._spaces.items():
            place = int(places[trial.codes["by"]]) if "by" in trial.codes else None
            found.append(
                Recording(
                    seed=_seed(seeds[trial.codes["seed"]], log) if "seed" in trial.codes else place or 0,
                    space=space,
                    steps=sum(span.stop - span.start for span in trial.steps),
                    blocks=partial(self._blocks, trial, space),
                    label=None if place is None else labels[place],
                    episode_ids=partial(log.episode_ids, trial),
                )
            )
        return tuple(sorted(found, key=lambda recording: recording.seed))

    def _blocks(self, trial: Trial, space: Space) -> Iterator[Block]:
        episodes, clock, totals = 0, 0.0, np.zeros(max(len(space.lanes), 1))
        for span in trial.steps:
            rows = self._numbering.read(span)
            if "episode" not in rows:
                rows["episode"] = _episode_numbers(rows["step"], episodes)
                episodes = int(rows["episode"][-1]) + 1
            if self._log.shaper.roles.is_export:
                _close(rows["end"], is_final=span is trial.steps[-1])
            rows |= self._timing(rows, clock) | {"probability": self._chances(rows)}
            clock = rows["time"][-1] + rows["duration"][-1]
            steps = Steps(space, rows)
            yield Block(steps, episodes_in(steps, totals))

    def _timing(self, rows: Rows, clock: float) -> Rows:
        count = len(rows["end"])
        if "duration" not in rows:
            timing = {"duration": np.ones(count), "time": np.arange(clock, clock + count)}
            return timing | {"discount": rows["discount"] if self._keeps_discounts else np.full(count, self._gamma)}
        return {
            "time": rows["time"] if "time" in rows else np.cumsum(np.append(clock, rows["duration"][:-1])),
            "discount": rows["discount"] if self._keeps_discounts else discounts(self._gamma, rows["duration"]),
        }


def _episode_numbers(steps: Array, begun: int) -> Array:
    first = np.flatnonzero(steps == 0)
    numbers = np.arange(begun - 1, begun + len(first)).astype(np.uint32)
    return np.repeat(numbers, np.diff(first, prepend=0, append=len(steps)))


def _close(ends: Array, *, is_final: bool) -> None:
    if is_final and ends[-1] == OPEN:
        ends[-1] = 0
    ends[ends == OPEN] = TRUNCATED


def _shortest_gamma(discount: Floats, duration: Floats) -> float:
    """Return the γ with the fewest digits that gives this discount, since a root loses the last bit."""
    root = float(discount[0] ** (1 / duration[0]))
    rounded = (round(root, digits) for digits in range(1, 17))
    return next((gamma for gamma in rounded if discounts(gamma, duration)[0] == discount[0]), root)


def _seed(label: str, log: Log) -> int:
    if not (label.isascii() and label.isdigit()):
        raise BadInput(f'{log.findings.files[0]}: seed is "{label}". Write a whole number from 0.')
    return int(label)

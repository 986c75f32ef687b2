"""Will coordinates work? Vivaldi as Consul runs it, and the best coordinates, on unseen pairs.

The first draws rank all coordinate methods and pick the best for each use. Further draws grade
those, so that no winner is flattered by the luck that picked it, until each grade is settled.
"""

from dataclasses import dataclass

import numpy as np

from netsuit.evaluation.contest import Contest, Contestant, Entry, Standings, with_and_without_lat
from netsuit.evaluation.grading import Card, Grader, severities
from netsuit.evaluation.outcomes import Outcome
from netsuit.evaluation.splits import Split, reserved_links
from netsuit.evaluation.uses import USES, Scale, Use
from netsuit.methods import COORDINATES, vivaldi
from netsuit.network.links import Links, Rows
from netsuit.numerics.pair_statistics import rtt_percentiles
from netsuit.numerics.parallel import per_host
from netsuit.studies.context import Arrays, Context

SERF = Contestant(vivaldi.METHOD)
CONTESTANTS = with_and_without_lat(COORDINATES)
# A sparse network may not shrink to this many hosts. It is dear, varies little, and gets one draw.
LARGE_HOSTS = 2000
# The draws for a grade hold between so many hosts in all, as a few hosts can be lucky together.
MIN_DRAWN_HOSTS, MAX_DRAWN_HOSTS = 400, 6000
MAX_SERF_DRAWS, MAX_WINNER_DRAWS = 60, 12
# Vivaldi needs this many partners to place a host at all, and this many to place it as well as
# more would. A small network can offer no more than about half of its hosts.
MIN_PARTNERS, ENOUGH_PARTNERS = 11, 24
MIN_UNSEEN_PAIRS = 10


@dataclass(frozen=True)
class Design:
    """A typical draw: its `hosts`, and a tested host's `partners` and unseen `candidates`."""

    hosts: int
    probes: int
    partners: int
    candidates: int
    landmarks: int

    @classmethod
    def of(cls, split: Split) -> "Design":
        probed, unseen = split.probed, split.unseen
        return cls(
            hosts=probed.hosts,
            probes=max(1, round(len(probed) / probed.hosts)),
            partners=round(np.median(probed.degrees[split.tested])),
            candidates=round(np.median(unseen.degrees[split.tested])),
            landmarks=len(split.settings.landmarks.hosts),
        )

    @property
    def is_large(self) -> bool:
        return self.hosts > LARGE_HOSTS


@dataclass(frozen=True, eq=False)
class Grades:
    """`serf` and `best` are empty where too few pairs could be held out to score anything.

    `partners_needed` is how many each host must be measured to, if it has too few and the network
    has so many.
    """

    hosts: int
    design: Design
    grader: Grader
    partners_needed: int | None
    standings: Standings
    serf: Card
    best: Card

    @property
    def arrays(self) -> Arrays:
        return {table_name(e.contestant): e.runs.table for e in self.standings.entries}


def table_name(contestant: Contestant) -> str:
    return f"outcomes-{contestant.method.key}{'-lat' * contestant.lat}"


def grader_for(context: Context, *, few_probes: bool) -> Grader:
    scale = Scale.of(rtt_percentiles(context.links), context.options.tolerance_ms)
    return Grader(scale, few_probes, _widest_choice(context.links))


def _widest_choice(links: Links) -> float:
    """The most that any choice of host could lose. With gaps, nothing bounds that."""

    def ranges(rows: Rows) -> np.ndarray:
        return np.fmax.reduce(rows.rtt, axis=1) - np.fmin.reduce(rows.rtt, axis=1)

    return float(per_host(ranges, links).max()) if links.share == 1 else np.inf


def set_up(context: Context) -> tuple[Contest, Grader, list[Split]]:
    """The contest, and the draws that rank its methods."""
    degree = float(np.median(context.links.degrees))
    grader = grader_for(context, few_probes=_is_too_few(degree, context.hosts))
    contest = Contest(context.links, context.options, grader.scale.near_ms)
    draws = 1 if Design.of(first := contest.split(0)).is_large else context.options.draws
    return contest, grader, [first, *contest.splits(range(1, draws))]


def _is_too_few(degree: float, hosts: int) -> bool:
    """Whether so many links, less those held back, place a host worse than more would."""
    return degree - reserved_links(degree) < np.clip(hosts / 2, MIN_PARTNERS, ENOUGH_PARTNERS)


def compute(context: Context) -> Grades:
    contest, grader, splits = set_up(context)
    design = Design.of(splits[0])
    enough = (degree for degree in range(context.hosts) if not _is_too_few(degree, context.hosts))
    needed = next(enough, None) if grader.few_probes else None
    if min(len(split.unseen) for split in splits) < MIN_UNSEEN_PAIRS:
        return Grades(context.hosts, design, grader, needed, Standings([], {}), {}, {})

    context.progress(0.1, "Ranking the coordinate methods")
    standings = contest.run(CONTESTANTS, splits)
    winners = {use: _winner(standings.entries, use, grader.scale) for use in USES}
    serf_runs = next(entry.runs for entry in standings.entries if entry.contestant == SERF)
    runs = _draw_until_settled(context, contest, design, winners, serf_runs, grader)
    return Grades(
        context.hosts,
        design,
        grader,
        needed,
        standings,
        serf=grader.card(SERF.label, runs[SERF]),
        best={
            use: grader.graded(c.label, runs.get(c, runs[SERF]), use) for use, c in winners.items()
        },
    )


def _winner(entries: list[Entry], use: Use, scale: Scale) -> Contestant:
    """Of equals, the one that estimates best."""

    def badness(entry: Entry) -> tuple[float, float]:
        ratios = severities(entry.runs, use, scale)[:, 0]
        figure = entry.error if use == "estimate" else ratios.mean() if len(ratios) else np.inf
        return figure * entry.handicap, entry.error

    return min(entries, key=badness).contestant


def _draw_until_settled(
    context: Context,
    contest: Contest,
    design: Design,
    winners: dict[Use, Contestant],
    serf_runs: Outcome,
    grader: Grader,
) -> dict[Contestant, Outcome]:
    """Serf was not picked, so the draws that ranked the methods count for it too."""
    runs = {SERF: serf_runs}
    ranked = drawn = len(serf_runs.table)
    to_grade = [(SERF, use) for use in USES] + [(winners[use], use) for use in USES]

    def needs_more(contestant: Contestant, use: Use) -> bool:
        if contestant not in runs:
            return drawn == ranked
        draws = len(runs[contestant].table)
        if design.is_large or draws >= (MAX_SERF_DRAWS if contestant == SERF else MAX_WINNER_DRAWS):
            return False
        if not MIN_DRAWN_HOSTS <= draws * design.hosts < MAX_DRAWN_HOSTS:
            return draws * design.hosts < MIN_DRAWN_HOSTS
        return not grader.is_settled(runs[contestant], use)

    while unsettled := list(dict.fromkeys(c for c, use in to_grade if needs_more(c, use))):
        context.progress(0.9 - 1 / (2 + drawn), "Drawing until the grades are settled")
        batch = range(drawn, drawn + (1 if design.is_large else max(4, drawn // 4)))
        for entry in contest.run(unsettled, contest.splits(batch)).entries:
            earlier = runs.get(entry.contestant)
            runs[entry.contestant] = earlier.joined(entry.runs) if earlier else entry.runs
        drawn = batch.stop
    return runs

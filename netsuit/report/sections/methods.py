"""Which method to use, for what, and how much to measure: all judged on unseen pairs."""

from collections import defaultdict
from contextlib import suppress
from dataclasses import astuple, dataclass

import numpy as np

from netsuit.errors import NotApplicableError
from netsuit.matrix import Floats
from netsuit.methods import COORDINATES, METHODS, gnp, phoenix, predictor, vivaldi
from netsuit.methods.held_out import Split, most_probes
from netsuit.methods.landmarks import measured_degrees
from netsuit.methods.method import Method
from netsuit.numerics import scores
from netsuit.numerics.decisions import FAILOVER_TARGETS, NEAR_PERCENTILE, Outcome, outcome
from netsuit.numerics.estimates import Estimate
from netsuit.numerics.pairs import rtt_percentiles
from netsuit.report.context import Context, Result
from netsuit.report.document import Axis, KeyFigure, Plot, Remark, Section, Summary, Table
from netsuit.report.sections import parts
from netsuit.report.sections.studies import NEGLIGIBLE, USELESS, Sample
from netsuit.report.sections.vivaldi import vivaldi_blocks
from netsuit.report.verdict import FEW_HOSTS
from netsuit.report.words import NONE, count, duration, listing, percent

PAIRS = 125_000
# Figures from few hosts vary more, and their draws are cheap.
DRAWS, DRAWS_FOR_FEW = 3, 8
# With fewer measurements, what is left for a fit cannot place a host even in a perfect geometry.
MIN_DEGREE, MIN_UNSEEN_PAIRS = 12, 10
# LAT is one more moving part, so it ranks above the plain method only if it gains this much.
LAT_HANDICAP = 1.02
SERF_MIN_HEIGHT_MS = 0.01
BUDGETS = (1 / 8, 1 / 4, 1 / 2, 2)
PLOTTED = (predictor.METHOD, phoenix.METHOD, vivaldi.METHOD, gnp.METHOD)
# A loss below this share of the mean RTT is no loss, and an error this much higher is as good.
NEGLIGIBLE_LOSS, AS_GOOD = 0.01, 0.25


@dataclass(frozen=True, eq=False)
class Entry:
    """One line of the leaderboard."""

    method: Method[Estimate]
    lat: bool
    runs: list[Outcome]

    @property
    def label(self) -> str:
        return self.method.label + " + LAT" * self.lat

    @property
    def mean(self) -> Outcome:
        return Outcome(
            *(np.mean(field, axis=0) for field in zip(*map(astuple, self.runs), strict=True))
        )

    def error(self, percentile: int) -> Floats:
        return np.array([run.errors[percentile] for run in self.runs])

    @property
    def rank(self) -> float:
        return (
            float(np.sqrt(self.error(50).mean() * self.error(90).mean())) * LAT_HANDICAP**self.lat
        )


def run(context: Context) -> Result:
    sample = Sample.of(context, PAIRS, "methods")
    rtt, rng = sample.rtt, context.rng("held out")
    if np.median(measured_degrees(rtt)) < MIN_DEGREE:
        return Result(_too_few())
    most = most_probes(rtt)
    probes, draws = (
        min(context.options.probes, most),
        DRAWS if len(rtt) >= FEW_HOSTS else DRAWS_FOR_FEW,
    )
    splits = [Split.draw(rtt, probes, context.dimension, rng) for _ in range(draws)]
    if min(np.count_nonzero(split.unseen > 0) for split in splits) < 2 * MIN_UNSEEN_PAIRS:
        return Result(_too_few())

    rtts = rtt_percentiles(rtt)
    # Trimmed against outliers. A median would jump between the RTTs within sites and between them.
    scale_ms = float(rtts[5:96].mean())
    near_ms, tolerance = float(rtts[NEAR_PERCENTILE]), NEGLIGIBLE_LOSS * scale_ms
    entries, remarks = _contest(context, splits, near_ms)
    if rtts[50] < 10 * SERF_MIN_HEIGHT_MS:
        remarks.append("Serf's least height of 10 µs is too coarse for this network.")
    if np.isnan(entries[0].mean.nearest_ms[90]):
        return Result(_too_few())
    shown = [_plain(entries, m) for m in PLOTTED if any(entry.method is m for entry in entries)]
    context.progress(0.6, "Varying the number of probes")
    curve, enough = _budget_curve(context, sample, shown, probes, most)
    context.progress(0.9, "Following Vivaldi")

    best = entries[0]
    summary: Summary = {
        "probes": probes,
        "enough_probes": enough,
        "scored_hosts": len(sample),
        "probes_thinned": probes < min(context.options.probes, most_probes(context.rtt)) / 2,
        "unseen_targets": int(np.median(measured_degrees(splits[0].unseen))),
        "mean_rtt_ms": scale_ms,
    }
    # One method speaks for all uses. A winner for each would flatter, by the luck of the draw.
    chosen = {
        "coordinates": next(entry for entry in entries if entry.method in COORDINATES),
        "serf": _plain(entries, vivaldi.METHOD),
        "best": best,
    }
    for name, entry in chosen.items():
        summary |= {f"{name}_{key}": value for key, value in _uses(entry, tolerance).items()}
    section = Section(
        finding=f"With {count(probes, 'probe')} from each host, {best.label} predicts the other "
        f"pairs best: the typical error is {percent(best.mean.errors[50])}, and one in ten is over "
        f"{percent(best.mean.errors[90])}.{sample.note}",
        figures=(
            KeyFigure(label="Best method", value=best.label, hint="on unseen pairs"),
            KeyFigure(
                label="Its typical error", value=duration(best.mean.errors_ms[50]), hint="median"
            ),
            KeyFigure(
                label="Enough probes",
                value=f"{enough}{' or more' * (enough == most)}" if enough else NONE,
                hint="from each host",
            ),
        ),
        blocks=(
            _leaderboard(entries, splits, probes, near_ms, remarks),
            curve,
            _cdfs(shown),
            _shortlists(shown, tolerance),
            _choices(entries, tolerance),
            *vivaldi_blocks(splits[0], near_ms),
        ),
        summary=summary,
    )
    return Result(section)


def _too_few() -> Section:
    why = (
        "Methods are ranked on pairs that they never saw, and too few would be left to fit them "
        "or to score them. That takes about a dozen measurements for each host."
    )
    remark = Remark(key="leaderboard", title="Leaderboard", finding=why)
    return Section(finding="There are too few measured pairs to compare methods.", blocks=(remark,))


def _contest(
    context: Context, splits: list[Split], near_ms: float
) -> tuple[list[Entry], list[str]]:
    """The entries, best first, and why any method is absent."""
    entries = []
    absent: defaultdict[str, list[str]] = defaultdict(list)
    for position, method in enumerate(METHODS):
        context.progress(0.6 * position / len(METHODS), f"Trying {method.label}")
        try:
            runs = [[outcome(s.unseen, fit, near_ms) for fit in s.fit(method)] for s in splits]
        except NotApplicableError as reason:
            absent[str(reason)].append(method.label)
        else:
            entries += [Entry(method, lat, [run[lat] for run in runs]) for lat in (False, True)]
    ranked = sorted((e for e in entries if not np.isnan(e.rank)), key=lambda entry: entry.rank)
    return ranked, [f"{listing(labels)} cannot apply: {why}." for why, labels in absent.items()]


def _plain(entries: list[Entry], method: Method[Estimate]) -> Entry:
    return next(entry for entry in entries if entry.method is method and not entry.lat)


def _candidates(mean: Outcome, tolerance: float) -> int | None:
    """How many of the top candidates to probe, so that nine hosts in ten lose next to nothing."""
    suffices = mean.shortlist_ms[:, 90] <= tolerance
    return int(suffices.argmax()) + 1 if suffices.any() else None


def _uses(entry: Entry, tolerance: float) -> Summary:
    mean = entry.mean
    by_use = {"estimate": mean.errors_ms, "nearest": mean.nearest_ms, "failover": mean.failover_ms}
    return {
        "method": entry.label,
        "median_error": mean.errors[50],
        "p90_error": mean.errors[90],
        "nearest_candidates": _candidates(mean, tolerance),
        **{f"{use}_median_ms": values[50] for use, values in by_use.items()},
        **{f"{use}_p90_ms": values[90] for use, values in by_use.items()},
    }


def _leaderboard(
    entries: list[Entry], splits: list[Split], probes: int, near_ms: float, remarks: list[str]
) -> Table:
    means, serf = [entry.mean for entry in entries], _plain(entries, vivaldi.METHOD)
    landmarks = len(splits[0].settings.landmarks.hosts)
    instead = f" Landmark methods get {landmarks} landmarks, which cost as many." * bool(landmarks)
    return parts.table(
        "leaderboard",
        "Leaderboard",
        f"Vivaldi, as Serf and Consul run it, comes {entries.index(serf) + 1} of {len(entries)}, "
        f"with a median error of {percent(serf.mean.errors[50])}. Near pairs are the shortest "
        f"fifth, up to {duration(near_ms)}. {' '.join(remarks)}".rstrip(),
        [
            ("Method", "text", [entry.label for entry in entries]),
            ("Median error", "share", [mean.errors[50] for mean in means]),
            ("± median", "share", [np.ptp(entry.error(50)) / 2 for entry in entries]),
            ("p90 error", "share", [mean.errors[90] for mean in means]),
            ("± p90", "share", [np.ptp(entry.error(90)) / 2 for entry in entries]),
            ("Near, median", "share", [mean.near_errors[50] for mean in means]),
            ("Near, p90", "share", [mean.near_errors[90] for mean in means]),
            ("Far, median", "share", [mean.far_errors[50] for mean in means]),
            ("Far, p90", "share", [mean.far_errors[90] for mean in means]),
            ("Median", "ms", [mean.errors_ms[50] for mean in means]),
        ],
        f"Each host probes {count(probes, 'random host')}.{instead} LAT uses no further probes. "
        "All are scored on the measured pairs that none of them saw, and ranked on the geometric "
        "mean of median and p90; LAT must gain 2% to rank above its plain method. Figures are "
        f"means of {len(splits)} draws, and ± is half of their range. {parts.RELATIVE_ERROR}",
    )


def _budget_curve(
    context: Context, sample: Sample, entries: list[Entry], probes: int, most: int
) -> tuple[Plot, int | None]:
    rng = context.rng("budgets")
    others = {min(most, max(1, round(share * probes))) for share in BUDGETS}
    curves = {entry.label: {probes: float(entry.error(90).mean())} for entry in entries}
    for budget in sorted(others - {probes}):
        split = Split.draw(sample.rtt, budget, context.dimension, rng)
        for entry in entries:
            with suppress(NotApplicableError):
                p90 = scores.error_percentiles(split.unseen, split.fit(entry.method)[0])[90]
                curves[entry.label][budget] = float(p90)
    curves = {label: dict(sorted(curve.items())) for label, curve in curves.items()}
    leader = min(entries, key=lambda entry: entry.rank).label
    errors = {budget: p90 for budget, p90 in curves[leader].items() if not np.isnan(p90)}
    enough = min(
        b for b in errors if errors[b] <= (1 + AS_GOOD) * min(errors.values()) + NEGLIGIBLE
    )
    finding = (
        f"With {count(enough, 'probe')} a host, {leader} has a p90 error of "
        f"{percent(errors[enough])}"
    )
    finding += (
        f"; {max(errors)} give {percent(errors[max(errors)])}."
        if enough < max(errors)
        else ". That is the most that were tried, and more may help."
    )
    plot = Plot(
        key="probe-budget",
        title="How much measuring is enough",
        finding=finding,
        method=f"On unseen pairs. Enough is the fewest probes whose error is within "
        f"{percent(AS_GOOD)} of the lowest.",
        mark="line",
        x=Axis(title="Probes from each host", kind="count", log=True),
        y=Axis(title="90th percentile error (%)", kind="share", log=True),
        series=tuple(
            parts.series(label, list(curve), list(curve.values()), colour)
            for colour, (label, curve) in enumerate(curves.items())
        ),
    )
    return plot, enough if errors[enough] < USELESS else None


def _cdfs(entries: list[Entry]) -> Plot:
    curves = {entry.label: entry.mean.errors for entry in entries}
    best, worst = (pick(curves, key=lambda label: curves[label][90]) for pick in (min, max))
    return parts.error_cdfs(
        "unseen-cdf",
        "Errors on unseen pairs",
        f"Nine pairs in ten are within {percent(curves[best][90])} with {best}, and within "
        f"{percent(curves[worst][90])} with {worst}.",
        curves,
    )


def _shortlists(entries: list[Entry], tolerance: float) -> Plot:
    means = {entry.label: entry.mean for entry in entries}
    label = vivaldi.METHOD.label
    needed = _candidates(means[label], tolerance)
    cure = f"Probing its top {needed}" if needed else "Not even probing all those shown"
    cure = f" {cure} brings that under {duration(tolerance)}." * (needed != 1)
    return Plot(
        key="shortlists",
        title="Probing a shortlist for the nearest host",
        finding=f"Trusting the first pick of {label}, nine hosts in ten lose at most "
        f"{duration(means[label].nearest_ms[90])}.{cure}",
        method="Each host ranks the hosts that it never probed, measures the top few, and takes "
        "the fastest. The loss is against the true nearest of those unprobed hosts.",
        mark="line",
        x=Axis(title="Candidates probed", kind="count"),
        y=Axis(title="Loss, 90th percentile of hosts (ms)", kind="ms"),
        series=tuple(
            parts.series(name, np.arange(len(m.shortlist_ms)) + 1, m.shortlist_ms[:, 90], colour)
            for colour, (name, m) in enumerate(means.items())
        ),
    )


def _choices(entries: list[Entry], tolerance: float) -> Table:
    means = dict(sorted(((e.label, e.mean) for e in entries), key=lambda m: m[1].nearest_ms[90]))
    first = next(iter(means))
    return parts.table(
        "choices",
        "What wrong picks cost",
        f"{first} picks the nearest host best: nine hosts in ten lose at most "
        f"{duration(means[first].nearest_ms[90])}.",
        [
            ("Method", "text", list(means)),
            ("Nearest, p90", "ms", [mean.nearest_ms[90] for mean in means.values()]),
            ("Shortlist needed", "count", [_candidates(m, tolerance) for m in means.values()]),
            ("Failover, p90", "ms", [mean.failover_ms[90] for mean in means.values()]),
        ],
        f"A shortlist suffices when nine hosts in ten lose at most {duration(tolerance)}, 1% of "
        f"the mean RTT. Failover is the mean gap between each of a host's first "
        f"{FAILOVER_TARGETS} predicted targets and the one that truly belongs in that place.",
    )

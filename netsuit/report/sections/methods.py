"""Which method to use, for what, and how much to measure: all judged on unseen pairs."""

from contextlib import suppress
from dataclasses import astuple, dataclass

import numpy as np

from netsuit.errors import NotApplicableError
from netsuit.matrix import Floats
from netsuit.methods import COORDINATES, METHODS, gnp, phoenix, predictor, vivaldi
from netsuit.methods.held_out import Split
from netsuit.methods.landmarks import measured_degrees
from netsuit.methods.method import Method
from netsuit.numerics import scores
from netsuit.numerics.decisions import FAILOVER_TARGETS, Outcome, outcome
from netsuit.numerics.estimates import Estimate
from netsuit.numerics.pairs import rtt_percentiles
from netsuit.report.context import Context, Result
from netsuit.report.document import Axis, KeyFigure, Plot, Remark, Section, Summary, Table
from netsuit.report.sections import parts
from netsuit.report.sections.studies import NEGLIGIBLE, Sample
from netsuit.report.sections.vivaldi import vivaldi_blocks
from netsuit.report.words import count, duration, percent

PAIRS, SEEDS = 125_000, 3
# Probing this share of its partners, from both ends, leaves half of a host's pairs unseen.
PROBED_SHARE = 0.3
MIN_UNSEEN_PAIRS = 10
NEAR_PERCENTILE = 20
BUDGETS = (1 / 8, 1 / 4, 1 / 2, 2)
PLOTTED = (predictor.METHOD, phoenix.METHOD, vivaldi.METHOD, gnp.METHOD)
# A loss below this share of the median RTT is no loss, and an error this much higher is as good.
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
        return float(np.sqrt(self.error(50).mean() * self.error(90).mean()))


def run(context: Context) -> Result:
    sample = Sample.of(context, PAIRS, "methods")
    rtt, rng = sample.rtt, context.rng("held out")
    degree = float(np.median(measured_degrees(rtt)))
    probes = max(1, min(context.options.probes, round(PROBED_SHARE * degree)))
    splits = [Split.draw(rtt, probes, context.dimension, rng) for _ in range(SEEDS)]
    if min(np.count_nonzero(split.unseen > 0) for split in splits) < 2 * MIN_UNSEEN_PAIRS:
        return Result(_too_few())

    rtts = rtt_percentiles(rtt)
    near_ms, tolerance = float(rtts[NEAR_PERCENTILE]), NEGLIGIBLE_LOSS * float(rtts[50])
    entries = sorted(_contest(context, splits, near_ms), key=lambda entry: entry.rank)
    if np.isnan(entries[0].mean.nearest_ms[90]):
        return Result(_too_few())
    shown = [_plain(entries, m) for m in PLOTTED if any(entry.method is m for entry in entries)]
    context.progress(0.6, "Varying the number of probes")
    curve, enough = _budget_curve(context, sample, shown, probes, degree)
    context.progress(0.9, "Following Vivaldi")

    best = entries[0]
    summary: Summary = {
        "probes": probes,
        "enough_probes": enough,
        "scored_hosts": len(sample),
        "negligible_ms": tolerance,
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
            KeyFigure(label="Enough probes", value=str(enough), hint="from each host"),
        ),
        blocks=(
            _leaderboard(entries, splits[0], probes, near_ms),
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
    why = "Methods are ranked on pairs that they never saw, and too few would be left for that."
    remark = Remark(key="leaderboard", title="Leaderboard", finding=why)
    return Section(finding="There are too few measured pairs to compare methods.", blocks=(remark,))


def _contest(context: Context, splits: list[Split], near_ms: float) -> list[Entry]:
    entries = []
    for position, method in enumerate(METHODS):
        context.progress(0.6 * position / len(METHODS), f"Trying {method.label}")
        with suppress(NotApplicableError):
            runs = [[outcome(s.unseen, fit, near_ms) for fit in s.fit(method)] for s in splits]
            entries += [Entry(method, lat, [run[lat] for run in runs]) for lat in (False, True)]
    return [entry for entry in entries if not np.isnan(entry.rank)]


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


def _leaderboard(entries: list[Entry], split: Split, probes: int, near_ms: float) -> Table:
    means = [entry.mean for entry in entries]
    serf = _plain(entries, vivaldi.METHOD)
    left_out = [m.label for m in METHODS if all(entry.method is not m for entry in entries)]
    absent = f" Too few hosts measured any landmark for {' or '.join(left_out)}." * bool(left_out)
    return parts.table(
        "leaderboard",
        "Leaderboard",
        f"Vivaldi, as Serf and Consul run it, comes {entries.index(serf) + 1} of {len(entries)}, "
        f"with a median error of {percent(serf.mean.errors[50])}. Near pairs are the shortest "
        f"fifth, up to {duration(near_ms)}.{absent}",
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
        f"Each host probes {count(probes, 'random host')}. Landmark methods get "
        f"{len(split.settings.landmarks.hosts)} landmarks instead, which cost as many probes. LAT "
        "uses no further probes. All are scored on the measured pairs that none of them saw, and "
        f"ranked on the geometric mean of median and p90. Figures are means of {SEEDS} draws, and "
        f"± is half of their range. {parts.RELATIVE_ERROR}",
    )


def _budget_curve(
    context: Context, sample: Sample, entries: list[Entry], probes: int, degree: float
) -> tuple[Plot, int]:
    rng = context.rng("budgets")
    others = {max(1, round(share * probes)) for share in BUDGETS if share * probes <= degree / 3}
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
    most = max(errors)
    finding += (
        f"; {most} give {percent(errors[most])}."
        if enough < most
        else ". That is the most that could be tried, and fewer are clearly worse."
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
    return plot, enough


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
    return Plot(
        key="shortlists",
        title="Probing a shortlist for the nearest host",
        finding=f"Trusting the first pick of {label}, one host in ten loses over "
        f"{duration(means[label].nearest_ms[90])}. {cure} brings that under {duration(tolerance)}.",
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
        f"the median RTT. Failover is the mean gap between each of a host's first "
        f"{FAILOVER_TARGETS} predicted targets and the one that truly belongs in that place.",
    )

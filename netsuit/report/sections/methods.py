"""Which method to use, for what, and how much to measure: all judged on unseen pairs."""

import numpy as np

from netsuit.methods import COORDINATES, gnp, phoenix, predictor, vivaldi
from netsuit.methods.held_out import Split, most_probes
from netsuit.methods.landmarks import measured_degrees
from netsuit.methods.leaderboard import Entry, contest, plain_entry
from netsuit.numerics.decisions import NEAR_PERCENTILE
from netsuit.numerics.pairs import rtt_percentiles
from netsuit.report.blocks import parts
from netsuit.report.blocks.budgets import budget_curve
from netsuit.report.blocks.choices import choices_table, shortlist_needed, shortlist_plot
from netsuit.report.blocks.studies import Sample
from netsuit.report.blocks.vivaldi import vivaldi_blocks
from netsuit.report.context import Context, Result
from netsuit.report.document import KeyFigure, Plot, Remark, Section, Summary, Table
from netsuit.report.verdict import FEW_HOSTS
from netsuit.report.words import NONE, count, duration, listing, percent

PAIRS = 125_000
# Figures from few hosts vary more, and their draws are cheap.
DRAWS, DRAWS_FOR_FEW = 3, 8
# With fewer measurements, what is left for a fit cannot place a host even in a perfect geometry.
MIN_DEGREE, MIN_UNSEEN_PAIRS = 12, 10
SERF_MIN_HEIGHT_MS = 0.01
PLOTTED = (predictor.METHOD, phoenix.METHOD, vivaldi.METHOD, gnp.METHOD)
# A loss below this share of the mean RTT is no loss.
NEGLIGIBLE_LOSS = 0.01


def run(context: Context) -> Result:
    sample = Sample.of(context, PAIRS, "methods")
    rtt, rng = sample.rtt, context.rng("held out")
    if np.median(measured_degrees(rtt)) < MIN_DEGREE:
        return Result(_too_few())
    most = most_probes(rtt)
    probes = min(context.options.probes, most)
    draws = DRAWS if len(rtt) >= FEW_HOSTS else DRAWS_FOR_FEW
    splits = [Split.draw(rtt, probes, context.dimension, rng) for _ in range(draws)]
    if min(np.count_nonzero(split.unseen > 0) for split in splits) < 2 * MIN_UNSEEN_PAIRS:
        return Result(_too_few())

    rtts = rtt_percentiles(rtt)
    # Trimmed against outliers. A median would jump between the RTTs within sites and between them.
    scale_ms = float(rtts[5:96].mean())
    near_ms, tolerance = float(rtts[NEAR_PERCENTILE]), NEGLIGIBLE_LOSS * scale_ms
    entries, absent = contest(
        splits, near_ms, lambda done, step: context.progress(0.6 * done, step)
    )
    remarks = [f"{listing(labels)} cannot apply: {why}." for why, labels in absent.items()]
    if rtts[50] < 10 * SERF_MIN_HEIGHT_MS:
        remarks.append("Serf's least height of 10 µs is too coarse for this network.")
    if np.isnan(entries[0].mean.nearest_ms[90]):
        return Result(_too_few())
    shown = [
        plain_entry(entries, m) for m in PLOTTED if any(entry.method is m for entry in entries)
    ]
    context.progress(0.6, "Varying the number of probes")
    curve, enough = budget_curve(context, sample, shown, probes, most)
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
        "serf": plain_entry(entries, vivaldi.METHOD),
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
                value=f"{enough} or more" if enough == most else str(enough or NONE),
                hint="from each host",
            ),
        ),
        blocks=(
            _leaderboard(entries, splits, probes, near_ms, remarks),
            curve,
            _cdfs(shown),
            shortlist_plot(shown, tolerance),
            choices_table(entries, tolerance),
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


def _uses(entry: Entry, tolerance: float) -> Summary:
    mean = entry.mean
    by_use = {"estimate": mean.errors_ms, "nearest": mean.nearest_ms, "failover": mean.failover_ms}
    return {
        "method": entry.label,
        "median_error": mean.errors[50],
        "p90_error": mean.errors[90],
        "nearest_candidates": shortlist_needed(mean, tolerance),
        **{f"{use}_median_ms": values[50] for use, values in by_use.items()},
        **{f"{use}_p90_ms": values[90] for use, values in by_use.items()},
    }


def _leaderboard(
    entries: list[Entry], splits: list[Split], probes: int, near_ms: float, remarks: list[str]
) -> Table:
    means, serf = [entry.mean for entry in entries], plain_entry(entries, vivaldi.METHOD)
    landmarks = len(splits[0].settings.landmarks.hosts)
    instead = f" Landmark methods get {landmarks} landmarks, at equal cost." if landmarks else ""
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

"""Do more dimensions, other norms or more probes help? (Suitability paper, 4.2 and 5.2.)"""

from contextlib import suppress
from itertools import combinations_with_replacement

import numpy as np

from netsuit.errors import NotApplicableError
from netsuit.matrix import Floats, Ints
from netsuit.methods import gnp, least_squares, virtual_landmarks
from netsuit.methods.landmarks import measured_degrees, random_landmarks
from netsuit.methods.lat import with_lat, with_sampled_lat
from netsuit.methods.method import Settings
from netsuit.numerics import scores
from netsuit.numerics.clusters import OUTLIER
from netsuit.numerics.estimates import Coordinates
from netsuit.numerics.minkowski import fit_minkowski
from netsuit.numerics.sampling import random_pairs, sample_partners
from netsuit.report.context import Context, Result
from netsuit.report.document import Axis, Block, KeyFigure, Plot, Remark, Section
from netsuit.report.sections import parts
from netsuit.report.sections.studies import (
    NEGLIGIBLE,
    USELESS,
    Holds,
    Sample,
    claim,
    is_known,
    is_lower,
    unseen_errors,
    untestable,
)
from netsuit.report.words import NONE, count, number, percent

CLAIM = "three or four dimensions suffice for Virtual Landmarks"
LOCAL_CLAIM = "estimates within clusters are worse than between them"
NORM_CLAIM = "other norms do not help"
SAMPLE_CLAIM = "10 probes are as good as all"
VL_ALL = virtual_landmarks.ALL_HOSTS_METHOD.label

MIN_HOSTS = 9
PAIRS, NORM_PAIRS = 300_000, 11_000
MAX_DIMENSION, CDF_DIMENSIONS = 10, (2, 3, 4, 5, 7, 10)
LANDMARK_DRAWS = 3
# An error counts as lower if it falls by this share.
WORTHWHILE = 0.1
GOOD_ERROR = 0.15
PLOTTED_CLUSTERS = 4
NORMS, HELD_OUT, MIN_HELD_OUT = (0.5, 0.75, 1, 1.5, 2, 3, 4), 0.2, 50
SAMPLE_SIZES, SAMPLE_DRAWS, CLOSE_STRESS = (1, 2, 3, 5, 10, 20, 50, 100), 5, 0.05


def run(context: Context) -> Result:
    if context.hosts < MIN_HOSTS:
        return Result(untestable("dimensions", CLAIM, f"It needs at least {MIN_HOSTS} hosts."))
    sample = Sample.of(context, PAIRS, "dimensions")
    dimensions = range(1, min(MAX_DIMENSION, len(sample) // 2) + 1)
    context.progress(0, "Fitting each dimension")
    fits = virtual_landmarks.fit_dimensions(sample.rtt, dimensions)
    errors = {d: scores.error_percentiles(sample.rtt, fit) for d, fit in fits.items()}
    needed = _enough(errors)
    holds = needed <= 4 if max(errors) >= 6 and errors[needed][90] < USELESS else None
    worth_plot, worth = _worth_using(context, sample, errors)
    local_blocks, local = _by_cluster(sample, fits, context.arrays["labels"][sample.hosts])
    context.progress(0.5, "Trying other norms")
    norms, norms_fail = _norms(context)
    context.progress(0.8, "Sampling adjustment terms")
    sizes, probes, ten_suffice = _sample_sizes(
        context, sample, fits[min(context.dimension, max(fits))]
    )

    cdfs = parts.error_cdfs(
        "dimension-cdfs",
        "Error by dimension",
        f"The median error is {percent(errors[2][50])} in 2-D, {percent(errors[3][50])} in 3-D and "
        f"{percent(errors[max(errors)][50])} in {max(errors)}-D.{sample.note}",
        {f"{d}-D": errors[d] for d in sorted({*CDF_DIMENSIONS, max(errors)} & set(errors))},
        f"{VL_ALL}, on pairs that it saw.",
    )
    enough_probes = count(probes, "probe") if probes else f"over {SAMPLE_SIZES[-1]}"
    advice = f"Use {count(worth, 'dimension')}." if worth else "No dimension gives usable errors."
    section = Section(
        finding=f"{advice} {claim(CLAIM, holds)}"
        + f" That method needs {needed}." * (holds is False),
        figures=(
            KeyFigure(
                label="Dimensions worth using", value=str(worth or NONE), hint="more gain under 10%"
            ),
            KeyFigure(label="Enough for LAT", value=enough_probes, hint="for each host"),
        ),
        blocks=(worth_plot, cdfs, *local_blocks, norms, sizes),
        summary={
            "useful_dimension": worth,
            "four_dimensions_suffice": holds,
            "within_clusters_is_worse": local,
            "other_norms_do_not_help": norms_fail,
            "enough_lat_probes": probes,
            "ten_lat_probes_suffice": ten_suffice,
        },
    )
    return Result(section)


def _enough(errors: dict[int, Floats]) -> int:
    """The first dimension that no higher one clearly beats, on median and p90 together."""
    typical = {d: np.sqrt(each[50] * each[90]) for d, each in errors.items()}
    best = min(typical.values())
    return min(d for d, error in typical.items() if error * (1 - WORTHWHILE) <= best + NEGLIGIBLE)


def _worth_using(
    context: Context, sample: Sample, fallback: dict[int, Floats]
) -> tuple[Plot, int | None]:
    rtt, rng = sample.rtt, context.rng("dimension landmarks")
    wanted = context.options.landmarks_for(len(sample))
    draws = [random_landmarks(measured_degrees(rtt), wanted, rng) for _ in range(LANDMARK_DRAWS)]

    def gnp_errors(dimension: int) -> Floats:
        fits = [gnp.fit(rtt, Settings(dimension, each, context.options.seed)) for each in draws]
        runs = [unseen_errors(rtt, fit, each.hosts) for fit, each in zip(fits, draws, strict=True)]
        return np.median(runs, axis=0)

    errors, scored = fallback, f"{VL_ALL}, on pairs that it saw, as GNP cannot apply."
    with suppress(NotApplicableError):
        unseen = {dimension: gnp_errors(dimension) for dimension in fallback}
        if is_known(*(each[50] for each in unseen.values())):
            errors = unseen
            scored = f"GNP with {wanted} landmarks on pairs that it never saw, over three draws."
    worth = _enough(errors)
    # One dimension is usually so bad that it would flatten the rest of the chart.
    errors = {d: each for d, each in errors.items() if d >= min(2, worth)}
    plot = Plot(
        key="dimension-worth",
        title="The smallest dimension worth using",
        finding=f"In {worth}-D the median error is {percent(errors[worth][50])} and the 90th "
        f"percentile {percent(errors[worth][90])}. No higher dimension cuts them by a further "
        f"tenth.{sample.note}",
        method=f"{scored} Dimensions are compared on the geometric mean of the two errors.",
        mark="line",
        x=Axis(title="Dimensions", kind="count"),
        y=Axis(title="Relative error (%)", kind="share"),
        series=tuple(
            parts.series(name, list(errors), [each[at] for each in errors.values()], colour)
            for colour, (name, at) in enumerate({"Median": 50, "90th percentile": 90}.items())
        ),
    )
    return plot, worth if errors[worth][90] < USELESS else None


def good_counts(rtt: Floats, fit: Coordinates, labels: Ints) -> Floats:
    """Good estimates and all estimates, between each pair of clusters: shape (2, k, k)."""
    errors = scores.error_matrix(rtt, fit)
    member = (labels[:, None] == np.arange(labels.max() + 1)) & (labels[:, None] != OUTLIER)
    weights = member.astype(np.float32)
    return np.array([weights.T @ (errors < limit) @ weights for limit in (GOOD_ERROR, np.inf)])


def _by_cluster(
    sample: Sample, fits: dict[int, Coordinates], labels: Ints
) -> tuple[list[Block], Holds]:
    title = "Good estimates within and between clusters"
    counts = np.array([good_counts(sample.rtt, fit, labels) for fit in fits.values()])
    good, total = counts[:, 0], counts[0, 1]
    same = np.eye(len(total), dtype=bool)
    if not (total[same].sum() and total[~same].sum()):
        return [Remark(key="good-share", title=title, finding=parts.NO_LOCALITY)], None
    within, between = (good[:, where].sum(axis=1) / total[where].sum() for where in (same, ~same))
    holds = is_lower(within[1:].mean(), between[1:].mean())
    shares = {
        (a, b): good[:, a, b] / total[a, b]
        for a, b in combinations_with_replacement(range(len(total)), 2)
        if total[a, b]
    }
    names = {(a, b): f"Within {a + 1}" if a == b else f"{a + 1} to {b + 1}" for a, b in shares}
    method = f"A good estimate is within {percent(GOOD_ERROR)}. {VL_ALL}, on pairs that it saw."
    plotted = [pair for pair in shares if pair[1] < PLOTTED_CLUSTERS]
    plot = Plot(
        key="good-share",
        title=title,
        finding=f"From 2-D up, on average {percent(within[1:].mean())} of estimates are good "
        f"within clusters and {percent(between[1:].mean())} between them. "
        f"{claim(LOCAL_CLAIM, holds)}{sample.note}",
        method=f"{method} Dashed lines are within a cluster; up to {PLOTTED_CLUSTERS} are drawn.",
        mark="line",
        x=Axis(title="Dimensions", kind="count"),
        y=Axis(title="Good estimates (%)", kind="share", limits=parts.SHARE),
        series=tuple(
            parts.series(names[a, b], list(fits), shares[a, b], i, "dash" if a == b else "solid")
            for i, (a, b) in enumerate(plotted)
        ),
    )
    worst = min(shares, key=lambda pair: shares[pair].max())
    table = parts.table(
        "good-share-table",
        "The same for each pair of clusters",
        f"“{names[worst]}” fares worst: at most {percent(shares[worst].max())} of its estimates "
        "are good in any dimension.",
        [
            ("Clusters", "text", list(names.values())),
            *(
                (f"{d}-D", "share", [each[d - 1] for each in shares.values()])
                for d in CDF_DIMENSIONS
                if d in fits
            ),
        ],
        method,
    )
    return [plot, table], holds


def _norms(context: Context) -> tuple[Block, bool | None]:
    sample, title = Sample.of(context, NORM_PAIRS, "norms"), "Other ways to measure distance"
    held_out = random_pairs(len(sample), HELD_OUT, context.rng("norms held out"))
    given, unseen = scores.only(sample.rtt, ~held_out), scores.only(sample.rtt, held_out)
    if min(np.count_nonzero(each > 0) for each in (given, unseen)) < 2 * MIN_HELD_OUT:
        finding = f"Too few pairs can be held out to compare norms. {claim(NORM_CLAIM, None)}"
        return Remark(key="norms", title=title, finding=finding), None
    start = least_squares.embed(given, min(context.dimension, len(sample) - 1)).points
    stress = {p: scores.stress(unseen, fit_minkowski(given, start, p)) for p in NORMS}
    best = min((p for p in NORMS if p != 2), key=stress.__getitem__)
    holds = stress[best] + NEGLIGIBLE >= stress[2] * (1 - WORTHWHILE)
    plot = Plot(
        key="norms",
        title=title,
        finding=f"The best other norm, p = {best:g}, has stress {number(stress[best])}, against "
        f"{number(stress[2])} for Euclidean distance. {claim(NORM_CLAIM, holds)}{sample.note}",
        method=f"Least-squares fits in {start.shape[1]}-D under the Minkowski norm (Σ|x|ᵖ)^(1/p), "
        f"scored on {percent(HELD_OUT)} of the pairs, which they never saw. p = 2 is Euclidean, "
        "and p below 1 can itself violate triangles. A norm helps if it cuts stress by a tenth.",
        mark="bar",
        x=Axis(title="Norm", kind="text"),
        y=Axis(title="Stress on unseen pairs"),
        series=(parts.series("Stress", [f"p = {p:g}" for p in NORMS], list(stress.values()), 0),),
    )
    return plot, holds


def _sample_sizes(
    context: Context, sample: Sample, plain: Coordinates
) -> tuple[Plot, int | None, bool | None]:
    rtt, rng = sample.rtt, context.rng("lat sizes")
    most = int(measured_degrees(rtt).max())
    sizes = sorted({min(size, most) for size in SAMPLE_SIZES})
    draws = [sample_partners(rtt, sizes[-1], rng) for _ in range(SAMPLE_DRAWS)]
    stress = np.array(
        [[scores.stress(rtt, with_sampled_lat(rtt, plain, d[:, :k])) for d in draws] for k in sizes]
    )
    before, full = scores.stress(rtt, plain), scores.stress(rtt, with_lat(rtt, plain))
    close = dict(zip(sizes, stress.mean(axis=1) <= full * (1 + CLOSE_STRESS) + 1e-6, strict=True))
    enough = next((size for size in sizes if close[size]), None)
    holds = bool(close[10]) if most > 10 else None
    reach = f"With {count(enough, 'probe')} a host, stress is" if enough else "No sample size comes"
    plot = Plot(
        key="lat-sample-size",
        title="How many probes the adjustment term needs",
        finding=f"{reach} within {percent(CLOSE_STRESS)} of that with full LAT, {number(full)}. "
        f"{claim(SAMPLE_CLAIM, holds)}{sample.note}",
        method=f"{VL_ALL}, scored on all measured pairs. Mean and range of {SAMPLE_DRAWS} draws.",
        mark="line",
        x=Axis(title="Extra probes for each host", kind="count", log=True),
        y=Axis(title="Stress"),
        series=(
            parts.spread("Sampled LAT", sizes, stress, 0),
            parts.level("Full LAT", sizes, full, 1),
            parts.level("No LAT", sizes, before, -1),
        ),
    )
    return plot, enough, holds

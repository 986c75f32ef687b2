"""Do more dimensions, other norms or more probes help? (Suitability paper, 4.2 and 5.2.)"""

from contextlib import suppress

import numpy as np

from netsuit.methods import gnp, virtual_landmarks
from netsuit.methods.landmarks import measured_degrees, random_landmarks
from netsuit.methods.method import Settings
from netsuit.network.arrays import Floats
from netsuit.network.errors import NotApplicableError
from netsuit.numerics import scores
from netsuit.report.blocks import parts
from netsuit.report.blocks.good_shares import good_share_blocks
from netsuit.report.blocks.lat_samples import SAMPLE_SIZES, sample_size_plot
from netsuit.report.blocks.norms import norms_plot
from netsuit.report.blocks.studies import (
    NEGLIGIBLE,
    USELESS,
    VL_ALL,
    WORTHWHILE,
    Sample,
    claim,
    is_known,
    unseen_errors,
    untestable,
)
from netsuit.report.context import Context, Result
from netsuit.report.document import Axis, KeyFigure, Plot, Section
from netsuit.report.words import NONE, count, percent

CLAIM = "three or four dimensions suffice for Virtual Landmarks"

MIN_HOSTS = 9
PAIRS = 300_000
MAX_DIMENSION, CDF_DIMENSIONS = 10, (2, 3, 4, 5, 7, 10)
LANDMARK_DRAWS = 3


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
    local_blocks, local = good_share_blocks(sample, fits, context.arrays["labels"][sample.hosts])
    context.progress(0.5, "Trying other norms")
    norms, norms_fail = norms_plot(context)
    context.progress(0.8, "Sampling adjustment terms")
    sizes, probes, ten_suffice = sample_size_plot(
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
    instead = f" That method needs {needed}." if holds is False else ""
    section = Section(
        finding=f"{advice} {claim(CLAIM, holds)}{instead}",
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

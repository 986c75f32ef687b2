"""Sampled LAT against the size of its sample (suitability paper, 5.2)."""

import numpy as np

from netsuit.methods.landmarks import measured_degrees
from netsuit.methods.lat import with_lat, with_sampled_lat
from netsuit.numerics import scores
from netsuit.numerics.models import Coordinates
from netsuit.numerics.sampling import sample_partners
from netsuit.report.blocks import parts
from netsuit.report.blocks.studies import (
    VL_ALL,
    Sample,
    claim,
)
from netsuit.report.context import Context
from netsuit.report.document import Axis, Plot
from netsuit.report.words import count, number, percent

SAMPLE_CLAIM = "10 probes are as good as all"
SAMPLE_SIZES, SAMPLE_DRAWS, CLOSE_STRESS = (1, 2, 3, 5, 10, 20, 50, 100), 5, 0.05


def sample_size_plot(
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

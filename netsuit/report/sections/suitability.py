"""How far the network is from any geometry: negative eigenvalues and triangle violations."""

from itertools import pairwise

import numpy as np

from netsuit.evaluation.claims import RankedShares
from netsuit.numerics.spectrum import EXACT_HOSTS, LEADING, Spectrum
from netsuit.report.document import words
from netsuit.report.document.schema import (
    SCREE_BARS,
    Axis,
    Block,
    Columns,
    KeyFigure,
    Plot,
    Remark,
    Section,
    Table,
)
from netsuit.report.document.words import count, duration, host, number, percent
from netsuit.report.sections.shared import charts
from netsuit.report.sections.shared.charts import NEARLY_COMPLETE
from netsuit.report.verdict.rules import GOOD_NEGATIVE, POOR_NEGATIVE
from netsuit.studies.context import Inapplicable
from netsuit.studies.suitability import Bands, Eigenvalues, Suitability, Triangles

NEGLIGIBLE_NEGATIVE = 1e-4
TIV = (
    "Three hosts violate the triangle inequality (a TIV) when one of their RTTs is longer than the "
    "other two together. Coordinates cannot reproduce that. Every fully measured triple is "
    "counted, and ties are no violation."
)
ESTIMATED = (
    f" With over {EXACT_HOSTS:,} hosts, the {LEADING} largest eigenvalues and the most negative "
    "are computed, and the sum of the others is estimated by Lanczos quadrature."
)


def present(study: Suitability) -> Section:
    triangles, eigenvalues = study.triangles, study.eigenvalues
    spectrum = None if isinstance(eigenvalues, Inapplicable) else eigenvalues.spectrum
    figures = _triangle_figures(triangles, study.measured_share) if triangles else []
    if spectrum:
        share, hint = percent(spectrum.negative_share), "of all, by size"
        hint += charts.estimated(spectrum)
        figures.append(KeyFigure(label="Negative eigenvalues", value=share, hint=hint))
    return Section(
        finding=_finding(study, spectrum),
        figures=tuple(figures),
        blocks=(*_eigenvalues(eigenvalues, study.hosts), *_violations(triangles)),
        summary={
            "hosts": study.hosts,
            "measured_pairs": study.pairs,
            "median_rtt_ms": study.median_ms,
            "tiv_fraction": triangles.violating / triangles.triples if triangles else None,
            "detour_fraction": triangles.detour_fraction if triangles else None,
            "stress_floor": triangles.stress_floor if triangles else None,
            "negative_share": spectrum.negative_share if spectrum else None,
            "largest_negative_ratio": spectrum.largest_negative_ratio if spectrum else None,
        }
        | (
            {"negative_share_error": spectrum.estimate.error}
            if spectrum and spectrum.estimate
            else {}
        ),
    )


def _triangle_figures(triangles: Triangles, measured_share: float) -> list[KeyFigure]:
    return [
        KeyFigure(
            label="Violating triples",
            value=percent(triangles.violating / triangles.triples),
            hint=f"{triangles.violating:,} of {triangles.triples:,}",
        ),
        KeyFigure(
            label="Pairs with a faster relay",
            value=percent(triangles.detour_fraction),
            hint="at least, " * (measured_share < NEARLY_COMPLETE) + "of those measured",
        ),
        KeyFigure(
            label="Stress floor",
            value=number(triangles.stress_floor),
            hint="the least possible, also with heights",
        ),
    ]


def _finding(study: Suitability, spectrum: Spectrum | None) -> str:
    triangles, measured_share = study.triangles, study.measured_share
    if not triangles:
        return "No three hosts all measured each other, so there are no triangles to check."
    has_gaps = measured_share < NEARLY_COMPLETE
    unseen = f" With {percent(measured_share)} of pairs measured, other routes went unseen."
    if not triangles.violating:
        finding = f"No measured pair has a faster route through a third host.{unseen * has_gaps}"
        if spectrum and spectrum.largest_negative_ratio > GOOD_NEGATIVE:
            finding += (
                " Even so, negative eigenvalues show that coordinates without heights cannot hold "
                "these RTTs exactly."
            )
        return finding
    return (
        f"{'At least ' * has_gaps}{percent(triangles.detour_fraction)} of the {study.pairs:,} "
        "measured pairs have a faster route through a third host. Coordinates cannot express that: "
        "in any dimension, with or without heights, their overall error (stress) is at least "
        f"{number(triangles.stress_floor)}.{unseen * has_gaps}"
    )


def _eigenvalues(found: Eigenvalues | Inapplicable, hosts: int) -> list[Block]:
    if isinstance(found, Inapplicable):
        return [Remark(key="scree", title="Scree plot", finding=found.reason)]
    is_bent = found.spectrum.largest_negative_ratio > NEGLIGIBLE_NEGATIVE and len(found.hosts) > 3
    return [_scree(found, hosts), *([_hosts_behind(found)] if is_bent else [])]


def _scree(found: Eigenvalues, hosts: int) -> Plot:
    spectrum, used = found.spectrum, len(found.hosts)
    ratio, scree = spectrum.largest_negative_ratio, spectrum.scree[:SCREE_BARS]
    if ratio <= NEGLIGIBLE_NEGATIVE:
        finding = "No eigenvalue is noticeably negative: these RTTs are distances between points."
    else:
        meaning = (
            "coordinates without heights miss much of this network"
            if ratio > POOR_NEGATIVE
            else "the network is close to a geometry"
            if ratio <= GOOD_NEGATIVE
            else "the network departs clearly from a geometry"
        )
        rank = spectrum.scree.argmin() + 1
        place = f"number {rank}" + ", beyond those drawn," * bool(rank > SCREE_BARS)
        if spectrum.estimate and rank > LEADING:
            place = f"beyond the first {LEADING}"
        finding = (
            f"The strongest negative eigenvalue ranks {place} and is "
            f"{percent(ratio)} of the largest in size: {meaning}."
        )
    finding += charts.complete_part(used, hosts)
    ranks = np.arange(len(scree)) + 1
    return Plot(
        key="scree",
        title="Scree plot",
        finding=finding,
        method="Eigenvalues of B = −½ J D² J, where D holds the RTTs. Each positive bar is a "
        "dimension that coordinates can use. Each negative bar is structure that no dimension "
        "can hold, though heights may hold some. Where there are gaps, the host with most is "
        "dropped until none is left." + ESTIMATED * bool(spectrum.estimate),
        mark="bar",
        x=charts.SCREE_X,
        y=charts.SCREE_Y,
        series=(
            charts.series("Positive", ranks[scree >= 0], scree[scree >= 0], 0),
            charts.series("Negative", ranks[scree < 0], scree[scree < 0], 1),
        ),
    )


def _hosts_behind(found: Eigenvalues) -> Table:
    hosts, weights = found.hosts, found.weights
    before, after = found.spectrum.largest_negative_ratio, found.ratio_without
    order = np.argsort(-weights, kind="stable")
    return Table.of(
        "negative-hosts",
        "Hosts behind the negative eigenvalues",
        f"{host(hosts[order[0]])} carries the most, {percent(weights[order[0]])}. Without it, "
        f"the strongest negative eigenvalue {words.change(before, after)} of the largest.",
        [("Host", "host", hosts), ("Share of the weight", "share", weights)],
        "A host's weight is its squared entry in the five most negative eigenvectors, times the "
        "size of their eigenvalues. One host with a large share often has faulty measurements.",
        order=order,
    )


def _violations(triangles: Triangles | None) -> list[Block]:
    if not triangles or not triangles.violating:
        finding = f"No triple {'violates the inequality' if triangles else 'was fully measured'}."
        return [Remark(key="tiv-bands", title="Triangle violations", finding=finding, method=TIV)]
    return [_by_band(triangles.bands), _by_host(triangles)]


def _by_band(bands: Bands) -> Plot:
    edges, used, means = bands.edges, bands.used, bands.shares
    names = [
        f"less than {duration(edges[0])}",
        *(f"{duration(low)} to {duration(high)}" for low, high in pairwise(edges)),
        f"{duration(edges[-1])} or more",
    ]
    ticks = [f"<{edges[0]:g}", *(f"{a:g}–{b:g}" for a, b in pairwise(edges)), f"≥{edges[-1]:g}"]
    ticks, unit = (ticks, " (ms)") if edges[0] >= 1e-3 else (names, "")
    _, (worst, *_), stands_out = RankedShares.of(means, bands.triangles)
    finding = "No band of RTTs has clearly more violations than the rest."
    if stands_out:
        finding = (
            f"Violations stand out for RTTs of {names[used[worst]]}: {percent(means[worst])} of "
            f"the triangles of {count(bands.pairs[worst], 'such pair')}, against "
            f"{percent(means.min())} for {names[used[means.argmin()]]}."
        )
    return Plot(
        key="tiv-bands",
        title="Triangle violations by distance",
        finding=finding,
        method=f"{TIV} For each pair this takes the share of third hosts that make a TIV with it, "
        "on any side, and averages that over the pairs of each band.",
        mark="bar",
        x=Axis(title=f"RTT of the pair{unit}", kind="text"),
        y=Axis(title="Triangles that violate (%)", kind="share"),
        series=(charts.series("Violating", [ticks[band] for band in used], means, 0),),
    )


def _by_host(triangles: Triangles) -> Table:
    violations, totals = triangles.host_violating, triangles.host_triples
    shares = violations / np.where(totals > 0, totals, np.nan)
    at_least, order, stands_out = RankedShares.of(shares, totals)
    columns: Columns = [
        ("Host", "host", np.arange(len(totals))),
        ("Share violating", "share", shares),
        ("Violating triples", "count", violations),
        ("Measured triples", "count", totals),
        ("Lower bound", "share", at_least),
    ]
    first, usual = order[0], percent(np.nanmedian(shares))
    finding = f"No host clearly stands out. For the median host, {usual} of the triples violate."
    if stands_out:
        finding = (
            f"{host(first)} stands out: {percent(shares[first])} of its "
            f"{count(totals[first], 'triple')} violate, against {usual} for the median host."
        )
    method = (
        f"{TIV} Hosts are ranked by a lower confidence bound on their share, so that a few triples "
        "do not decide."
    )
    return Table.of(
        "tiv-hosts", "Triangle violations by host", finding, columns, method, order=order
    )

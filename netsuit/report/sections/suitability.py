"""How far the network is from any geometry: negative eigenvalues and triangle violations."""

import math
from itertools import pairwise

import numpy as np

from netsuit.network.arrays import Floats, Ints, pairs_of, submatrix
from netsuit.network.errors import NotApplicableError
from netsuit.numerics import spectrum as spectra
from netsuit.numerics.pairs import host_sums, largest_pairs, rtt_percentiles
from netsuit.numerics.scores import percentiles
from netsuit.numerics.triangles import Census, census
from netsuit.report import words
from netsuit.report.blocks import parts
from netsuit.report.context import Context, Result
from netsuit.report.document import Axis, Block, KeyFigure, Plot, Remark, Section, Summary, Table
from netsuit.report.verdict import GOOD_NEGATIVE, POOR_NEGATIVE
from netsuit.report.words import count, duration, host, number, percent

# The paper's bands are these multiples of 100 ms.
BAND_EDGES = np.array([0.25, 0.5, 1, 2, 4])
INTERNET_MEDIANS_MS = (40, 400)
NEGLIGIBLE_NEGATIVE = 1e-4
RELAY_PAIRS = 1000
TIV = (
    "Three hosts violate the triangle inequality (a TIV) when one of their RTTs is longer than the "
    "other two together. Coordinates cannot reproduce that. Every fully measured triple is "
    "counted, and ties are no violation."
)


def run(context: Context) -> Result:
    rtt = context.rtt
    context.progress(0, "Counting triangles")
    triangles = census(rtt)
    pairs = int(np.count_nonzero(rtt > 0)) // 2
    median = float(rtt_percentiles(rtt)[50])
    tiv_fraction, floor = triangles.tiv_fraction, triangles.stress_floor(rtt)
    detours = triangles.detour_pairs / pairs
    summary: Summary = {
        "hosts": context.hosts,
        "measured_pairs": pairs,
        "median_rtt_ms": median,
        "tiv_fraction": tiv_fraction,
        "detour_fraction": detours,
        "stress_floor": floor,
        "negative_share": None,
        "largest_negative_ratio": None,
    }
    tiv_blocks = _violations(rtt, triangles, median)
    finding = _finding(triangles, detours, floor)
    figures = [
        KeyFigure(
            label="Violating triples",
            value=percent(tiv_fraction),
            hint=f"{triangles.violating_triples:,} of {triangles.triples:,}",
        ),
        KeyFigure(label="Pairs with a faster relay", value=percent(detours), hint="via one host"),
        KeyFigure(label="Stress floor", value=number(floor), hint="no coordinates fit better"),
    ]
    if tiv_fraction is None:
        figures.clear()
    arrays = _detours(rtt, triangles.saving_ms) | {"triples": np.array([triangles.triples])}
    del triangles  # It can be a gigabyte.

    context.progress(0.3, "Finding eigenvalues")
    try:
        spectrum, spectrum_blocks = _eigenvalues(rtt)
    except NotApplicableError as reason:
        spectrum_blocks = [Remark(key="scree", title="Scree plot", finding=str(reason))]
    else:
        arrays["eigenvalues"] = spectrum.eigenvalues
        summary["negative_share"] = spectrum.negative_share
        summary["largest_negative_ratio"] = spectrum.largest_negative_ratio
        share = percent(spectrum.negative_share)
        figures.append(KeyFigure(label="Negative eigenvalues", value=share, hint="of all, by size"))

    blocks = (*spectrum_blocks, *tiv_blocks)
    section = Section(finding=finding, figures=tuple(figures), blocks=blocks, summary=summary)
    return Result(section, arrays)


def _detours(rtt: Floats, saving_ms: Floats) -> dict[str, np.ndarray]:
    """What the relay tables need of the census, which is too large to keep."""
    degrees = np.count_nonzero(rtt > 0, axis=1)
    return {
        "relay-pairs": np.array(largest_pairs(saving_ms, RELAY_PAIRS)),
        "host-detour-ms": host_sums(saving_ms) / degrees,
        "host-detour-share": host_sums(saving_ms > 0) / degrees,
        "detour-percentiles": percentiles(saving_ms[saving_ms > 0]),
    }


def _finding(triangles: Census, detours: float, floor: float) -> str:
    if triangles.tiv_fraction is None:
        return "No three hosts all measured each other, so there are no triangles to check."
    if not triangles.violating_triples:
        return "No measured pair has a faster route through a third host, as in a true geometry."
    return (
        f"{percent(detours)} of pairs have a faster route through a third host. Coordinates "
        f"cannot express that, so in any dimension their overall error (stress) is at least "
        f"{number(floor)}."
    )


def _eigenvalues(rtt: Floats) -> tuple[spectra.Spectrum, list[Block]]:
    complete = spectra.complete_hosts(rtt)
    gram = spectra.gram_matrix(submatrix(rtt, complete))
    weights = spectra.negative_weights(gram)
    without = spectra.ratio_without(gram, int(weights.argmax()))
    spectrum = spectra.spectrum(gram)
    blocks: list[Block] = [_scree(spectrum, len(complete), len(rtt))]
    if spectrum.largest_negative_ratio > NEGLIGIBLE_NEGATIVE and len(complete) > 3:
        blocks.append(_hosts_behind(complete, weights, spectrum.largest_negative_ratio, without))
    return spectrum, blocks


def _scree(spectrum: spectra.Spectrum, used: int, hosts: int) -> Plot:
    ratio, scree = spectrum.largest_negative_ratio, spectrum.scree[: parts.SCREE_VALUES]
    if ratio <= NEGLIGIBLE_NEGATIVE:
        finding = "No eigenvalue is noticeably negative: these RTTs are distances between points."
    else:
        meaning = (
            "much of this network has no place on any map"
            if ratio > POOR_NEGATIVE
            else "the network is close to a geometry"
            if ratio <= GOOD_NEGATIVE
            else "the network departs clearly from a geometry"
        )
        finding = (
            f"The strongest negative eigenvalue ranks number {spectrum.scree.argmin() + 1} and is "
            f"{percent(ratio)} of the largest in size: {meaning}."
        )
    finding += parts.complete_part(used, hosts)
    ranks = np.arange(len(scree)) + 1
    return Plot(
        key="scree",
        title="Scree plot",
        finding=finding,
        method="Eigenvalues of B = −½ J D² J, where D holds the RTTs. Each positive bar is a "
        "dimension that coordinates can use. Each negative bar is structure that none can hold. "
        "Where there are gaps, the host with most is dropped until none is left.",
        mark="bar",
        x=parts.SCREE_X,
        y=parts.SCREE_Y,
        series=(
            parts.series("Positive", ranks[scree >= 0], scree[scree >= 0], 0),
            parts.series("Negative", ranks[scree < 0], scree[scree < 0], 1),
        ),
    )


def _hosts_behind(hosts: Ints, weights: Floats, before: float, after: float) -> Table:
    order = np.argsort(-weights, kind="stable")
    return parts.table(
        "negative-hosts",
        "Hosts behind the negative eigenvalues",
        f"{host(hosts[order[0]])} carries the most, {percent(weights[order[0]])}. Without it, "
        f"the strongest negative eigenvalue {words.change(before, after)} {percent(before)} to "
        f"{percent(after)} of the largest.",
        parts.ranked([("Host", "host", hosts), ("Share of the weight", "share", weights)], order),
        "A host's weight is its squared entry in the five most negative eigenvectors, times the "
        "size of their eigenvalues. One host with a large share often has faulty measurements.",
    )


def _violations(rtt: Floats, triangles: Census, median: float) -> list[Block]:
    if not triangles.violating_triples:
        found = "none" if triangles.triples else "no fully measured triple"
        finding = f"There is {found} among these hosts, so there is nothing to break down."
        return [Remark(key="tiv-bands", title="Triangle violations", finding=finding, method=TIV)]
    return [_by_band(rtt, triangles, median), _by_host(triangles)]


def band_edges(median_ms: float) -> Floats:
    """The paper's bands on the Internet; elsewhere the same around a round median."""
    if INTERNET_MEDIANS_MS[0] <= median_ms <= INTERNET_MEDIANS_MS[1]:
        return 100 * BAND_EDGES
    round_figures = 10.0 ** math.floor(math.log10(median_ms)) * np.array([1, 2, 4, 10])
    return round_figures[np.abs(np.log(round_figures / median_ms)).argmin()] * BAND_EDGES


def _by_band(rtt: Floats, triangles: Census, median: float) -> Plot:
    edges = band_edges(median)
    names = [
        f"under {duration(edges[0])}",
        *(f"{duration(low)} to {duration(high)}" for low, high in pairwise(edges)),
        f"{duration(edges[-1])} and over",
    ]
    ticks = [f"<{edges[0]:g}", *(f"{a:g}–{b:g}" for a, b in pairwise(edges)), f"≥{edges[-1]:g}"]
    totals = triangles.triangles
    closed = totals > 0
    bands = np.searchsorted(edges, pairs_of(rtt)[closed], side="right")
    pairs = np.bincount(bands)
    used = np.flatnonzero(pairs)
    shares = triangles.violations[closed] / totals[closed]
    means = np.bincount(bands, shares)[used] / pairs[used]
    worst, best = used[means.argmax()], used[means.argmin()]
    finding = (
        f"Violations are most common for RTTs of {names[worst]}: {percent(means.max())} of the "
        f"triangles of {count(pairs[worst], 'such pair')}"
    )
    finding += f", against {percent(means.min())} for {names[best]}." if best != worst else "."
    return Plot(
        key="tiv-bands",
        title="Triangle violations by distance",
        finding=finding,
        method=f"{TIV} For each pair this takes the share of third hosts that make a TIV with it, "
        "on any side, and averages that over the pairs of each band.",
        mark="bar",
        x=Axis(title="RTT of the pair (ms)", kind="text"),
        y=Axis(title="Triangles that violate (%)", kind="share"),
        series=(parts.series("Violating", [ticks[band] for band in used], means, 0),),
    )


def _by_host(triangles: Census) -> Table:
    violations, totals = triangles.by_host()
    shares = violations / np.where(totals > 0, totals, np.nan)
    order = np.argsort(-shares, kind="stable")
    columns = parts.ranked(
        [
            ("Host", "host", np.arange(len(totals))),
            ("Share violating", "share", shares),
            ("Violating triples", "count", violations),
            ("Measured triples", "count", totals),
        ],
        order,
    )
    return parts.table(
        "tiv-hosts",
        "Triangle violations by host",
        f"{host(order[0])} is worst: {percent(shares[order[0]])} of its triples violate, against "
        f"{percent(np.nanmedian(shares))} for the median host.",
        columns,
        TIV,
    )

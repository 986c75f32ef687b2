"""How far the network is from any geometry: negative eigenvalues and triangle violations."""

import math
from dataclasses import dataclass

import numpy as np

from netsuit.network.arrays import BLOCK_CELLS, Floats, Ints, row_blocks
from netsuit.network.links import Links
from netsuit.numerics import spectrum as spectra
from netsuit.numerics.pair_statistics import largest_pairs, rtt_percentiles
from netsuit.numerics.parallel import in_parallel
from netsuit.numerics.percentiles import percentiles
from netsuit.numerics.triangles import Census, census
from netsuit.studies.context import Arrays, Context, Inapplicable, attempt

# The paper's bands are these multiples of 100 ms.
BAND_EDGES = np.array([0.25, 0.5, 1, 2, 4])
INTERNET_MEDIANS_MS = (40, 400)
RELAY_PAIRS = 1000


@dataclass(frozen=True, eq=False)
class Bands:
    """`used` counts the bands between `edges` from 0, and has those with a pair in a triangle.

    For each of them: its `pairs`, their `triangles`, and the mean share of those that violate.
    """

    edges: Floats
    used: Ints
    pairs: Ints
    triangles: Floats
    shares: Floats


@dataclass(frozen=True, eq=False)
class Triangles:
    """`host_violating` and `host_triples` count the triples that each host is in."""

    triples: int
    violating: int
    detour_fraction: float
    stress_floor: float
    bands: Bands
    host_violating: Ints
    host_triples: Ints


@dataclass(frozen=True, eq=False)
class Eigenvalues:
    """Of the `hosts` that all measured each other. `weights` is each one's share of the negative.

    `ratio_without` is the largest negative ratio without the host of the greatest weight.
    """

    hosts: Ints
    spectrum: spectra.Spectrum
    weights: Floats
    ratio_without: float


@dataclass(frozen=True, eq=False)
class Suitability:
    """`triangles` is None if no three hosts all measured each other."""

    hosts: int
    pairs: int
    measured_share: float
    median_ms: float
    triangles: Triangles | None
    eigenvalues: Eigenvalues | Inapplicable
    arrays: Arrays


def compute(context: Context) -> Suitability:
    links = context.links
    context.progress(0, "Counting triangles")
    counted, median = census(links), float(rtt_percentiles(links)[50])
    triangles = _triangles(counted, median) if counted.triples else None
    arrays = _for_later(counted)
    del counted  # It can be a gigabyte.

    context.progress(0.3, "Finding eigenvalues")
    eigenvalues = attempt(_eigenvalues, links)
    if isinstance(eigenvalues, Eigenvalues):
        arrays |= eigenvalues.spectrum.arrays()
    return Suitability(links.hosts, len(links), links.share, median, triangles, eigenvalues, arrays)


def _for_later(counted: Census) -> dict[str, np.ndarray]:
    """What the relay tables and the search for TIV-free sets need of the census."""
    links, saving_ms = counted.links, counted.saving_ms
    return {
        "triples": np.array([counted.triples]),
        "relay-pairs": np.array(largest_pairs(links, saving_ms, RELAY_PAIRS)),
        "host-detour-ms": links.host_sums(saving_ms) / links.degrees,
        "host-detour-share": links.host_sums(saving_ms > 0) / links.degrees,
        "detour-percentiles": percentiles(saving_ms, saving_ms > 0),
    } | ({"violations": counted.violations} if links.share == 1 else {})


def _triangles(counted: Census, median_ms: float) -> Triangles:
    return Triangles(
        counted.triples,
        counted.violating_triples,
        counted.detour_pairs / len(counted.links),
        counted.stress_floor(),
        _bands(counted, band_edges(median_ms)),
        *counted.by_host(),
    )


def band_edges(median_ms: float) -> Floats:
    """The paper's bands on the Internet; elsewhere the same around a round median."""
    if INTERNET_MEDIANS_MS[0] <= median_ms <= INTERNET_MEDIANS_MS[1]:
        return 100 * BAND_EDGES
    round_figures = 10.0 ** math.floor(math.log10(median_ms)) * np.array([1, 2, 4, 10])
    return round_figures[np.abs(np.log(round_figures / median_ms)).argmin()] * BAND_EDGES


def _bands(counted: Census, edges: Floats) -> Bands:
    rtts = counted.links.pair_rtts()

    def totals(part: slice) -> Floats:
        """(3, bands): the pairs in a triangle, their triangles, and their violating shares."""
        bands = sum(rtts[part] >= edge for edge in edges)
        triangles = counted.triangles[part]
        weights = triangles > 0, triangles, counted.violations[part] / np.maximum(triangles, 1)
        return np.array([np.bincount(bands, each, len(edges) + 1) for each in weights])

    blocks = row_blocks(len(rtts), BLOCK_CELLS)
    pairs, triangles, shares = np.sum(in_parallel(totals, blocks), axis=0)
    used = np.flatnonzero(pairs)
    return Bands(edges, used, pairs[used].astype(int), triangles[used], shares[used] / pairs[used])


def _eigenvalues(links: Links) -> Eigenvalues:
    hosts = spectra.complete_hosts(links)
    gram = spectra.gram_matrix(links.among(hosts).matrix)
    weights = spectra.negative_weights(gram)
    without = spectra.ratio_without(gram, int(weights.argmax()))
    return Eigenvalues(hosts, spectra.spectrum(gram), weights, without)

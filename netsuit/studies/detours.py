"""The hosts and links that cost most, and the relays that would help."""

from dataclasses import dataclass

import numpy as np

from netsuit.methods import least_squares
from netsuit.network.arrays import Floats, Ints
from netsuit.network.links import LinkList, Links
from netsuit.numerics.models import Coordinates
from netsuit.numerics.pair_statistics import largest_pairs
from netsuit.numerics.parallel import per_row
from netsuit.studies.context import Context, Inapplicable

LINKS, SLOW = 1000, 1.25
# A link is held against those of about its fitted length: a band of a sample of the links.
SAMPLED_LINKS, BANDS, LINKS_A_BAND = 50_000, 20, 100


@dataclass(frozen=True, eq=False)
class Relays:
    """The pairs that a relay would speed up most, in that order."""

    first: Ints
    second: Ints
    via: Ints
    direct_ms: Floats
    relayed_ms: Floats

    @property
    def saved_ms(self) -> Floats:
        return self.direct_ms - self.relayed_ms


@dataclass(frozen=True, eq=False)
class SlowLinks:
    """The links that most exceed their distance in the least-squares fit, in that order."""

    first: Ints
    second: Ints
    measured_ms: Floats
    excess_ms: Floats


@dataclass(frozen=True, eq=False)
class Detours:
    """For each host: its pairs, the mean ms that relays would save, and the share that they help.

    `savings_ms` holds percentiles over the pairs that a relay helps.
    """

    pairs: int
    measured_share: float
    has_triangles: bool
    relays: Relays
    host_pairs: Ints
    host_loss_ms: Floats
    host_shares: Floats
    savings_ms: Floats
    slow_links: SlowLinks | Inapplicable


def compute(context: Context) -> Detours:
    links, arrays = context.links, context.arrays
    context.progress(0, "Ranking links")
    first, second = np.array(arrays["relay-pairs"])
    routes = [links.best_relay(*pair) for pair in zip(first, second, strict=True)]
    via = np.array([route.via for route in routes], int)
    relayed = np.array([route.rtt for route in routes])
    fit = Coordinates(arrays[f"points-{least_squares.METHOD.key}"])
    return Detours(
        pairs=len(links),
        measured_share=links.share,
        has_triangles=bool(arrays["triples"][0]),
        relays=Relays(first, second, via, links.between(first, second), relayed),
        host_pairs=links.degrees,
        host_loss_ms=arrays["host-detour-ms"],
        host_shares=arrays["host-detour-share"],
        savings_ms=arrays["detour-percentiles"],
        slow_links=_slow_links(links, fit, context.rng("slow links")),
    )


def _bands(sample: LinkList, fit: Coordinates) -> Floats:
    """(3, bands): the median fitted and measured RTT, and the far fence of measured over fitted.

    Too few dimensions squeeze all the links of a cluster, which makes none of them a bad route.
    """
    expected = fit.pairs(sample.first, sample.second)
    ratios = sample.rtt / np.fmax(expected, 1e-6 * sample.rtt)
    bands = np.array_split(expected.argsort(), np.clip(len(sample) // LINKS_A_BAND, 1, BANDS))
    lower, upper = np.transpose([np.quantile(ratios[band], [0.25, 0.75]) for band in bands])
    medians = [[np.median(rtts[band]) for band in bands] for rtts in (expected, sample.rtt)]
    return np.array([*medians, upper + 3 * (upper - lower)])


def _slow_links(
    links: Links, fit: Coordinates, rng: np.random.Generator
) -> SlowLinks | Inapplicable:
    dimension = fit.points.shape[1]
    if len(links) <= links.hosts * dimension - dimension * (dimension + 1) // 2:
        return Inapplicable("so few pairs were measured that coordinates can bend to a slow one")
    lengths, usual, fences = _bands(links.thinned(2 * SAMPLED_LINKS / links.hosts, rng), fit)

    def clear_excess(measured: Floats, expected: Floats) -> Floats:
        slow = measured > max(SLOW, fences.min()) * expected
        fitted = expected[slow]
        fence = np.interp(fitted, lengths, fences) * fitted
        slow[slow] = measured[slow] > np.maximum(fence, np.interp(fitted, lengths, usual))
        return np.where(slow, measured - expected, 0).astype(np.float32)

    if isinstance(links, LinkList):
        layer = clear_excess(links.rtt, fit.pairs(links.first, links.second))
    else:
        layer = per_row(lambda rows: clear_excess(links.matrix[rows], fit.rows(rows)), links.hosts)
    pairs = largest_pairs(links, links.with_values(layer).pair_rtts(), LINKS)
    measured = links.between(*pairs)
    return SlowLinks(*pairs, measured, measured - fit.pairs(*pairs))

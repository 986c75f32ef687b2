"""The hosts and links that cost most, and the relays that would help."""

from dataclasses import dataclass

import numpy as np

from netsuit.methods import least_squares
from netsuit.network.arrays import Floats, Ints
from netsuit.network.links import LinkList, Links
from netsuit.numerics.models import Coordinates
from netsuit.numerics.pair_statistics import largest_pairs
from netsuit.numerics.parallel import per_row
from netsuit.studies.context import Context

LINKS, SLOW = 1000, 1.25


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
class Hurting:
    """For each host, the mean ms that relays would save, and the share of its pairs with one.

    `savings_ms` holds percentiles over the pairs that a relay helps.
    """

    pairs: int
    measured_share: float
    has_triangles: bool
    relays: Relays
    host_loss_ms: Floats
    host_shares: Floats
    savings_ms: Floats
    slow_links: SlowLinks


def compute(context: Context) -> Hurting:
    links, arrays = context.links, context.arrays
    context.progress(0, "Ranking links")
    first, second = np.array(arrays["relay-pairs"])
    routes = [links.best_relay(*pair) for pair in zip(first, second, strict=True)]
    via = np.array([route.via for route in routes], int)
    relayed = np.array([route.rtt for route in routes])
    return Hurting(
        pairs=len(links),
        measured_share=links.share,
        has_triangles=bool(arrays["triples"][0]),
        relays=Relays(first, second, via, links.between(first, second), relayed),
        host_loss_ms=arrays["host-detour-ms"],
        host_shares=arrays["host-detour-share"],
        savings_ms=arrays["detour-percentiles"],
        slow_links=_slow_links(links, Coordinates(arrays[f"points-{least_squares.METHOD.key}"])),
    )


def _slow_links(links: Links, fit: Coordinates) -> SlowLinks:
    def clear_excess(measured: Floats, expected: Floats) -> Floats:
        return np.where(measured > SLOW * expected, measured - expected, 0).astype(np.float32)

    if isinstance(links, LinkList):
        layer = clear_excess(links.rtt, fit.pairs(links.first, links.second))
    else:
        layer = per_row(lambda rows: clear_excess(links.matrix[rows], fit.rows(rows)), links.hosts)
    pairs = largest_pairs(links, links.carrying(layer).pair_rtts(), LINKS)
    measured = links.between(*pairs)
    return SlowLinks(*pairs, measured, clear_excess(measured, fit.pairs(*pairs)))

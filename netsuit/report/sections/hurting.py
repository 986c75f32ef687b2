"""The hosts and links that cost most, and the relays that would help."""

import numpy as np

from netsuit.methods import least_squares
from netsuit.network.arrays import Floats, Ints, pairs_of
from netsuit.numerics.models import Coordinates
from netsuit.numerics.pairs import largest_pairs
from netsuit.numerics.parallel import per_host
from netsuit.numerics.scores import PERCENTS
from netsuit.report.blocks import parts
from netsuit.report.context import Context, Result
from netsuit.report.document import Axis, Block, KeyFigure, Plot, Remark, Section, Table
from netsuit.report.lookup import best_relay
from netsuit.report.words import count, duration, host, percent

LINKS, SLOW = 1000, 1.25
RELAY = "A relay's RTT is the sum of two measured RTTs, with no allowance for forwarding."


def run(context: Context) -> Result:
    rtt, arrays = context.rtt, context.arrays
    context.progress(0, "Ranking links")
    links = _slow_links(rtt, Coordinates(arrays[f"points-{least_squares.METHOD.key}"]))
    first, second = arrays["relay-pairs"]
    if not len(first):
        finding = "No measured pair has a faster route through another host."
        if not arrays["triples"][0]:
            finding = "No three hosts all measured each other, so relays cannot be checked."
        remark = Remark(key="relays", title="Pairs that a relay would speed up", finding=finding)
        return Result(Section(finding=finding, blocks=(remark, links)))

    via = np.array([best_relay(rtt, a, b) for a, b in zip(first, second, strict=True)])
    relayed = rtt[first, via] + rtt[via, second]
    saved = rtt[first, second] - relayed
    lost, savings = arrays["host-detour-ms"], arrays["detour-percentiles"]
    worst = int(lost.argmax())
    relays = parts.table(
        "relays",
        "Pairs that a relay would speed up",
        f"Of {count(len(first), 'listed pair')}, the first would save "
        f"{duration(saved[0])} through {host(via[0])}.",
        [
            ("From", "host", first),
            ("To", "host", second),
            ("Through", "host", via),
            ("Direct", "ms", rtt[first, second]),
            ("Relayed", "ms", relayed),
            ("Saved", "ms", saved),
        ],
        RELAY,
    )
    section = Section(
        finding=f"{host(worst)} suffers most from poor routes: on average, a relay would save "
        f"{duration(lost[worst])} on each of its pairs.",
        figures=(
            KeyFigure(label="Largest saving", value=duration(saved[0]), hint="through one relay"),
            KeyFigure(
                label="Typical saving", value=duration(savings[50]), hint="where a relay helps"
            ),
            KeyFigure(label="Best tenth", value=duration(savings[90]), hint="of those save more"),
        ),
        blocks=(
            _hosts(lost, arrays["host-detour-share"]),
            _cdf(savings),
            relays,
            links,
            _hubs(via, saved),
        ),
        summary={"median_relay_saving_ms": savings[50], "largest_relay_saving_ms": saved[0]},
    )
    return Result(section)


def _hosts(lost: Floats, shares: Floats) -> Table:
    order = np.argsort(-lost, kind="stable")
    return parts.table(
        "worst-hosts",
        "Hosts with the worst routes",
        f"{host(order[0])} loses {duration(lost[order[0]])} a pair, against "
        f"{duration(float(np.median(lost)))} for the median host.",
        parts.ranked(
            [
                ("Host", "host", np.arange(len(lost))),
                ("Mean loss", "ms", lost),
                ("Pairs with a faster relay", "share", shares),
            ],
            order,
        ),
        f"The loss is a direct RTT less that through the best relay, if positive. {RELAY}",
    )


def _cdf(savings: Floats) -> Plot:
    return Plot(
        key="relay-savings",
        title="What relays would save",
        finding=f"Of the pairs that a relay helps, half would save {duration(savings[50])} or "
        f"more, and one in ten {duration(savings[90])} or more.",
        method=RELAY,
        mark="curve",
        x=Axis(title="Saving (ms)", kind="ms", limits=(0, float(savings[99]))),
        y=Axis(title="Pairs that save at most this (%)", kind="share", limits=parts.SHARE),
        series=(parts.series("Pairs", savings, PERCENTS / 100, 0),),
    )


def _hubs(via: Ints, saved: Floats) -> Table:
    hubs, position, pairs = np.unique(via, return_inverse=True, return_counts=True)
    totals = np.bincount(position, saved)
    order = np.argsort(-totals, kind="stable")
    return parts.table(
        "best-relays",
        "The most useful relays",
        f"{host(hubs[order[0]])} gives {percent(totals.max() / totals.sum())} of the savings in "
        "the relay table.",
        parts.ranked(
            [
                ("Host", "host", hubs),
                ("Pairs", "count", pairs),
                ("Mean saving", "ms", totals / pairs),
            ],
            order,
        ),
    )


def _slow_links(rtt: Floats, fit: Coordinates) -> Block:
    key, title = "slow-links", "Links slower than they should be"

    def clear_excess(rows: slice) -> Floats:
        expected = fit.rows(rows)
        return np.where(rtt[rows] > SLOW * expected, rtt[rows] - expected, 0).astype(np.float32)

    excess = per_host(clear_excess, len(rtt))
    first, second = largest_pairs(pairs_of(excess), LINKS)
    if not len(first):
        return Remark(key=key, title=title, finding="No link is a quarter slower than expected.")
    measured, over = rtt[first, second], excess[first, second]
    return parts.table(
        key,
        title,
        f"{host(first[0])} to {host(second[0])} takes {duration(measured[0])}, where the positions "
        f"of the two suggest {duration(measured[0] - over[0])}.",
        [
            ("From", "host", first),
            ("To", "host", second),
            ("Measured", "ms", measured),
            ("Expected", "ms", measured - over),
            ("Excess", "ms", over),
        ],
        "Expected is the distance in the least-squares coordinates, which reflect all the other "
        "RTTs of both hosts. Links at least a quarter slower are listed: they point to a bad "
        "route or a bad measurement.",
    )

"""The hosts and links that cost most, and the relays that would help."""

from collections.abc import Iterator

import numpy as np

from netsuit.evaluation.uses import FLOOR_MS
from netsuit.network.arrays import Floats, Ints
from netsuit.numerics.percentiles import PERCENTS
from netsuit.report import parts
from netsuit.report.document import Action, Axis, Block, KeyFigure, Plot, Remark, Section, Table
from netsuit.report.parts import NEARLY_COMPLETE
from netsuit.report.words import count, duration, host, percent
from netsuit.studies.hurting import Hurting, SlowLinks

# A host deserves a look if it loses this many times what the median host does.
STANDS_OUT = 3
RELAY = "A relay's RTT is the sum of two measured RTTs, with no allowance for forwarding."


def present(study: Hurting) -> Section:
    links, found = _slow_links(study.slow_links), study.relays
    first, second, via, saved = found.first, found.second, found.via, found.saved_ms
    if not len(first):
        finding = "No measured pair has a faster route through another host."
        if not study.has_triangles:
            finding = "No three hosts all measured each other, so relays cannot be checked."
        remark = Remark(key="relays", title="Pairs that a relay would speed up", finding=finding)
        return Section(finding=finding, blocks=(remark, links))

    lost, savings = study.host_loss_ms, study.savings_ms
    worst, at_least = int(lost.argmax()), "at least " * (study.measured_share < NEARLY_COMPLETE)
    relays = parts.table(
        "relays",
        "Pairs that a relay would speed up",
        f"Of {count(len(first), 'listed pair')}, the first would save "
        f"{duration(saved[0])} through {host(via[0])}.",
        [
            ("From", "host", first),
            ("To", "host", second),
            ("Through", "host", via),
            ("Direct", "ms", found.direct_ms),
            ("Relayed", "ms", found.relayed_ms),
            ("Saved", "ms", saved),
        ],
        RELAY,
    )
    return Section(
        finding=f"{host(worst)} suffers most from poor routes: on average, a relay would save "
        f"{at_least}{duration(lost[worst])} on each of its pairs.",
        figures=(
            KeyFigure(label="Largest saving", value=duration(saved[0]), hint="through one relay"),
            KeyFigure(
                label="Typical saving", value=duration(savings[50]), hint="where a relay helps"
            ),
            KeyFigure(label="Best tenth", value=duration(savings[90]), hint="of those save more"),
        ),
        blocks=(
            _hosts(lost, study.host_shares),
            _cdf(savings),
            relays,
            links,
            _hubs(via, saved),
        ),
        actions=tuple(_actions(study)),
        summary={"median_relay_saving_ms": savings[50], "largest_relay_saving_ms": saved[0]},
    )


def _actions(study: Hurting) -> Iterator[Action]:
    lost, relays = study.host_loss_ms, study.relays
    worst, usual, saved = int(lost.argmax()), float(np.median(lost)), relays.saved_ms[0]
    if lost[worst] > max(STANDS_OUT * usual, FLOOR_MS):
        yield Action(
            text=f"Check {host(worst)}: detours beat its routes by {duration(lost[worst])} on "
            f"average, against {duration(usual)} for a typical host.",
            block="worst-hosts",
            gain_ms=2 * lost[worst] / len(lost),
        )
    if saved > FLOOR_MS:
        yield Action(
            text=f"Relay {host(relays.first[0])} to {host(relays.second[0])} through "
            f"{host(relays.via[0])}: that saves {duration(saved)} of "
            f"{duration(relays.direct_ms[0])}.",
            block="relays",
            gain_ms=saved / study.pairs,
        )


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


def _slow_links(slow: SlowLinks) -> Block:
    key, title = "slow-links", "Links slower than they should be"
    first, second, measured, over = slow.first, slow.second, slow.measured_ms, slow.excess_ms
    if not len(first):
        return Remark(key=key, title=title, finding="No link is a quarter slower than expected.")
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

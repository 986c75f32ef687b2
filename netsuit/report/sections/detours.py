"""The hosts and links that cost most, and the relays that would help."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from netsuit.evaluation.uses import FLOOR_MS
from netsuit.network.arrays import Floats, Ints
from netsuit.numerics.percentiles import PERCENTS
from netsuit.report.document.schema import (
    Action,
    Axis,
    Block,
    KeyFigure,
    Plot,
    Remark,
    Section,
    Table,
)
from netsuit.report.document.words import count, duration, host, percent
from netsuit.report.sections.shared import charts
from netsuit.report.sections.shared.charts import NEARLY_COMPLETE
from netsuit.report.sections.shared.claims import cannot_tell
from netsuit.studies.context import Inapplicable
from netsuit.studies.detours import SLOW, Detours, SlowLinks

# A host deserves a look if it loses this many times what the median host does.
STANDS_OUT = 3
# A mean or a tenth of fewer pairs is chance.
MIN_PAIRS = 10
RELAY = "A relay's RTT is the sum of two measured RTTs, with no allowance for forwarding."


class Losses(NamedTuple):
    """The first host in `order` loses `most_ms` a pair, or `robust_ms` but for its worst pair.

    One slow link says nothing against either of its ends, so that is what ranks them.
    """

    order: Ints
    most_ms: float
    robust_ms: float
    usual_ms: float

    @classmethod
    def of(cls, study: Detours) -> Losses:
        lost, pairs, relays = study.host_loss_ms, study.host_pairs, study.relays
        worst_pair = np.zeros(len(lost))
        np.maximum.at(worst_pair, np.r_[relays.first, relays.second], np.tile(relays.saved_ms, 2))
        robust = (lost - worst_pair / pairs) * (study.host_shares * pairs > 1.5)
        order = np.lexsort((-lost, -robust, pairs < min(MIN_PAIRS, np.median(pairs))))
        return cls(order, lost[order[0]], robust[order[0]], float(np.median(lost)))

    @property
    def is_to_blame(self) -> bool:
        return self.robust_ms > SLOW * self.usual_ms


def present(study: Detours) -> Section:
    links, found = _slow_links(study.slow_links), study.relays
    first, second, via, saved = found.first, found.second, found.via, found.saved_ms
    if not len(first):
        finding = "No measured pair has a faster route through another host."
        if not study.has_triangles:
            finding = "No three hosts all measured each other, so relays cannot be checked."
        remark = Remark(key="relays", title="Pairs that a relay would speed up", finding=finding)
        return Section(finding=finding, blocks=(remark, links))

    losses, savings = Losses.of(study), study.savings_ms
    helped = round(float(study.host_shares @ study.host_pairs) / 2)
    at_least, worst = "at least " * (study.measured_share < NEARLY_COMPLETE), losses.order[0]
    finding = (
        f"No host stands out for poor routes. A relay would speed up {at_least}{helped:,} of the "
        f"{study.pairs:,} measured pairs."
    )
    if losses.is_to_blame:
        finding = (
            f"{host(worst)} suffers most from poor routes: relays would save {at_least}"
            f"{duration(losses.most_ms)} on average over its {study.host_pairs[worst]:,} pairs."
        )
    figures = (
        KeyFigure(label="Largest saving", value=duration(saved[0]), hint="through one relay"),
        KeyFigure(label="Typical saving", value=duration(savings[50]), hint="where a relay helps"),
        KeyFigure(label="Best tenth", value=duration(savings[90]), hint="of those save more"),
    )
    relays = Table.of(
        "relays",
        "Pairs that a relay would speed up",
        f"Of {count(len(first), 'listed pair')}, the first would save "
        f"{duration(saved[0])} of {duration(found.direct_ms[0])} through {host(via[0])}.",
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
        finding=finding,
        figures=figures if helped >= MIN_PAIRS else figures[:2],
        blocks=(
            _hosts(study, losses),
            _cdf(savings, helped),
            relays,
            links,
            _hubs(via, saved),
        ),
        actions=tuple(_actions(study, losses)),
        summary={"median_relay_saving_ms": savings[50], "largest_relay_saving_ms": saved[0]},
    )


def _actions(study: Detours, losses: Losses) -> Iterator[Action]:
    (order, most, robust, usual), relays = losses, study.relays
    saved = relays.saved_ms[0]
    if robust > max(STANDS_OUT * usual, FLOOR_MS):
        yield Action(
            text=f"Check {host(order[0])}: detours beat its routes by {duration(most)} on "
            f"average, against {duration(usual)} for a typical host.",
            block="worst-hosts",
            gain_ms=most * study.host_pairs[order[0]] / study.pairs,
        )
    if saved > FLOOR_MS:
        yield Action(
            text=f"Relay {host(relays.first[0])} to {host(relays.second[0])} through "
            f"{host(relays.via[0])}: that saves {duration(saved)} of "
            f"{duration(relays.direct_ms[0])}.",
            block="relays",
            gain_ms=saved / study.pairs,
        )


def _hosts(study: Detours, losses: Losses) -> Table:
    order, usual = losses.order, duration(losses.usual_ms)
    finding = f"No host stands out. The median host loses {usual} a pair."
    if losses.is_to_blame:
        finding = (
            f"{host(order[0])} loses {duration(losses.most_ms)} a pair, against {usual} for the "
            "median host."
        )
    return Table.of(
        "worst-hosts",
        "Hosts with the worst routes",
        finding,
        [
            ("Host", "host", np.arange(len(order))),
            ("Mean loss", "ms", study.host_loss_ms),
            ("Pairs with a faster relay", "share", study.host_shares),
            ("Measured pairs", "count", study.host_pairs),
        ],
        "The loss is a direct RTT less that through the best relay, if positive. Hosts are ranked "
        "without their worst pair, since one slow link need not be their fault, and those with "
        f"very few pairs come last. {RELAY}",
        order=order,
    )


def _cdf(savings: Floats, helped: int) -> Plot:
    finding = f"A relay helps only {count(helped, 'pair')}, by up to {duration(savings[100])}."
    if helped >= MIN_PAIRS:
        finding = (
            f"Of the {helped:,} pairs that a relay helps, half would save {duration(savings[50])} "
            f"or more, and one in ten {duration(savings[90])} or more."
        )
    return Plot(
        key="relay-savings",
        title="What relays would save",
        finding=finding,
        method=RELAY,
        mark="curve",
        x=Axis(title="Saving (ms)", kind="ms", limits=(0, float(savings[99]))),
        y=Axis(title="Pairs that save at most this (%)", kind="share", limits=charts.SHARE),
        series=(charts.series("Pairs", savings, PERCENTS / 100, 0),),
    )


def _hubs(via: Ints, saved: Floats) -> Table:
    hubs, position, pairs = np.unique(via, return_inverse=True, return_counts=True)
    totals = np.bincount(position, saved)
    order = np.argsort(-totals, kind="stable")
    return Table.of(
        "best-relays",
        "The most useful relays",
        f"{host(hubs[order[0]])} gives {percent(totals.max() / totals.sum())} of the savings in "
        "the relay table.",
        [
            ("Host", "host", hubs),
            ("Pairs", "count", pairs),
            ("Mean saving", "ms", totals / pairs),
        ],
        order=order,
    )


def _slow_links(slow: SlowLinks | Inapplicable) -> Block:
    key, title = "slow-links", "Links slower than they should be"
    if isinstance(slow, Inapplicable):
        return cannot_tell(key, title, slow)
    first, second, measured, over = slow.first, slow.second, slow.measured_ms, slow.excess_ms
    if not len(first):
        return Remark(key=key, title=title, finding="No link is far slower than those like it.")
    return Table.of(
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
        "RTTs of both hosts. A link is listed if it is a quarter slower than that, slower than "
        "most links of that distance, and far beyond their usual misfit (upper quartile plus "
        "three interquartile ranges). That points to a bad route or a bad measurement.",
    )

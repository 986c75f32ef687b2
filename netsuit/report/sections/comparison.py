"""What changed between two measurements, for the hosts that they have in common."""

from dataclasses import dataclass

import numpy as np
from scipy.optimize import linear_sum_assignment

from netsuit.network.arrays import Bools, Floats, Ints, pairs_of
from netsuit.network.limits import MIN_HOSTS
from netsuit.network.links import LinkMatrix
from netsuit.network.network import Network
from netsuit.numerics.clusters import OUTLIER
from netsuit.numerics.pair_statistics import largest_pairs
from netsuit.numerics.percentiles import PERCENTS, percentiles
from netsuit.numerics.triangles import census
from netsuit.report import parts
from netsuit.report.document import Axis, Block, KeyFigure, Plot, Remark, Section, Table
from netsuit.report.words import change, count, duration, host, percent
from netsuit.studies.context import Context

LISTED_PAIRS = 1000
CHANGED = 0.2


@dataclass(frozen=True, eq=False)
class Triangles:
    """The little that a comparison needs of a census."""

    fraction: float | None
    host_shares: Floats
    has_relay: Bools

    @classmethod
    def of(cls, rtt: Floats) -> "Triangles":
        found = census(LinkMatrix(rtt))
        violating, measured = found.by_host()
        return cls(found.tiv_fraction, violating / np.maximum(measured, 1), found.saving_ms > 0)


def run(context: Context, earlier: Network, earlier_labels: Ints) -> Section:
    """`context` is the later measurement, whose hosts the section refers to."""
    names = context.network.names
    position = {name: index for index, name in enumerate(earlier.names)}
    hosts = np.flatnonzero([name in position for name in names])
    partners = np.array([position[names[index]] for index in hosts], int)
    before, after = (
        earlier.rtt[np.ix_(partners, partners)],
        context.network.rtt[np.ix_(hosts, hosts)],
    )
    in_one_only = np.isnan(before) | np.isnan(after)
    before[in_one_only] = after[in_one_only] = np.nan
    pairs = int((~in_one_only).sum()) // 2
    strangers = _strangers(earlier.names, names)
    if len(hosts) < MIN_HOSTS or not pairs:
        finding = "These reports have too few hosts and pairs in common to say what changed."
        return Section(finding=finding, blocks=strangers)

    context.progress(0.1, "Comparing pairs")
    shifts = pairs_of(after) / pairs_of(before) - 1
    slower, faster = (shifts > CHANGED).sum() / pairs, (shifts < -CHANGED).sum() / pairs
    shifts = percentiles(shifts)
    context.progress(0.3, "Counting triangles")
    old, new = Triangles.of(before), Triangles.of(after)
    moves, moved = _moves(hosts, earlier_labels[partners], context.arrays["labels"][hosts])
    return Section(
        finding=f"Over {count(len(hosts), 'host')} and {count(pairs, 'pair')} in common, "
        f"{percent(slower)} of pairs got over a fifth slower and {percent(faster)} over a fifth "
        "faster. Hosts are matched by name.",
        figures=(
            KeyFigure(label="Slower", value=percent(slower), hint="of pairs, by over 20%"),
            KeyFigure(label="Faster", value=percent(faster), hint="of pairs, by over 20%"),
            KeyFigure(label="Changed cluster", value=count(moved, "host")),
            KeyFigure(
                label="Violating triples",
                value=percent(new.fraction),
                hint=f"{percent(old.fraction)} before",
            ),
        ),
        blocks=(
            _cdf(shifts),
            _pairs(hosts, before, after),
            moves,
            _violations(hosts, old, new),
            _relays(hosts, before, after, old, new),
            *strangers,
        ),
        summary={"common_hosts": len(hosts), "slower": slower, "faster": faster, "moved": moved},
    )


def _cdf(shifts: Floats) -> Plot:
    reach = max(abs(shifts[2]), abs(shifts[98]), 0.01)
    return Plot(
        key="changes",
        title="How RTTs changed",
        finding=f"The middle eight pairs in ten changed by {percent(shifts[10])} to "
        f"{percent(shifts[90])}.",
        mark="curve",
        x=Axis(title="Change in RTT (%)", kind="share", limits=(-min(reach, 1), reach)),
        y=Axis(title="Pairs with at most this change (%)", kind="share", limits=parts.SHARE),
        series=(parts.series("Pairs", shifts, PERCENTS / 100, 0),),
    )


def _pair_table(
    key: str, title: str, finding: str, hosts: Ints, pair: tuple[Ints, Ints], *rtts: Floats
) -> Table:
    before, after = (rtt[pair] for rtt in rtts)
    return parts.table(
        key,
        title,
        finding,
        [
            ("From", "host", hosts[pair[0]]),
            ("To", "host", hosts[pair[1]]),
            ("Before", "ms", before),
            ("After", "ms", after),
            ("Change", "ms", after - before),
        ],
    )


def _pairs(hosts: Ints, before: Floats, after: Floats) -> Block:
    key, title = "changed-pairs", "The pairs that changed most"
    pair = first, second = largest_pairs(
        LinkMatrix(after), np.abs(pairs_of(after) - pairs_of(before)), LISTED_PAIRS
    )
    if not len(first):
        return Remark(key=key, title=title, finding="No pair changed.")
    finding = (
        f"{host(hosts[first[0]])} to {host(hosts[second[0]])} went from "
        f"{duration(before[pair][0])} to {duration(after[pair][0])}."
    )
    return _pair_table(key, title, finding, hosts, pair, before, after)


def _relays(hosts: Ints, before: Floats, after: Floats, old: Triangles, new: Triangles) -> Block:
    key, title = "new-detours", "Pairs that newly violate a triangle"
    gained, lost = new.has_relay & ~old.has_relay, old.has_relay & ~new.has_relay
    finding = (
        f"A relay is now faster for {count(gained.sum(), 'pair')} that had none, and no "
        f"longer for {lost.sum():,}."
    )
    if not gained.any():
        return Remark(key=key, title=title, finding=finding)
    pair = largest_pairs(
        LinkMatrix(after), np.where(gained, pairs_of(after) / pairs_of(before), 0), LISTED_PAIRS
    )
    return _pair_table(key, title, finding, hosts, pair, before, after)


def _violations(hosts: Ints, old: Triangles, new: Triangles) -> Table:
    order = np.argsort(-np.abs(new.host_shares - old.host_shares), kind="stable")
    was, now = old.host_shares[order[0]], new.host_shares[order[0]]
    return parts.table(
        "changed-tivs",
        "Violating triples by host",
        f"{host(hosts[order[0]])} changed most: its share {change(was, now)} {percent(was)} to "
        f"{percent(now)}.",
        parts.ranked(
            [
                ("Host", "host", hosts),
                ("Before", "share", old.host_shares),
                ("After", "share", new.host_shares),
            ],
            order,
        ),
        "Counted on the pairs that both reports measured.",
    )


def _moves(hosts: Ints, before: Ints, after: Ints) -> tuple[Block, int]:
    """Cluster numbers mean nothing across reports, so clusters are paired by greatest overlap."""
    inside = (before != OUTLIER) & (after != OUTLIER)
    overlap = np.zeros((before.max() + 1, after.max() + 1))
    np.add.at(overlap, (before[inside], after[inside]), 1)
    olds, news = linear_sum_assignment(overlap, maximize=True)
    successor = {OUTLIER: OUTLIER, **dict(zip(olds.tolist(), news.tolist(), strict=True))}
    moved = np.array([successor.get(old) != new for old, new in zip(before, after, strict=True)])
    key, title = "changed-clusters", "Hosts that changed cluster"
    if not moved.any():
        return Remark(key=key, title=title, finding="Every host stayed with its cluster."), 0
    table = parts.table(
        key,
        title,
        f"{count(moved.sum(), 'host')} moved to another cluster.",
        [
            ("Host", "host", hosts[moved]),
            ("Before", "text", parts.cluster_names(before[moved])),
            ("After", "text", parts.cluster_names(after[moved])),
        ],
        "Each report numbers its own clusters. They are paired by the hosts that they share.",
    )
    return table, int(moved.sum())


def _strangers(before: tuple[str, ...], after: tuple[str, ...]) -> tuple[Block, ...]:
    gone, new = sorted(set(before) - set(after)), sorted(set(after) - set(before))
    if not gone and not new:
        return ()
    table = parts.table(
        "unshared-hosts",
        "Hosts in one report only",
        f"Gone: {len(gone):,}. New: {len(new):,}.",
        [
            ("Host", "name", (*gone, *new)),
            ("Is", "text", ["gone"] * len(gone) + ["new"] * len(new)),
        ],
    )
    return (table,)

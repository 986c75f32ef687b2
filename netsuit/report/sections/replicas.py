"""The replicas that write fastest after the worst loss, of one or of a group, and each loss."""

import numpy as np

from netsuit.network.arrays import Ints
from netsuit.report.document.schema import Block, Columns, KeyFigure, Section, Table
from netsuit.report.document.words import duration, group, host, hosts_named
from netsuit.report.sections.shared import placement
from netsuit.report.sections.shared.placement import Costs
from netsuit.studies.replicas import SAME_SITE_MS, Replicas

COSTS = Costs("the write after the worst loss", ("After the worst loss", "Normally"))


def present(study: Replicas) -> Section:
    found, leader = study.placement, study.normal.leader
    hosts, (after_loss, normal) = found.best.hosts, found.best.cost
    order = study.rtt_ms[hosts.searchsorted(leader)].argsort(kind="stable")
    by_group = found.request.question.survive == "group"
    clients = [(found.request.clients[found.map.shown], -1)]
    return Section(
        finding=f"With the leader at {host(leader)} and followers at "
        f"{hosts_named(hosts[order[1:]])}, a write takes {duration(normal)}, and "
        f"{duration(after_loss)} after the worst loss of one{' group' * by_group}. "
        f"{placement.caveats(found, COSTS)} {_election(study)}{_warning(study)}",
        figures=(
            KeyFigure(label="Write", value=duration(normal), hint="in normal running"),
            KeyFigure(label="After a loss", value=duration(after_loss), hint="the worst one"),
            KeyFigure(
                label="Lower bound", value=duration(found.bound), hint="proved, after a loss"
            ),
        ),
        blocks=(
            placement.chart(
                found, "Stars are the replicas, and dots the clients.", clients, hosts[order]
            ),
            _chosen(study, order),
            _losses(study, order, by_group),
            _reckless(study),
            *placement.comparisons(found, COSTS),
        ),
        summary=placement.summary(
            found,
            write_ms=normal,
            worst_leader_ms=study.worst_led.ms,
            after_loss_ms=after_loss,
            share_a_site=bool(len(_close(study))),
        ),
    )


def _election(study: Replicas) -> str:
    worst = study.worst_led
    if duration(worst.ms) == duration(study.normal.ms):
        return "Any of them may lead."
    return (
        f"Raft may elect any of them, so move the leader to {host(study.normal.leader)}: under "
        f"{host(worst.leader)}, a write takes {duration(worst.ms)}."
    )


def _close(study: Replicas) -> Ints:
    """The largest set that lies near one of them, but is not lost with it, or none."""
    close = (study.rtt_ms <= SAME_SITE_MS) & (study.domains[:, None] != study.domains)
    np.fill_diagonal(close, True)
    most = close[close.sum(axis=1).argmax()]
    return study.placement.best.hosts[most & (most.sum() > 1)]


def _warning(study: Replicas) -> str:
    if not len(close := _close(study)):
        return ""
    return (
        f" Beware: {hosts_named(close)} lie so close that they probably share a site, and may fail "
        "together. Give them one group, and ask to survive the loss of a group."
    )


def _chosen(study: Replicas, order: Ints) -> Table:
    found, leader = study.placement, order[0]
    hosts = found.best.hosts[order]
    majority = len(hosts) // 2 + 1
    roles = ["leader"] + ["in the majority"] * (majority - 1) + ["spare"] * (len(hosts) - majority)
    basis = placement.bases(found, hosts[0], hosts[1:], study.estimated[leader, order[1:]]).tolist()
    bases: Columns = [
        ("Basis from the leader", "text", (None, *basis)),
        ("Clients estimated", "share", study.reach_estimated[order]),
    ]
    return Table.of(
        "replicas-chosen",
        "The replicas",
        placement.asked(found),
        [
            ("Replica", "host", hosts),
            ("Role", "text", roles),
            ("From the leader", "ms", study.rtt_ms[leader, order]),
            ("From the clients", "ms", study.reach_ms[order]),
            *(bases if found.doubt else ()),
        ],
        "A write takes the clients' mean RTT to the leader, plus the leader's RTT to the follower "
        "that completes a majority. Only the network counts, not disks, queues or elections.",
    )


def _losses(study: Replicas, order: Ints, by_group: bool) -> Table:
    hosts, domains = study.placement.best.hosts, study.domains
    order = order[np.sort(np.unique(domains[order], return_index=True)[1])]
    writes = [study.after_losses[lost] for lost in order]
    times = np.array([write.ms for write in writes])
    names = [
        group(study.groups[n]) if by_group and study.groups[n] >= 0 else host(hosts[n])
        for n in order
    ]
    survives = len(hosts) - study.together.sum(axis=1)[order] > len(hosts) // 2
    added = times.max() - study.normal.ms
    finding = "A majority outlasts any one loss" + (
        f", and the worst, of {names[times.argmax()]}, adds {duration(added)}."
        if added > 0
        else ", and none slows a write."
    )
    if not survives.all():
        finding += f" None remains if {names[survives.argmin()]} is lost with its site or group."
    leaders = hosts.searchsorted([write.leader for write in writes])
    lost: Columns = [("Lost", "host", hosts[order])]
    if by_group:
        replicas = [", ".join(map(host, hosts[domains == domains[n]])) for n in order]
        lost = [("Lost", "text", names), ("Its replicas", "text", replicas)]
    return Table.of(
        "replicas-losses",
        f"If a {'group' if by_group else 'replica'} is lost",
        finding,
        [
            *lost,
            ("Leader then", "host", hosts[leaders]),
            ("Write", "ms", times),
            ("Added", "ms", times - study.normal.ms),
            *placement.basis(
                study.placement,
                (study.estimated.any(axis=1) | (study.reach_estimated > 0))[leaders],
            ),
            ("Majority without its site", "text", np.where(survives, "remains", "lost")),
        ],
        "The best remaining replica is taken to lead. Its site is all replicas in its group, or "
        f"within {duration(SAME_SITE_MS)} of it.",
    )


def _reckless(study: Replicas) -> Block:
    best, reckless = study.placement.best, study.reckless
    gain, risk = best.cost[1] - reckless.cost[1], reckless.cost[0] - best.cost[0]
    finding = "No choice was found that is faster in normal running."
    if gain > 0:
        price = "its majority" if np.isinf(risk) else duration(max(risk, 0))
        finding = (
            f"Choosing for normal running alone would gain {duration(gain)} a write, and lose "
            f"{price} after the worst loss."
        )
    rows = {"The answer": best, "Ignoring failures": reckless}
    return placement.options(
        study.placement, "reckless", "If failures were ignored", finding, rows, COSTS
    )

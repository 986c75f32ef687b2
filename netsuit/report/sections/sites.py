"""The sites that serve the clients best, what more of them would save, and what a loss costs."""

from typing import Any

import numpy as np

from netsuit.network.arrays import Bools, Floats, Ints
from netsuit.network.placement import Request
from netsuit.report.document.schema import Axis, Block, KeyFigure, Plot, Remark, Section, Table
from netsuit.report.document.words import count, duration, host, hosts_named, percent
from netsuit.report.sections.shared import charts, placement
from netsuit.report.sections.shared.placement import Costs
from netsuit.studies.sites import Curve, Sites

COSTS = {
    "mean": Costs("the clients' mean RTT", ("Mean RTT",)),
    "worst": Costs("the worst client's RTT", ("Worst RTT", "Mean RTT")),
}


def _costs(request: Request) -> Costs:
    if not (question := request.question).within:
        return COSTS[question.objective]
    noun = f"the share {placement.of_clients(request)} beyond {duration(question.within)}"
    return Costs(noun, ("Beyond the target", "Mean RTT"), is_share=True)


def present(study: Sites) -> Section:
    found = study.placement
    request, hosts = found.request, found.best.hosts
    costs, shown, within = _costs(request), found.map.shown, request.question.within
    mean, worst = float(study.rtt_ms @ request.weights), study.rtt_ms.max()
    busiest_first = np.argsort(-np.bincount(study.site, request.weights, len(hosts)), kind="stable")
    served = [
        (request.clients[shown[study.site[shown] == s]], n) for n, s in enumerate(busiest_first)
    ]
    legend = "Stars are the sites, and each client has the colour of its own."
    sites = f"{'a site' if len(hosts) == 1 else 'sites'} at {hosts_named(hosts[busiest_first])}"
    answer = f"{costs.noun} is {duration(found.best.cost[0])}"
    last = KeyFigure(
        label="Lower bound",
        value=duration(found.bound),
        hint=f"proved, for the {request.question.objective}",
    )
    if within:
        share = percent(1 - found.best.cost[0])
        verb = "is" if np.ptp(request.weights) else "are"
        answer = f"{share} {placement.of_clients(request)} {verb} within {duration(within)}"
        last = KeyFigure(label="Within the target", value=share, hint="of the clients' weight")
    proof, fewest = _fewest(study)
    return Section(
        finding=f"With {sites}, {answer}. {placement.caveats(found, costs, proof)}",
        figures=(
            KeyFigure(label="Mean RTT", value=duration(mean), hint="to the nearest site"),
            KeyFigure(label="Worst RTT", value=duration(worst), hint="of any client"),
            last,
        ),
        blocks=(
            placement.chart(found, legend, served, hosts[busiest_first]),
            _curve(study.curve, costs),
            _chosen(study, busiest_first),
            *([_left_out(study, within)] if within else ()),
            _losses(study, busiest_first),
            *placement.comparisons(found, costs),
            _clients(study),
        ),
        summary=placement.summary(found, mean_ms=mean, worst_ms=worst, **fewest),
    )


def _fewest(study: Sites) -> tuple[str, dict[str, Any]]:
    """Where the fewest sites were asked for, the proof is of their number."""
    if not (bound := study.fewest_bound):
        return "", {}
    sites = len(study.placement.best.hosts)
    proof = f"No fewer than these {sites} meet the target" if sites > 1 else "One is enough"
    if bound < sites:
        proof = f"The search ended unproved: as few as {bound} might do, in place of these {sites}"
    return proof, {"fewest_bound": bound, "optimal": bound == sites, "gap": 1 - bound / sites}


def _left_out(study: Sites, within: float) -> Block:
    found, key, title = study.placement, "sites-left-out", "Clients that are left out"
    beyond = np.argsort(-study.rtt_ms, kind="stable")[: np.count_nonzero(study.rtt_ms > within)]
    if not len(beyond):
        return Remark(key=key, title=title, finding=f"Every client is within {duration(within)}.")
    clients, sites = found.request.clients[beyond], found.best.hosts[study.site[beyond]]
    return Table.of(
        key,
        title,
        f"Beyond {duration(within)}: {hosts_named(clients)}.",
        [
            ("Client", "host", clients),
            ("Weight", "share", found.request.weights[beyond]),
            ("Nearest site", "host", sites),
            ("RTT", "ms", study.rtt_ms[beyond]),
            ("Basis", "text", placement.bases(found, sites, clients, study.estimated[beyond])),
        ],
    )


def _chosen(study: Sites, order: Ints) -> Table:
    found, weights = study.placement, study.placement.request.weights
    own = [study.site == site for site in order]
    return Table.of(
        "sites-chosen",
        "The sites",
        placement.asked(found),
        [
            ("Site", "host", found.best.hosts[order]),
            ("Clients", "count", [each.sum() for each in own]),
            ("Load", "share", [weights[each].sum() for each in own]),
            ("Mean RTT", "ms", [_mean(study.rtt_ms[each], weights[each]) for each in own]),
            ("Worst RTT", "ms", [_worst(study.rtt_ms[each]) for each in own]),
            *placement.basis(found, [study.estimated[each].any() for each in own]),
        ],
        "Each client uses its nearest site, and a host's RTT to itself is zero. Load is the share "
        "of the clients' weight.",
    )


def _mean(values: Floats, weights: Floats) -> float:
    return float(np.average(values, weights=weights)) if len(values) else np.nan


def _worst(values: Floats) -> float:
    return float(values.max()) if len(values) else np.nan


def _curve(curve: Curve, costs: Costs) -> Block:
    counts, worth = curve.counts, costs.show(curve.worth)
    if len(counts) < 2:
        finding = "The constraints allow no other number of sites."
        return Remark(key="sites-curve", title="How many sites", finding=finding)
    enough = counts[1:][-np.diff(curve.costs) > curve.worth].max(initial=counts[0])
    finding = f"From {enough} sites to {counts[-1]}, no further one saves more than {worth}."
    if enough == 1:
        finding = f"After the first site, none up to {counts[-1]} saves more than {worth}."
    if enough == counts[-1]:
        finding = f"More sites still pay at {enough}, where the last saves over {worth}."
    heading, values, axis = (
        costs.headings[0],
        curve.costs,
        Axis(title=f"{costs.headings[0]} (ms)", kind="ms"),
    )
    if costs.is_share:
        heading, values = "Within the target", 1 - curve.costs
        finding, axis = finding.replace("saves", "adds"), Axis(title=f"{heading} (%)", kind="share")
    return Plot(
        key="sites-curve",
        title="How many sites",
        finding=finding,
        method="The best that a brief search finds for each number. A site pays if it saves more "
        "than your tolerance, or else 2% of the first cost on the curve, or half a point of a "
        "share.",
        mark="line",
        x=Axis(title="Sites", kind="count"),
        y=axis,
        series=(charts.series(heading, counts, values, 0),),
    )


def _losses(study: Sites, order: Ints) -> Block:
    hosts, weights = study.placement.best.hosts, study.placement.request.weights
    title = "If a site is lost"
    if len(hosts) == 1:
        return Remark(key="sites-losses", title=title, finding="No other site would remain.")
    own = [study.site == site for site in order]
    after = [np.where(each, study.next_ms, study.rtt_ms) for each in own]
    means = np.array([each @ weights for each in after])

    def destinations(moving: Bools) -> str | None:
        sites = study.next_site[moving & ~np.isnan(study.next_ms)]
        clients = np.bincount(sites, minlength=len(hosts))
        most = np.argsort(-clients, kind="stable")[: np.count_nonzero(clients)]
        listed = [f"{host(hosts[site])} ({clients[site]:,})" for site in most[:3]]
        return ", ".join(listed + [f"{len(most) - 3} more"] * (len(most) > 3)) or None

    # argmax takes NaN, a loss that strands clients, for the worst.
    worst = int(means.argmax())
    effect = f"raises it to {duration(means[worst])}"
    if np.isnan(means[worst]):
        effect = "leaves its clients with no site of which anything is known"
    added = study.next_ms - study.rtt_ms
    return Table.of(
        "sites-losses",
        title,
        f"The mean suffers most if {host(hosts[order[worst]])} is lost, which {effect}.",
        [
            ("Lost", "host", hosts[order]),
            ("Added for its clients", "ms", [_mean(added[each], weights[each]) for each in own]),
            ("Mean RTT of all", "ms", means),
            ("Worst RTT", "ms", [each.max() for each in after]),
            *placement.basis(
                study.placement,
                [np.where(each, study.next_estimated, study.estimated).any() for each in own],
            ),
            ("Its clients move to", "text", tuple(map(destinations, own))),
        ],
        "Its clients move to their next nearest site. The table of clients says which.",
    )


def _clients(study: Sites) -> Table:
    request, hosts = study.placement.request, study.placement.best.hosts
    order = np.argsort(-study.rtt_ms, kind="stable")
    next_hosts = tuple(
        None if np.isnan(study.next_ms[client]) else int(hosts[study.next_site[client]])
        for client in order
    )
    basis = placement.bases(study.placement, hosts[study.site], request.clients, study.estimated)
    next_sites = hosts[study.next_site.clip(max=len(hosts) - 1)]
    next_basis = placement.bases(study.placement, next_sites, request.clients, study.next_estimated)
    next_basis[np.isnan(study.next_ms)] = ""
    finding = (
        f"The farthest is {host(request.clients[order[0]])}, at {duration(study.rtt_ms.max())}."
    )
    if estimated := int(study.estimated.sum()):
        share = percent(request.weights[study.estimated].sum())
        finding += (
            f" The RTT is an estimate for {count(estimated, 'client')}, or {share} of the load."
        )
    return Table.of(
        "sites-clients",
        "Whom each serves",
        finding,
        [
            ("Client", "host", request.clients[order]),
            ("Site", "host", hosts[study.site[order]]),
            ("RTT", "ms", study.rtt_ms[order]),
            ("Basis", "text", basis[order]),
            ("Next site", "host", next_hosts),
            ("Added there", "ms", (study.next_ms - study.rtt_ms)[order]),
            *([("Basis there", "text", next_basis[order])] if study.placement.doubt else ()),
        ],
    )

"""The sites that serve the clients best, what more of them would save, and what a loss costs."""

import numpy as np

from netsuit.network.arrays import Bools, Floats, Ints
from netsuit.report.document.schema import Axis, Block, KeyFigure, Plot, Remark, Section, Table
from netsuit.report.document.words import count, duration, host, hosts_named, percent
from netsuit.report.sections.shared import charts, placement
from netsuit.report.sections.shared.placement import Costs
from netsuit.studies.sites import Curve, Sites

COSTS = {
    "mean": Costs("the clients' mean RTT", ("Mean RTT",)),
    "worst": Costs("the worst client's RTT", ("Worst RTT", "Mean RTT")),
}


def present(study: Sites) -> Section:
    found = study.placement
    request, hosts = found.request, found.best.hosts
    costs, shown = COSTS[request.question.objective], found.map.shown
    mean, worst = float(study.rtt_ms @ request.weights), study.rtt_ms.max()
    busiest_first = np.argsort(-np.bincount(study.site, request.weights, len(hosts)), kind="stable")
    served = [
        (request.clients[shown[study.site[shown] == s]], n) for n, s in enumerate(busiest_first)
    ]
    legend = "Stars are the sites, and each client has the colour of its own."
    sites = f"{'a site' if len(hosts) == 1 else 'sites'} at {hosts_named(hosts[busiest_first])}"
    return Section(
        finding=f"With {sites}, {costs.noun} is {duration(found.best.cost[0])}. "
        + placement.caveats(found),
        figures=(
            KeyFigure(label="Mean RTT", value=duration(mean), hint="to the nearest site"),
            KeyFigure(label="Worst RTT", value=duration(worst), hint="of any client"),
            KeyFigure(
                label="Lower bound",
                value=duration(found.bound_ms),
                hint=f"proved, for the {request.question.objective}",
            ),
        ),
        blocks=(
            placement.chart(found, legend, served, hosts[busiest_first]),
            _curve(study.curve, costs),
            _chosen(study, busiest_first),
            _losses(study, busiest_first),
            *placement.comparisons(found, costs),
            _clients(study),
        ),
        summary=placement.summary(found, mean_ms=mean, worst_ms=worst),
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
        ],
        "Each client uses its nearest site, and a host's RTT to itself is zero. Load is the share "
        "of the clients' weight.",
    )


def _mean(values: Floats, weights: Floats) -> float:
    return float(np.average(values, weights=weights)) if len(values) else np.nan


def _worst(values: Floats) -> float:
    return float(values.max()) if len(values) else np.nan


def _curve(curve: Curve, costs: Costs) -> Block:
    counts, worth = curve.counts, duration(curve.worth_ms)
    if len(counts) < 2:
        finding = "The constraints allow no other number of sites."
        return Remark(key="sites-curve", title="How many sites", finding=finding)
    enough = counts[1:][-np.diff(curve.costs_ms) > curve.worth_ms].max(initial=counts[0])
    finding = f"From {enough} sites to {counts[-1]}, no further one saves more than {worth}."
    if enough == 1:
        finding = f"After the first site, none up to {counts[-1]} saves more than {worth}."
    if enough == counts[-1]:
        finding = f"More sites still pay at {enough}, where the last saves over {worth}."
    return Plot(
        key="sites-curve",
        title="How many sites",
        finding=finding,
        method="The best that a brief search finds for each number. A site pays if it saves more "
        "than your tolerance, or else 2% of the first cost on the curve.",
        mark="line",
        x=Axis(title="Sites", kind="count"),
        y=Axis(title=f"{costs.headings[0]} (ms)", kind="ms"),
        series=(charts.series(costs.headings[0], counts, curve.costs_ms, 0),),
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
        ],
    )

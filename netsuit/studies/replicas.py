"""The replicas that write fastest after the worst loss, of one or of a group, and each loss."""

from dataclasses import dataclass, replace

import numpy as np

from netsuit.network.arrays import Bools, Floats, Ints
from netsuit.network.placement import spread_groups
from netsuit.numerics.placement.quorum import NOBODY, Quorum, Write
from netsuit.numerics.placement.search import Rules
from netsuit.studies.context import Context
from netsuit.studies.placement import Option, Placement, Planner, Reliance

# Zones of one cloud region are within this of each other, and light goes 200 km and back in it.
SAME_SITE_MS = 2.0


@dataclass(frozen=True, eq=False)
class Replicas:
    """Writes name hosts, and arrays follow the order of the best hosts.

    `rtt_ms`, `estimated` and `together` are (replicas, replicas). Those are together that are
    close, or in one group. `reckless` is the best choice for normal running alone. `worst_led` is
    the normal write under the worst leader. Those of one of the `domains` are lost together.
    """

    placement: Placement
    normal: Write
    worst_led: Write
    domains: Ints
    groups: Ints
    after_losses: list[Write]
    reach_ms: Floats
    reach_estimated: Floats
    rtt_ms: Floats
    estimated: Bools
    together: Bools
    reckless: Option


class _ReplicaPlanner(Planner):
    @property
    def columns(self) -> Ints:
        return np.r_[self.request.clients, self.places]

    def objective_on(self, rtt: Floats, rows: Ints | slice = slice(None)) -> Quorum:
        to_clients, among = np.hsplit(rtt[rows], [len(self.request.clients)])
        reach, by_group = (
            to_clients @ self.request.weights,
            self.request.question.survive == "group",
        )
        domains = self.rules.groups[rows] if by_group else None
        return Quorum(np.ascontiguousarray(among[:, rows]), reach, domains=domains)

    def rests_on_estimates(self, sites: Ints) -> bool:
        clients = len(self.request.clients)
        return bool(self.estimated[np.ix_(sites, np.r_[:clients, clients + sites])].any())

    def reliance(self, rtt: Floats, sites: Ints) -> Reliance:
        """Each loss counts alike, as any may turn out to be the worst."""
        quorum, weights = self.objective_on(rtt, sites), self.request.weights
        seats = np.arange(len(sites))
        leads, waits = np.zeros(len(seats)), np.zeros(quorum.rtt.shape)
        for lost in seats.tolist():
            _, leader, follower = quorum.write(seats, lost)
            leads[leader] += 1
            waits[leader] += (quorum.rtt[leader] <= quorum.rtt[leader, follower]) & (seats != lost)
        shares = np.hstack([np.outer(leads, weights), waits]) / len(seats)
        return Reliance(sites[:, None], np.r_[: len(weights), len(weights) + sites], shares)


def compute(context: Context) -> Replicas:
    planner = _ReplicaPlanner(context)
    placement, weights = planner.place(), planner.request.weights
    hosts = placement.best.hosts
    sites, seats = planner.sites_of(hosts), np.arange(len(hosts))
    quorum = planner.objective_on(planner.rtts.estimate, sites)

    def write(lost: int) -> Write:
        ms, leader, follower = quorum.write(seats, lost)
        return Write(ms, int(hosts[leader]), int(hosts[follower]))

    context.progress(0.9, "Ignoring failures")
    reckless = replace(planner.objective_on(planner.rtts.estimate), reckless=True, domains=None)
    rules = planner.rules
    if not planner.request.question.spread:  # Any other limit on a group is there for its loss.
        rules = Rules(rules.count, rules.states, np.arange(len(rules.states)))
    to_clients, among = np.hsplit(planner.estimated[sites], [len(weights)])
    together, led = quorum.rtt <= SAME_SITE_MS, quorum.writes(seats)
    if context.network.with_unbuilt.groups:
        groups = spread_groups(context.network, hosts)
        together |= groups[:, None] == groups
    return Replicas(
        placement=placement,
        normal=write(NOBODY),
        worst_led=Write(float(led.max()), int(hosts[led.argmax()]), NOBODY),
        domains=seats if quorum.domains is None else quorum.domains,
        groups=context.network.with_unbuilt.group_numbers[hosts],
        after_losses=[write(int(lost)) for lost in seats],
        reach_ms=quorum.reach,
        reach_estimated=to_clients @ weights,
        rtt_ms=quorum.rtt,
        estimated=among[:, sites],
        together=together,
        reckless=planner.option(reckless.solve(rules, planner.side_budget(), sites).sites),
    )

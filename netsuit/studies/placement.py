"""What the choice of sites and of replicas share: the RTTs, the search, and how sure it is."""

import time
from abc import ABC, abstractmethod
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from netsuit.methods import from_location, vivaldi
from netsuit.methods.filling import when_needed
from netsuit.network.arrays import Bools, Floats, Ints, pair_keys
from netsuit.network.errors import InputError
from netsuit.network.estimates import Estimates, Intervals, Unbuilt
from netsuit.network.placement import Request, resolve, spread_groups
from netsuit.numerics.placement.search import (
    BARRED,
    CHOSEN,
    FREE,
    ROUNDING,
    Budget,
    Choice,
    Cost,
    Objective,
    Rules,
    Solution,
    best_move,
    best_of_moves,
)
from netsuit.numerics.sampling import sample_hosts
from netsuit.studies.context import Context

# For the answer, unless there is a time limit, and for each thing that is shown beside it.
BRIEF_WORK, SIDE_WORK = 1e9, 5e8
# The part of a time limit that the answer may take.
ANSWER_PART = 0.75
# Without a tolerance from the user, costs within this share count as equally good.
NOISE = 0.02
# With under this share of a typical candidate's links, a host's estimates are far less sure.
FEW_LINKS = 1 / 3
MOST_RUNNERS_UP, MOST_PINGS, MAP_CLIENTS = 5, 10, 1500


class Option(NamedTuple):
    """`estimated` says whether its cost rests on any estimate."""

    hosts: Ints
    cost: Cost
    estimated: bool


class Reliance(NamedTuple):
    """The cells of the RTT table that a cost rests on, and their shares. The three broadcast."""

    rows: Ints
    columns: Ints
    shares: Floats


@dataclass(frozen=True, eq=False)
class Doubt:
    """What follows from the `estimated` pairs, of all the `pairs` that were needed.

    The `rival` would win by `rival_gain` if every estimate erred against the answer. The pings
    from `first` to `second` would tell most about that, and `expected` is what is known of them.
    The `thinly_measured` are chosen hosts with far fewer links than most candidates.
    """

    estimated: int
    pairs: int
    low: float
    high: float
    rival: Ints
    rival_gain: float
    first: Ints
    second: Ints
    expected: Intervals
    thinly_measured: Ints


@dataclass(frozen=True, eq=False)
class Map:
    """`points` is (hosts, 2), and `shown` has the positions of the clients to draw.

    On the `world`, they are longitude and latitude, and `unlocated` clients have none.
    """

    points: Floats
    shown: Ints
    world: bool = False
    unlocated: int = 0


@dataclass(frozen=True, eq=False)
class Placement:
    """`move` is `current` after its best single move, if one helps. Costs are in ms, or shares.

    `unbuilt` tells of the sites with only a location that the question took in.
    """

    request: Request
    best: Option
    bound: float
    optimal: bool
    runners_up: list[Option]
    noise: float
    current: Option | None
    move: Option | None
    by_coordinates: Option
    doubt: Doubt | None
    map: Map
    unbuilt: Unbuilt | None


class Planner(ABC):
    """An RTT table has a row for each of the request's `places`, and a site is a row's number."""

    def __init__(self, context: Context) -> None:
        self.context = context
        self.hosts = len(context.network.with_unbuilt)
        context.progress(0, "Gathering RTTs")
        self.request, estimates, self.unbuilt = _resolved(context)
        self.places = self.request.places
        self.rtts, self.estimated, self.unknown = self._table(estimates)
        # A pair of which nothing is known costs more than any choice that avoids such pairs.
        self.forbidding = float(
            2 * np.nanmax(self.rtts.high, initial=1) / self.request.weights.min()
        )
        for rtt in self.rtts:
            rtt[self.unknown] = self.forbidding
        self.objective = self.objective_on(self.rtts.estimate)
        self.deadline = time.monotonic() + (self.request.question.time_limit or np.inf)

    @property
    @abstractmethod
    def columns(self) -> Ints:
        """The host of each column, beginning with the clients."""

    @abstractmethod
    def objective_on(self, rtt: Floats, rows: Ints | slice = slice(None)) -> Objective: ...

    @abstractmethod
    def reliance(self, rtt: Floats, sites: Ints) -> Reliance: ...

    @abstractmethod
    def rests_on_estimates(self, sites: Ints) -> bool: ...

    def search(self, budget: Budget) -> Solution:
        return self.objective.solve(self.rules, budget)

    def noise(self, cost: float) -> float:
        """Costs within this of each other are equally good."""
        return self.context.options.tolerance_ms or NOISE * cost

    @cached_property
    def rules(self) -> Rules:
        request, places = self.request, self.places
        states = np.where(np.isin(places, request.candidates), FREE, BARRED).astype(np.int8)
        states[np.isin(places, request.kept)] = CHOSEN
        if not (most := request.question.per_group):
            return Rules(request.question.count, states, np.arange(len(places)))
        return Rules(
            request.question.count, states, spread_groups(self.context.network, places), most
        )

    def _table(self, estimates: Estimates) -> tuple[Intervals, Bools, Bools]:
        """The RTTs, which of them are estimated, and of which nothing is known."""
        rows, components = self.places, self.request.components
        columns, positions = np.unique(self.columns, return_inverse=True)
        rtt = self.context.links.padded(self.hosts).table(rows, columns)
        rtt[rows[:, None] == columns] = 0
        estimated = np.isnan(rtt) & (components[rows, None] == components[columns])
        if estimated.any():
            self.context.progress(0.05, "Estimating the gaps")
            tables = _filled(rtt, estimated, rows, columns, estimates)
            rtts = Intervals(*(table.take(positions, axis=1) for table in tables))
        else:
            rtts = Intervals(*[rtt.take(positions, axis=1)] * 3)
        unknown = np.isnan(rtts.estimate)
        return rtts, estimated.take(positions, axis=1) & ~unknown, unknown

    def side_budget(self, searches: int = 1) -> Budget:
        return Budget(self.deadline, SIDE_WORK / searches)

    def sites_of(self, hosts: Ints) -> Ints:
        return self.places.searchsorted(hosts)

    def option(self, sites: Ints) -> Option:
        sites = np.sort(sites)
        return Option(
            self.places[sites], self.objective.cost(sites), self.rests_on_estimates(sites)
        )

    def serves_all(self, sites: Ints) -> bool:
        return not self.unknown[sites].all(axis=0).any()

    def place(self) -> Placement:
        progress, request = self.context.progress, self.request
        progress(0.2, "Searching")
        budget = Budget(work=BRIEF_WORK)
        if limit := request.question.time_limit:
            budget = Budget(self.deadline - (1 - ANSWER_PART) * limit)
        with ThreadPoolExecutor(1) as meanwhile:
            links, seed = self.context.links, self.context.options.seed
            simulation = meanwhile.submit(vivaldi.simulate, links, seed, [vivaldi.ROUNDS])
            found = self.search(budget)
        if not self.serves_all(found.sites):
            raise InputError(
                "No choice was found with a site in each of the parts that no measurement joins. "
                "Name the clients of one part."
            )
        progress(0.5, "Looking for runners-up")
        others = self._without_each(found.sites)
        progress(0.6, "Choosing by coordinates")
        [coordinates] = simulation.result()
        by_coordinates = self._by(coordinates, found.sites)
        current, move = self._own()
        # Where the search was cut short, any of these may beat its answer.
        rivals = (each for each in (current, move, by_coordinates) if each is not None)
        others += [s for s in rivals if self.rules.allow(s) and self.objective.cost(s) < found.cost]
        pool = {tuple(np.sort(sites)): self.option(sites) for sites in (found.sites, *others)}
        best, *runners_up = sorted(pool.values(), key=lambda option: _rank(option.cost))
        progress(0.7, "Weighing the gaps")
        doubt = self._doubt(self.sites_of(best.hosts)) if self.estimated.any() else None
        noise, allowed = self.noise(best.cost[0]), request.question.most_left_out + ROUNDING
        return Placement(
            request=request,
            best=best,
            bound=min(found.bound, best.cost[0]),
            optimal=found.optimal,
            runners_up=[o for o in runners_up if o.cost[0] <= allowed][:MOST_RUNNERS_UP],
            noise=max(noise, (doubt.high - doubt.low) / 2) if doubt else noise,
            current=None if current is None else self.option(current),
            move=None if move is None else self.option(move),
            by_coordinates=self.option(by_coordinates),
            doubt=doubt,
            map=self._map(coordinates.points, best.hosts),
            unbuilt=self.unbuilt,
        )

    def _without_each(self, sites: Ints) -> list[Ints]:
        """The best choice without each site. One of them is the second best of all."""
        found: list[Solution] = []
        for site in (movable := np.setdiff1d(sites, self.rules.kept)):
            budget = self.side_budget(len(movable))
            if not budget.is_late and (start := best_move(self.objective, self.rules, sites, site)):
                found.append(self.objective.solve(self.rules.without(site), budget, start.sites))
        return [each.sites for each in found if self.serves_all(each.sites)]

    def _by(self, coordinates: vivaldi.SerfCoordinates, fallback: Ints) -> Ints:
        first, second = np.broadcast_arrays(self.places[:, None], self.columns)
        # An unbuilt site has no coordinates, so it keeps its estimates.
        rtt, built = self.rtts.estimate.copy(), np.maximum(first, second) < self.context.hosts
        rtt[built] = coordinates.pairs(first[built], second[built])
        rtt[first == second], rtt[self.unknown] = 0, self.forbidding
        sites = self.objective_on(rtt).solve(self.rules, self.side_budget()).sites
        return sites if self.serves_all(sites) else fallback

    def _own(self) -> tuple[Ints | None, Ints | None]:
        if not len(sites := self.sites_of(self.request.current)):
            return None, None
        move = best_of_moves(self.objective, self.rules, sites)
        helps = move and _rank(move.cost) < min(_rank(self.objective.cost(sites)), (np.inf, 0))
        return sites, move.sites if move and helps else None

    def _doubt(self, sites: Ints) -> Doubt:
        rtts, seats = self.rtts, np.arange(len(sites))
        low, high = (self.objective_on(rtt, sites).cost(seats)[0] for rtt in (rtts.low, rtts.high))
        adverse = rtts.low.copy()
        adverse[sites] = rtts.high[sites]
        objective = self.objective_on(adverse)
        rival = Choice(*objective.solve(self.rules, self.side_budget(), sites)[:2])
        gain = objective.cost(sites)[0] - rival.cost[0]
        # A pair on which both rest alike cannot change their order.
        shares = np.zeros(adverse.shape)
        for sign, each in ((1, sites), (-1, rival.sites)) if gain > 0 else ():
            rows, columns, share = self.reliance(adverse, each)
            np.add.at(shares, (rows, columns), sign * share)
        rows, columns = np.nonzero(shares * self.estimated)
        stakes = np.abs(shares[rows, columns]) * (rtts.high - rtts.low)[rows, columns]
        order = np.argsort(-stakes, kind="stable")
        pairs = pair_keys(self.places[rows], self.columns[columns], self.hosts)
        pings = order[np.sort(np.unique(pairs[order], return_index=True)[1])[:MOST_PINGS]]
        rows, columns = rows[pings], columns[pings]
        links = np.pad(self.context.links.degrees, (0, self.hosts - self.context.hosts))[
            self.places
        ]
        is_thin = (links > 0) & (links < FEW_LINKS * np.median(links)) & self.estimated.any(axis=1)
        return Doubt(
            estimated=int(self.estimated.sum()),
            pairs=int(np.count_nonzero(~self.unknown & (rtts.estimate > 0))),
            low=low,
            high=high,
            rival=self.places[rival.sites],
            rival_gain=gain,
            first=self.places[rows],
            second=self.columns[columns],
            expected=Intervals(*(rtt[rows, columns] for rtt in rtts)),
            thinly_measured=self.places[np.setdiff1d(sites[is_thin[sites]], self.rules.kept)],
        )

    def _map(self, points: Floats, chosen: Ints) -> Map:
        """The world, if the chosen and most clients have a location, and else the coordinates."""
        clients, hosts = self.request.clients, self.context.network.with_unbuilt
        located, rng = np.flatnonzero(np.isin(clients, hosts.located)), self.context.rng("map")
        if np.isin(chosen, hosts.located).all() and 2 * len(located) > len(clients):
            shown = located[sample_hosts(len(located), MAP_CLIENTS, rng)]
            return Map(hosts.locations[:, ::-1], shown, True, len(clients) - len(located))
        stand_ins = np.arange(self.hosts).clip(max=len(points) - 1)
        if self.unbuilt:
            stand_ins[self.unbuilt.sites] = self.unbuilt.nearest
        points = points[stand_ins]
        centred = points - points[clients].mean(axis=0)
        drawn = centred[np.union1d(clients, self.places)]
        axes = np.linalg.eigh(drawn.T @ drawn).eigenvectors[:, ::-1]
        return Map(centred @ axes[:, :2], sample_hosts(len(clients), MAP_CLIENTS, rng))


def _filled(
    rtt: Floats, gaps: Bools, rows: Ints, columns: Ints, estimates: Estimates
) -> Iterator[Floats]:
    """The table with each of the three `Intervals` in its gaps. Its hosts are in rising order."""
    # Where clients are candidates too, a pair stands in the table twice, and is asked for once.
    twice = np.isin(rows, columns)[:, None] & np.isin(columns, rows)
    upper, lower = (
        gaps & twice & (rows[:, None] < columns),
        gaps & twice & (rows[:, None] > columns),
    )
    asked = gaps & ~lower
    row, column = np.nonzero(asked)
    for values in estimates(rows[row], columns[column]):
        table = rtt.copy()
        table[asked] = values
        table.T[lower.T] = table[upper]
        yield table


def _rank(cost: Cost) -> Cost:
    """Rounded, so that the order of a sum decides no tie."""
    return float(f"{cost[0]:.11g}"), float(f"{cost[1]:.11g}")


def _resolved(context: Context) -> tuple[Request, Estimates, Unbuilt | None]:
    """Locations are looked at only if the question takes in a site that is not built yet."""
    network = context.network
    gaps = when_needed(context.links, context.options.seed, context.arrays)
    request, hosts = resolve(context.own_input, network), network.with_unbuilt
    sites = np.intersect1d(network.unbuilt_sites, np.r_[request.clients, request.places])
    if not len(sites):
        return request, gaps, None
    model = from_location.fit(hosts.locations, context.links, gaps, sites)
    estimates = from_location.with_sites(gaps, np.arange(len(hosts)) >= len(network), lambda: model)
    return (
        resolve(context.own_input, network, model.unbuilt.untold.tolist()),
        estimates,
        model.unbuilt,
    )

"""What the sections of sites and of replicas share."""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np

from netsuit.network.arrays import Bools, Ints
from netsuit.network.placement import Request
from netsuit.report.answers import unbuilt
from netsuit.report.document.schema import (
    Axis,
    Block,
    Columns,
    Kind,
    Plot,
    PlotSeries,
    Remark,
    Table,
)
from netsuit.report.document.words import count, duration, host, hosts_named, listing, percent
from netsuit.report.sections.shared import charts
from netsuit.studies.placement import Option, Placement


class Costs(NamedTuple):
    """The first cost as a sentence names it, and the headings of those that tables show."""

    noun: str
    headings: tuple[str, ...]
    is_share: bool = False

    def show(self, cost: float) -> str:
        return percent(cost) if self.is_share else duration(cost)

    def kind(self, number: int) -> Kind:
        return "share" if self.is_share and not number else "ms"


def gap(study: Placement) -> float:
    return 1 - study.bound / study.best.cost[0] if study.best.cost[0] else 0


def caveats(study: Placement, costs: Costs, proof: str = "") -> str:
    """The sentences that follow the answer. A question may have a `proof` of its own."""
    sentences = [_proof(study, costs, proof), *_of_unbuilt_sites(study)]
    if study.doubt and len(thin := study.doubt.thinly_measured):
        sentences.append(
            f"Beware: few RTTs of {hosts_named(thin)} were measured, and a search favours "
            "estimates that are too low."
        )
    return " ".join(sentences)


def of_clients(request: Request) -> str:
    """What a share is of."""
    return "of the clients' weight" if np.ptp(request.weights) else "of the clients"


def basis(study: Placement, estimated: Sequence[bool | np.bool] | Bools) -> Columns:
    """A column that marks the rows that rest on estimates, if any RTT is one."""
    marks = np.where(np.asarray(estimated), "partly estimated", "measured")
    return [("Basis", "text", marks)] if study.doubt else []


def _of_unbuilt_sites(study: Placement) -> Iterator[str]:
    """They give no distance, as a link with hidden names shows them."""
    if not (found := study.unbuilt):
        return
    request = study.request
    used = np.intersect1d(found.told, np.r_[study.best.hosts, request.clients, request.current])
    if found.test and len(used):
        yield unbuilt.estimated(used, found.test)
    elif len(found.told):
        yield f"The choice passes over {count(len(found.told), 'unbuilt site')}."
    if len(found.untold):
        yield (
            f"The search left out {hosts_named(found.untold)}, whose RTTs netsuit cannot tell. "
            + unbuilt.why_untold(found, with_distance=False)
        )


def bases(study: Placement, first: Ints, second: Ints, estimated: Bools) -> np.ndarray:
    """What the RTT of each pair rests on."""
    sites = study.unbuilt.sites if study.unbuilt else ()
    return np.select(
        [first == second, np.isin(first, sites) | np.isin(second, sites), estimated],
        ["itself", "estimated from location", "estimated"],
        "measured",
    )


def _proof(study: Placement, costs: Costs, proof: str) -> str:
    if not proof:
        lower = f"{percent(gap(study))} lower"
        best = (
            f"leave out as little as {percent(study.bound)}"
            if costs.is_share
            else f"be up to {lower}"
        )
        proof = (
            "No other choice does better"
            if study.optimal
            else f"The search ended unproved: the best may {best}"
        )
    if len(study.request.kept) or study.request.question.spread:
        proof += " under your constraints"
    if not (doubt := study.doubt):
        return f"{proof}."
    low, high = costs.show(doubt.low), costs.show(doubt.high)
    left_out = " left out" * costs.is_share
    extent = f" They leave a range of {low} to {high}{left_out}." * (low != high)
    return f"{proof}, going by estimates for the pairs not measured.{extent}"


def asked(study: Placement) -> str:
    """The question, with all of its constraints."""
    request, question = study.request, study.request.question

    def some(hosts: Ints, noun: str, is_named: bool) -> str:
        return count(len(hosts), noun) + f" ({hosts_named(hosts)})" * is_named

    clients = "weighted client" if np.ptp(request.weights) else "client"
    rules = [f"{hosts_named(request.kept)} kept"] if len(request.kept) else []
    rules += ["at most one in a group"] * question.spread
    rules += [f"{question.time_limit:g} s to search"] if question.time_limit else []
    return (
        f"Asked for {_goal(request)}, from "
        f"{some(request.candidates, 'candidate', bool(question.candidates))} and for "
        f"{some(request.clients, clients, bool(question.clients))}"
        + (f", with {listing(rules)}." if rules else ".")
        + " The measurements form a rectangle, so one side is taken for the clients and the other "
        "for the candidates." * request.by_sides
    )


def _goal(request: Request) -> str:
    question = request.question
    if question.replicas:
        return f"{question.replicas} replicas that outlast the loss of any one {question.survive}"
    if question.seeks_fewest:
        share = f"{100 * (question.share or 1):g}%"
        return f"the fewest sites that bring {share} {of_clients(request)} within " + duration(
            question.within
        )
    best = (
        f"most clients within {duration(question.within)}"
        if question.within
        else f"the lowest {question.objective} RTT"
    )
    return f"{count(question.count, 'site')} with {best}"


def summary(study: Placement, **figures: Any) -> dict[str, Any]:
    doubt, best, question = study.doubt, study.best.cost[0], study.request.question
    low, high = (doubt.low, doubt.high) if doubt else (best, best)
    current, loss = study.current and study.current.cost[0], _loss(study, study.by_coordinates)
    common: dict[str, Any] = {"gap": gap(study), "optimal": study.optimal}
    if question.within:
        shares = {
            "within": best,
            "bound": study.bound,
            "low": high,
            "high": low,
            "current": current,
        }
        common |= {f"share_{k}": None if out is None else 1 - out for k, out in shares.items()}
    else:
        times = {"lower_bound": study.bound, "low": low, "high": high, "current": current}
        common |= {f"{k}_ms": ms for k, ms in (times | {"coordinates_loss": loss}).items()}
    return {f"{question.key}_{name}": value for name, value in (common | figures).items()}


def chart(study: Placement, finding: str, clients: Sequence[tuple[Ints, int]], hosts: Ints) -> Plot:
    """`clients` are sets of hosts, each with its colour. Each of `hosts` has that of its place."""

    def dots(name: str, members: Ints, colour: int, **style: Any) -> PlotSeries:
        x, y = study.map.points[members].T
        return charts.series(name, x, y, colour, hosts=members, **style)

    def star(place: int) -> PlotSeries:
        is_unbuilt = study.unbuilt is not None and hosts[place] in study.unbuilt.sites
        name = host(hosts[place]) + " (not built)" * is_unbuilt
        return dots(name, hosts[place : place + 1], place, style="star")

    key, drawn = f"{study.request.question.key}-map", study.map
    series = (
        *(dots("", members, colour) for members, colour in clients if len(members)),
        *map(star, reversed(range(len(hosts)))),  # So that the first is on top.
    )
    if drawn.unlocated:
        finding += f" It leaves out {count(drawn.unlocated, 'client')} with no location."
    if len(drawn.shown) + drawn.unlocated < len(study.request.clients):
        finding += f" A random {len(drawn.shown):,} clients are shown."
    if drawn.world:
        return charts.world_map(key, finding, series)
    return Plot(
        key=key,
        title="Map",
        finding=finding,
        method="Vivaldi's coordinates, flattened. The choice rests on the RTTs, not on this map.",
        mark="map",
        x=Axis(title="x (ms)", kind="ms"),
        y=Axis(title="y (ms)", kind="ms"),
        series=series,
    )


def comparisons(study: Placement, costs: Costs) -> Iterator[Block]:
    if study.current:
        yield _own(study, study.current, costs)
    yield _runners_up(study, costs)
    yield _coordinates(study, costs)
    if study.doubt:
        yield _pings(study, costs)


def options(
    study: Placement,
    key: str,
    title: str,
    finding: str,
    rows: dict[str, Option],
    costs: Costs,
    method: str = "",
) -> Block:
    """Choices by how they differ from the answer."""
    best, key = study.best.hosts, f"{study.request.question.key}-{key}"
    if all(np.array_equal(row.hosts, best) for row in rows.values()):
        return Remark(key=key, title=title, finding=finding, method=method)

    def names(hosts: Ints) -> str | None:
        return ", ".join(map(host, hosts)) or None

    columns: Columns = [
        ("Choice", "text", tuple(rows)),
        *(
            (h, costs.kind(n), [row.cost[n] for row in rows.values()])
            for n, h in enumerate(costs.headings)
        ),
        *basis(study, [row.estimated for row in rows.values()]),
        (
            "Drops from the answer",
            "text",
            tuple(names(np.setdiff1d(best, row.hosts)) for row in rows.values()),
        ),
        (
            "Adds to it",
            "text",
            tuple(names(np.setdiff1d(row.hosts, best)) for row in rows.values()),
        ),
    ]
    return Table.of(key, title, finding, columns, method)


def _loss(study: Placement, option: Option) -> float:
    return max(0, option.cost[0] - study.best.cost[0])


def _own(study: Placement, current: Option, costs: Costs) -> Block:
    rows = {"The answer": study.best, "Today": current}
    answer = "the answer"
    if len(current.hosts) != len(study.best.hosts):
        answer += f", which has {len(study.best.hosts)} in place of {len(current.hosts)}"
    finding = (
        f"Today {costs.noun} is {costs.show(current.cost[0])}, against "
        f"{costs.show(study.best.cost[0])} for {answer}. "
    )
    if np.isinf(current.cost[0]):
        finding = "Today, the loss of one group can leave no majority. "
    if move := study.move:
        (old,), (new,) = (
            np.setdiff1d(current.hosts, move.hosts),
            np.setdiff1d(move.hosts, current.hosts),
        )
        rows["After one move"] = move
        finding += f"The best single move is from {host(old)} to {host(new)}, which "
        if costs.show(move.cost[0]) == costs.show(current.cost[0]):
            finding += "leaves that about the same."
        else:
            finding += f"makes it {costs.show(move.cost[0])}."
    else:
        finding += "No single move helps."
    return options(study, "current", "Today's choice", finding, rows, costs)


def _runners_up(study: Placement, costs: Costs) -> Block:
    noise = costs.show(study.noise)
    if not (others := study.runners_up):
        return options(study, "runners-up", "Runners-up", "No other choice was found.", {}, costs)
    ties = sum(_loss(study, other) <= study.noise for other in others)
    added = costs.show(_loss(study, others[0]))
    finding = f"The next best found adds {added}, which is more than the noise of {noise}."
    if ties:
        which = "The first is" if ties == 1 else f"The first {ties} are"
        finding = f"{which} as good within the noise of {noise}, so let other things decide."
    rows = {"The answer": study.best} | {f"Runner-up {n}": o for n, o in enumerate(others, 1)}
    method = (
        "For each member of the answer, a brief search finds the best choice without it. The noise "
        "is your tolerance, or else 2% of the cost, or half a point of a share. It is at least "
        "half of the range that estimates leave."
    )
    return options(study, "runners-up", "Runners-up", finding, rows, costs, method)


def _coordinates(study: Placement, costs: Costs) -> Block:
    loss = _loss(study, study.by_coordinates)
    effect = f"add {costs.show(loss)}" if loss else "add nothing"
    return options(
        study,
        "coordinates",
        "What coordinates would cost",
        f"Choosing by Vivaldi's estimates in place of measurements would {effect} to {costs.noun}.",
        {"The answer": study.best, "By Vivaldi": study.by_coordinates},
        costs,
        "The same question is put to one run of Vivaldi as Serf and Consul have it, and that "
        "choice is scored like the answer. Another seed gives another run.",
    )


def _pings(study: Placement, costs: Costs) -> Block:
    doubt, key = study.doubt, f"{study.request.question.key}-pings"
    assert doubt
    title = "Pings that could change the answer"
    share = f"Of the RTTs needed, {percent(doubt.estimated / doubt.pairs)} are estimated."
    if not len(doubt.first):
        finding = f"{share} No other choice was found to win, even if they all err in its favour."
        if doubt.rival_gain > 0:
            finding = f"{share} Another choice could win, but no single ping stands out."
        return Remark(key=key, title=title, finding=finding)
    return Table.of(
        key,
        title,
        f"{share} If they all err against the answer, a choice with "
        f"{hosts_named(np.setdiff1d(doubt.rival, study.best.hosts))} wins by "
        f"{costs.show(doubt.rival_gain)}. Measure these first.",
        [
            ("From", "host", doubt.first),
            ("To", "host", doubt.second),
            ("Estimate", "ms", doubt.expected.estimate),
            ("Low", "ms", doubt.expected.low),
            ("High", "ms", doubt.expected.high),
        ],
        "Estimates and their 80% intervals come from netsuit's predictor, or for an unbuilt site "
        "from its location. The answer's pairs are set to the high end and all others to the low "
        "end. The pairs on which the answer and the winner then differ are ranked by weight times "
        "width.",
    )

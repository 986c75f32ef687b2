"""A dump of Consul's coordinates, scored against the measurements like any method."""

from collections import Counter, defaultdict
from collections.abc import Sequence

import numpy as np

from netsuit.consul import Node
from netsuit.matrix import Floats, Ints
from netsuit.methods import least_squares
from netsuit.methods.vivaldi import SerfCoordinates
from netsuit.numerics import scores
from netsuit.numerics.decisions import NEAR_PERCENTILE, Outcome, outcome
from netsuit.numerics.estimates import Coordinates, Dense
from netsuit.numerics.pairs import rtt_percentiles
from netsuit.numerics.parallel import per_host, row_blocks
from netsuit.report.blocks import parts
from netsuit.report.context import Context, Result
from netsuit.report.document import Block, KeyFigure, Kind, Remark, Section, Table
from netsuit.report.uses import ERROR_RULE, error_level
from netsuit.report.words import count, duration, host, percent

JUDGEMENTS = {"good": "are accurate", "mixed": "give a rough guide", "poor": "are misleading"}


def run(context: Context) -> Result:
    rtt, nodes = context.rtt, context.consul
    context.progress(0, "Matching names")
    matches = match_names(context.matrix.names, [node.node for node in nodes])
    estimate = dump_estimate(nodes, matches, context.hosts)
    unmatched = _unmatched(nodes, matches, context.hosts)
    comparable = scores.only(rtt, ~np.isnan(estimate.values))
    pairs = int(np.count_nonzero(comparable > 0)) // 2
    if not pairs:
        finding = (
            "No measured pair has both ends in one segment of the dump. Hosts need the same names "
            "as Consul's nodes; a file of host names can give them those."
        )
        return Result(Section(finding=finding, blocks=tuple(unmatched)))

    context.progress(0.3, "Scoring")
    near_ms = float(rtt_percentiles(comparable)[NEAR_PERCENTILE])
    fitted = Coordinates(context.arrays[f"points-{least_squares.METHOD.key}"])
    consul, ideal = (outcome(comparable, each, near_ms) for each in (estimate, fitted))
    median, p90 = consul.errors[50], consul.errors[90]
    both = {"Your Consul coordinates": consul, "A fit to these measurements": ideal}
    cdfs = parts.error_cdfs(
        "consul-cdf",
        "Relative error",
        f"Consul's median error is {percent(median)}. Coordinates fitted to these very "
        f"measurements reach {percent(ideal.errors[50])}.",
        {name: each.errors for name, each in both.items()},
        ERROR_RULE,
    )
    own_errors = {matches[n.node]: n.coord.error for n in nodes if n.node in matches}
    section = Section(
        finding=f"Your Consul coordinates {JUDGEMENTS[error_level(median, p90)]}. Over "
        f"{count(pairs, 'pair')}, the typical error is {percent(median)}, and one in ten is over "
        f"{percent(p90)}.",
        figures=(
            KeyFigure(label="Typical error", value=duration(consul.errors_ms[50]), hint="median"),
            KeyFigure(label="Worst tenth", value=duration(consul.errors_ms[90]), hint="or more"),
            KeyFigure(
                label="Matched", value=count(len(own_errors), "host"), hint=f"of {len(rtt):,}"
            ),
        ),
        blocks=(_scores(both, near_ms), cdfs, _worst(comparable, estimate, own_errors), *unmatched),
        summary={"consul_pairs": pairs, "consul_median_error": median, "consul_p90_error": p90},
    )
    return Result(section)


def match_names(hosts: Sequence[str], nodes: Sequence[str]) -> dict[str, int]:
    """Each node's host: of the same name or else, if neither side is ambiguous, but for case."""
    exact = {name: index for index, name in enumerate(hosts)}
    folded = {name.casefold(): index for name, index in exact.items()}
    uses = Counter(name.casefold() for side in (hosts, set(nodes)) for name in side)
    return {
        node: exact.get(node, folded[key])
        for node in nodes
        if (key := node.casefold()) in folded and (node in exact or uses[key] == 2)
    }


def dump_estimate(nodes: Sequence[Node], matches: dict[str, int], hosts: int) -> Dense:
    """What `consul rtt` would say, in ms. Pairs that share no segment have no estimate."""
    spaces: defaultdict[object, dict[int, Node]] = defaultdict(dict)
    for node in nodes:
        if node.node in matches:
            spaces[node.space][matches[node.node]] = node
    values = np.full((hosts, hosts), np.nan, np.float32)
    for members in spaces.values():
        indices, coords = np.array(list(members)), [node.coord for node in members.values()]
        fields = zip(
            *((coord.vec, coord.height, coord.adjustment) for coord in coords), strict=True
        )
        serf = SerfCoordinates(*(1000 * np.array(field) for field in fields))
        for rows in row_blocks(len(indices)):
            values[np.ix_(indices[rows], indices)] = serf.rows(rows)
    return Dense(values)


def _scores(outcomes: dict[str, Outcome], near_ms: float) -> Table:
    consul, each = next(iter(outcomes.values())), outcomes.values()
    return parts.table(
        "consul-scores",
        "Scores",
        f"On the shortest fifth of the pairs, up to {duration(near_ms)}, Consul's median error is "
        f"{percent(consul.near_errors[50])}.",
        [
            ("Coordinates", "text", list(outcomes)),
            ("Median error", "share", [o.errors[50] for o in each]),
            ("p90 error", "share", [o.errors[90] for o in each]),
            ("Near, median", "share", [o.near_errors[50] for o in each]),
            ("Far, median", "share", [o.far_errors[50] for o in each]),
            ("Nearest, p90", "ms", [o.nearest_ms[90] for o in each]),
            ("Failover, p90", "ms", [o.failover_ms[90] for o in each]),
        ],
        "Consul never saw these measurements. The least-squares fit saw them all, so it is a "
        f"yardstick rather than a rival. {parts.RELATIVE_ERROR}",
    )


def _worst(rtt: Floats, estimate: Dense, own_errors: dict[int, float]) -> Table:
    def medians(rows: slice) -> Floats:
        measured, estimated = rtt[rows], estimate.rows(rows)
        both = zip(scores.relative_errors(measured, estimated), estimated - measured, strict=True)
        return np.array([[scores.percentiles(row)[50] for row in pair] for pair in both])

    errors, bias = per_host(medians, len(rtt)).T
    hosts: Ints = np.argsort(-errors, kind="stable")[: np.count_nonzero(errors >= 0)]
    return parts.table(
        "consul-nodes",
        "The worst nodes",
        f"{host(hosts[0])} is placed worst: its median error is {percent(errors[hosts[0]])}.",
        [
            ("Node", "host", hosts),
            ("Median error", "share", errors[hosts]),
            ("Bias", "ms", bias[hosts]),
            ("Its own error estimate", "number", [own_errors[each] for each in hosts]),
        ],
        "Bias is the median of estimate less measurement. A node's own error estimate is 1.5 when "
        "it starts, and falls as it settles.",
    )


def _unmatched(nodes: Sequence[Node], matches: dict[str, int], hosts: int) -> list[Block]:
    strangers = list(dict.fromkeys(node.node for node in nodes if node.node not in matches))
    absent = np.setdiff1d(np.arange(hosts), list(matches.values()))
    blocks: list[Block] = []
    if strangers:
        finding = f"No measured host has the name of {count(len(strangers), 'node')} in the dump."
        names: list[tuple[str, Kind, object]] = [("Node", "name", tuple(strangers))]
        blocks.append(parts.table("consul-strangers", "Nodes not measured", finding, names))
    if len(absent):
        finding = f"The dump has no node for {count(len(absent), 'measured host')}."
        blocks.append(
            parts.table(
                "consul-absent", "Hosts not in the dump", finding, [("Host", "host", absent)]
            )
        )
    everyone = Remark(key="consul-names", title="Names", finding="Every node matches a host.")
    return blocks or [everyone]

"""A dump of Consul's coordinates, scored against the measurements like any method."""

from collections.abc import Sequence

import numpy as np

from netsuit.methods import least_squares
from netsuit.methods.consul import consul_estimate
from netsuit.network.arrays import Floats, Ints
from netsuit.network.consul import NO_MATCH, Node, match_hosts
from netsuit.numerics import scores
from netsuit.numerics.decisions import NEAR_PERCENTILE, Outcome, outcome
from netsuit.numerics.models import Coordinates, Dense
from netsuit.numerics.pairs import rtt_percentiles
from netsuit.numerics.parallel import per_host
from netsuit.report.blocks import parts
from netsuit.report.context import Context, Result
from netsuit.report.document import Block, KeyFigure, Kind, Remark, Section, Table
from netsuit.report.uses import ERROR_RULE, POOR_ERRORS, error_level
from netsuit.report.words import count, duration, host, percent

JUDGEMENTS = {"good": "are accurate", "mixed": "give a rough guide", "poor": "are misleading"}
# Those of ten hosts. A smaller network is judged if half of its pairs can be scored.
ENOUGH_PAIRS = 45


def run(context: Context) -> Result:
    rtt, nodes = context.rtt, context.consul
    context.progress(0, "Matching names")
    matches = match_hosts(context.network.names, nodes)
    estimate = consul_estimate(nodes, matches, context.hosts)
    left_out = *_faulty(nodes), *_unmatched(nodes, matches, context.hosts)
    comparable = scores.only(rtt, ~np.isnan(estimate.values))
    pairs = int(np.count_nonzero(comparable > 0)) // 2
    if not pairs:
        finding = f"No measured pair has usable coordinates in one segment of the dump. {NO_MATCH}"
        return Result(Section(finding=finding, blocks=left_out))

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
    host_errors, host_biases = _medians_by_host(comparable, estimate)
    if pairs < min(ENOUGH_PAIRS, np.count_nonzero(rtt > 0) / 4):
        finding = (
            f"Only {count(pairs, 'measured pair')} can be scored, which is too little to judge "
            f"your Consul coordinates. {NO_MATCH}"
        )
    else:
        finding = _judgement(median, p90, pairs, host_errors)
    if faulty := len({node.full_name for node in nodes if node.fault}):
        finding = f"The dump has a broken coordinate for {count(faulty, 'node')}. {finding}"
    matched = count(len(set(matches.values())), "host")
    worst = _worst(host_errors, host_biases, nodes, matches)
    section = Section(
        finding=finding,
        figures=(
            KeyFigure(label="Typical error", value=duration(consul.errors_ms[50]), hint="median"),
            KeyFigure(label="Worst tenth", value=duration(consul.errors_ms[90]), hint="or more"),
            KeyFigure(label="Matched", value=matched, hint=f"of {len(rtt):,}"),
        ),
        blocks=(_scores(both, near_ms), cdfs, worst, *left_out),
        summary={
            "consul_pairs": pairs,
            "consul_median_error": median,
            "consul_p90_error": p90,
            "consul_broken_nodes": faulty,
        },
    )
    return Result(section)


def _judgement(median: float, p90: float, pairs: int, host_errors: Floats) -> str:
    level, scored = error_level(median, p90), np.count_nonzero(host_errors >= 0)
    subject = "Your Consul coordinates"
    if scored < len(host_errors):
        subject = f"For {scored:,} of the {len(host_errors):,} hosts, your Consul coordinates"
    exceptions = ""
    if level != "poor" and (misplaced := np.count_nonzero(host_errors > POOR_ERRORS[1])):
        exceptions = f", except for {count(misplaced, 'host')} that they misplace by over 100%"
    return (
        f"{subject} {JUDGEMENTS[level]}{exceptions}. Over {count(pairs, 'pair')}, the typical "
        f"error is {percent(median)}, and one in ten is over {percent(p90)}."
    )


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


def _medians_by_host(rtt: Floats, estimate: Dense) -> tuple[Floats, Floats]:
    """Each host's median relative error, and its median of estimate less measurement."""

    def medians(rows: slice) -> Floats:
        measured, estimated = rtt[rows], estimate.rows(rows)
        both = zip(scores.relative_errors(measured, estimated), estimated - measured, strict=True)
        return np.array([[scores.percentiles(row)[50] for row in pair] for pair in both])

    errors, biases = per_host(medians, len(rtt)).T
    return errors, biases


def _worst(errors: Floats, bias: Floats, nodes: Sequence[Node], matches: dict[str, int]) -> Table:
    own_errors = {
        matches[node.full_name]: node.coordinate.error
        for node in nodes
        if node.full_name in matches and node.coordinate and not node.fault
    }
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


def _faulty(nodes: Sequence[Node]) -> list[Table]:
    faults = {node.full_name: node.fault for node in nodes if node.fault}
    finding = f"The scores leave out the coordinate of {count(len(faults), 'node')}."
    columns: list[tuple[str, Kind, object]] = [
        ("Node", "name", tuple(faults)),
        ("Fault", "text", tuple(faults.values())),
    ]
    return [parts.table("consul-broken", "Broken coordinates", finding, columns)] if faults else []


def _unmatched(nodes: Sequence[Node], matches: dict[str, int], hosts: int) -> list[Block]:
    strangers = list(dict.fromkeys(n.full_name for n in nodes if n.full_name not in matches))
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

"""A dump of Consul's coordinates, scored against the measurements like any method."""

from collections.abc import Iterator, Sequence

import numpy as np

from netsuit.evaluation.outcomes import Outcome
from netsuit.evaluation.uses import P90_ERROR, error_level
from netsuit.network.arrays import Floats, Ints
from netsuit.network.consul import NO_MATCH, Node
from netsuit.report import cards, parts
from netsuit.report.document import Action, Block, KeyFigure, Remark, Section, Table
from netsuit.report.rules import ERROR_RULE
from netsuit.report.verdict import offset_words
from netsuit.report.words import count, duration, host, percent
from netsuit.studies.consul import Consul, Scores

JUDGEMENTS = {
    "good": "are accurate",
    "mixed": "give a rough guide to RTTs",
    "poor": "are misleading about RTTs",
}


def present(study: Consul) -> Section:
    nodes, matches, found = study.nodes, study.matches, study.scores
    left_out = *_faulty(nodes), *_unmatched(nodes, matches, study.hosts)
    if not found:
        finding = f"No measured pair has usable coordinates in one segment of the dump. {NO_MATCH}"
        return Section(finding=finding, blocks=left_out)

    consul, median, p90 = found.consul, found.consul.errors[50], found.consul.errors[90]
    both = {"Your Consul coordinates": consul, "A fit to these measurements": found.fit}
    cdfs = parts.error_cdfs(
        "consul-cdf",
        "Relative error",
        f"Consul's median error is {percent(median)}. Coordinates fitted to these very "
        f"measurements reach {percent(found.fit.errors[50])}.",
        {name: each.errors for name, each in both.items()},
        ERROR_RULE,
    )
    finding = (
        f"Only {count(found.pairs, 'measured pair')} can be scored, which is too little to judge "
        f"your Consul coordinates. {NO_MATCH}"
    )
    if found.card:
        finding = _judgement(median, p90, found.pairs, found.host_errors) + _caveats(found)
    if faulty := len({node.full_name for node in nodes if node.fault}):
        finding = f"The dump has a broken coordinate for {count(faulty, 'node')}. {finding}"
    matched = count(len(set(matches.values())), "host")
    worst = _worst(found.host_errors, found.host_biases_ms, nodes, matches)
    return Section(
        finding=finding,
        figures=(
            KeyFigure(label="Typical error", value=duration(consul.errors_ms[50]), hint="median"),
            KeyFigure(label="Worst tenth", value=duration(consul.errors_ms[90]), hint="or more"),
            KeyFigure(label="Matched", value=matched, hint=f"of {study.hosts:,}"),
        ),
        blocks=(_scores(both, found.near_ms), cdfs, worst, *left_out),
        actions=tuple(_actions(found, faulty)),
        summary={
            "consul_pairs": found.pairs,
            "consul_median_error": median,
            "consul_p90_error": p90,
            "consul_broken_nodes": faulty,
            "consul_offset_ms": found.offset_ms,
        }
        | (cards.summary("consul", found.card) if found.card else {}),
    )


def _caveats(found: Scores) -> str:
    offset = f" {offset_words(found.offset_ms)}" if found.offset_ms else ""
    return offset + " Those pairs are a random sample." * found.sampled


def _actions(found: Scores, faulty: int) -> Iterator[Action]:
    if faulty:
        text = f"Look into {count(faulty, 'Consul node')} with a broken coordinate."
        yield Action(text=text, block="consul-broken", gain_ms=None)
    if not found.card:
        return
    yield from cards.shortlist_actions(found.card, "consul-scores")
    if (offset := found.offset_ms) and found.card["estimate"].grade != ("good",):
        change = f"Take {duration(offset)} off" if offset > 0 else f"Add {duration(-offset)} to"
        text = (
            f"{change} Consul's estimates before you read them as RTTs: the typical error is then "
            f"{duration(found.left_ms)}, not {duration(found.consul.errors_ms[50])}."
        )
        yield Action(text=text, block="consul-nodes", gain_ms=abs(offset))


def _judgement(median: float, p90: float, pairs: int, host_errors: Floats) -> str:
    level, scored = error_level(median, p90), np.count_nonzero(host_errors >= 0)
    subject = "Your Consul coordinates"
    if scored < len(host_errors):
        subject = f"For {scored:,} of the {len(host_errors):,} hosts, your Consul coordinates"
    exceptions = ""
    if level != "poor" and (misplaced := np.count_nonzero(host_errors > P90_ERROR.poor)):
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
    columns: parts.Columns = [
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
        names: parts.Columns = [("Node", "name", tuple(strangers))]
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

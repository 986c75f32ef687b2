"""A dump of Consul's coordinates, graded as the simulated ones are."""

from collections.abc import Sequence

import numpy as np

from netsuit.evaluation.uses import FULL_COVERAGE, P90_ERROR, level_of
from netsuit.network.arrays import Floats, Ints
from netsuit.network.consul import NO_MATCH, Node
from netsuit.report.document.schema import (
    Action,
    Block,
    Columns,
    KeyFigure,
    Remark,
    Scorecard,
    Section,
    Summary,
    Table,
)
from netsuit.report.document.words import count, duration, host, percent
from netsuit.report.sections.shared import cards
from netsuit.studies.consul import Consul, Scores

TABLE, OWN = "consul-scores", "Your Consul"
JUDGEMENTS = {
    "good": "are accurate",
    "mixed": "give a rough guide to RTTs",
    "poor": "are misleading about RTTs",
}


def present(study: Consul) -> Section:
    nodes, matches, found = study.nodes, study.matches, study.scores
    faulty = len({node.full_name for node in nodes if node.fault})
    covered = found.coverage.hosts if found else 0
    coverage = f"Your Consul dump covers {covered:,} of the {count(study.hosts, 'host')}"
    blocks: list[Block] = [*_faulty(nodes), *_unmatched(nodes, matches, study.hosts)]
    broken = f"The dump has a broken coordinate for {count(faulty, 'node')}. " * bool(faulty)
    advice = f"Look into {count(faulty, 'Consul node')} with a broken coordinate."
    actions = [Action(text=advice, block="consul-broken", gain_ms=None)] * bool(faulty)
    summary: Summary = {"consul_hosts": covered, "consul_broken_nodes": faulty}
    if found:
        blocks.insert(0, _worst(found.host_errors, found.host_biases_ms, nodes, matches))
        summary |= {"consul_pairs": found.pairs}
    if not found or not found.card:
        scored = count(found.pairs if found else 0, "measured pair")
        remark = f"{coverage} and {scored}, which is too little to judge."
        hint = f" {NO_MATCH}" * any(node.full_name not in matches for node in nodes)
        ungraded = Scorecard(given="", block=blocks[0].key, remarks=(remark,))
        return Section(
            finding=f"{broken}{remark}{hint}",
            blocks=tuple(blocks),
            actions=tuple(actions),
            summary=summary,
            scorecards={"dump": ungraded},
        )

    card, outcome, share = found.card, found.outcome, covered / study.hosts
    pairs = count(found.pairs, "sampled pair" if found.sampled else "measured pair")
    remarks = [f"{coverage}, and was graded on {pairs}."]
    if not found.sampled and (apart := found.coverage.pairs - found.pairs):
        remarks.append(f"It has no estimate for {count(apart, 'pair')} across segments or areas.")
    nearest = {OWN: card["nearest"]}
    shortlists, probing = cards.shortlists(
        "consul-shortlists", nearest, found.coverage, found.scale
    )
    if share >= FULL_COVERAGE:
        remarks += cards.gap_remarks(found.coverage, "the choices")
        actions += probing
    else:
        remarks.append("It says nothing of the other hosts, so the verdict is the simulated one.")
    if offset := found.offset_ms:
        remarks.append(_offset_words(offset))
        change = f"Take {duration(offset)} off" if offset > 0 else f"Add {duration(-offset)} to"
        advice = (
            f"{change} Consul's estimates before you read them as RTTs: the typical error is then "
            f"{duration(found.left_ms)}, not {duration(outcome.errors_ms[50])}."
        )
        blocks.insert(0, Remark(key="consul-offset", title="A constant offset", finding=advice))
        if card["estimate"].grade != ("good",):
            actions.append(Action(text=advice, block="consul-offset", gain_ms=abs(offset) * share))
    method = "Consul never saw these measurements. A host chooses among the others in the dump."
    return Section(
        finding=" ".join([broken + _judgement(found, study.hosts), *remarks]),
        figures=(
            KeyFigure(label="Typical error", value=duration(outcome.errors_ms[50]), hint="median"),
            KeyFigure(label="Worst tenth", value=duration(outcome.errors_ms[90]), hint="or more"),
            KeyFigure(label="Covered", value=count(covered, "host"), hint=f"of {study.hosts:,}"),
        ),
        blocks=(
            cards.table(TABLE, remarks[0], {OWN: card}, found.scale, method),
            cards.error_cdfs("consul-cdf", {OWN: outcome}, found.scale.near_ms),
            shortlists,
            *blocks,
        ),
        actions=tuple(actions),
        summary=summary | {"consul_offset_ms": found.offset_ms} | cards.summary("consul", card),
        scorecards={
            "dump": cards.scorecard(
                card,
                given=f"your dump, {covered:,} of {count(study.hosts, 'host')}",
                block=TABLE,
                coverage=share,
                remarks=tuple(remarks),
            )
        },
    )


def _offset_words(offset_ms: float) -> str:
    cause = ", probably because it times its agents' replies as well as the network"
    return (
        f"Consul's estimates run about {duration(abs(offset_ms))} too "
        f"{f'long{cause}' if offset_ms > 0 else 'short'}. That alone does not change which host "
        "is nearest."
    )


def _judgement(found: Scores, hosts: int) -> str:
    assert found.card
    level, errors = level_of(found.card["estimate"].grade), found.outcome.errors
    subject = f"{OWN} coordinates" + ", where the dump has them," * (found.coverage.hosts < hosts)
    exceptions = ""
    if level != "poor" and (misplaced := np.count_nonzero(found.host_errors > P90_ERROR.poor)):
        exceptions = f", except for {count(misplaced, 'host')} that they misplace by over 100%"
    return (
        f"{subject} {JUDGEMENTS[level]}{exceptions}. The typical error is {percent(errors[50])}, "
        f"and one in ten is over {percent(errors[90])}."
    )


def _worst(errors: Floats, bias: Floats, nodes: Sequence[Node], matches: dict[str, int]) -> Table:
    own_errors = {
        matches[node.full_name]: node.coordinate.error
        for node in nodes
        if node.full_name in matches and node.coordinate and not node.fault
    }
    hosts: Ints = np.argsort(-errors, kind="stable")[: np.count_nonzero(errors >= 0)]
    return Table.of(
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
    columns: Columns = [
        ("Node", "name", tuple(faults)),
        ("Fault", "text", tuple(faults.values())),
    ]
    return [Table.of("consul-broken", "Broken coordinates", finding, columns)] if faults else []


def _unmatched(nodes: Sequence[Node], matches: dict[str, int], hosts: int) -> list[Block]:
    strangers = list(dict.fromkeys(n.full_name for n in nodes if n.full_name not in matches))
    absent = np.setdiff1d(np.arange(hosts), list(matches.values()))
    blocks: list[Block] = []
    if strangers:
        finding = f"No measured host has the name of {count(len(strangers), 'node')} in the dump."
        names: Columns = [("Node", "name", tuple(strangers))]
        blocks.append(Table.of("consul-strangers", "Nodes not measured", finding, names))
    if len(absent):
        finding = f"The dump has no node for {count(len(absent), 'measured host')}."
        blocks.append(
            Table.of("consul-absent", "Hosts not in the dump", finding, [("Host", "host", absent)])
        )
    everyone = Remark(key="consul-names", title="Names", finding="Every node matches a host.")
    return blocks or [everyone]

"""Will coordinates work? The figures behind the verdict."""

from collections.abc import Iterator

from netsuit.evaluation.grading import Graded
from netsuit.evaluation.outcomes import FAILOVER_TARGETS, MIN_CANDIDATES
from netsuit.evaluation.uses import USES, Use
from netsuit.report import cards, parts
from netsuit.report.document import Action, KeyFigure, Remark, Section, Summary, Table
from netsuit.report.rules import USE_NAMES, grade_words, rules
from netsuit.report.words import capitalised, count, duration, percent
from netsuit.studies.grades import Grades


def present(study: Grades) -> Section:
    design, scale = study.design, study.grader.scale
    summary: Summary = {
        "probes": design.probes,
        "scored_hosts": design.hosts,
        "partners": design.partners,
        "partners_needed": study.partners_needed,
        "unseen_targets": design.candidates,
        "mean_rtt_ms": scale.mean_ms,
        "tolerance_ms": scale.tolerance_ms,
    }
    if not study.serf:
        why = "Methods are graded on pairs that they never saw, and too few could be held back."
        return Section(
            finding="There are too few measured pairs to grade coordinates.",
            blocks=(Remark(key="grade-table", title="Grades", finding=why),),
            actions=tuple(_actions(study)),
            summary=summary,
        )
    sample = f" Each draw is of a random {design.hosts:,} hosts." * (design.hosts < study.hosts)
    return Section(
        finding=f"A typical host was placed from {count(design.partners, 'measurement')}, and "
        f"then tested on {count(design.candidates, 'other host')}.{sample}",
        figures=(
            KeyFigure(label="Probes", value=str(design.probes), hint="from each host"),
            KeyFigure(
                label="Draws",
                value=str(study.serf["estimate"].draws),
                hint="of probes, for Consul's method",
            ),
            KeyFigure(
                label="A loss that is fine",
                value=duration(scale.loss_limits("nearest").good),
                hint="when picking the nearest",
            ),
        ),
        blocks=(_table(study),),
        actions=tuple(_actions(study)),
        summary=summary
        | cards.summary("serf", study.serf)
        | cards.summary("coordinates", study.best),
    )


def _actions(study: Grades) -> Iterator[Action]:
    is_undecided = not study.serf or not all(graded.grade for graded in study.serf.values())
    if study.grader.few_probes and is_undecided:
        text = "With so few hosts, measure every pair and go by those RTTs."
        if study.partners_needed:
            text = (
                f"Measure each host to {study.partners_needed} others or more, and analyse again."
            )
        yield Action(text=text, block="grade-table", gain_ms=None)
    if study.serf:
        yield from cards.shortlist_actions(study.serf, "grade-table")


def _figures(graded: Graded, use: Use) -> list[str]:
    """The median and the 90th percentile."""
    if use == "estimate":
        return [percent(graded.mean.errors[at]) for at in (50, 90)]
    losses = graded.mean.nearest_ms if use == "nearest" else graded.mean.failover_ms
    return [duration(losses[at]) for at in (50, 90)]


def _table(study: Grades) -> Table:
    judged = {"As Consul runs it": study.serf, "The best coordinates": study.best}
    rows = [(use, kind, card[use]) for use in USES for kind, card in judged.items()]
    typical, worst = zip(*(_figures(graded, use) for use, _, graded in rows), strict=True)
    finding = "The best coordinates were picked for each use on other draws than those graded here."
    if study.grader.few_probes:
        finding += " With so few measurements, only a good grade says anything of the network."
    return parts.table(
        "grade-table",
        "Grades",
        finding,
        [
            ("Use", "text", [capitalised(USE_NAMES[use]) for use, _, _ in rows]),
            ("Coordinates", "text", [kind for _, kind, _ in rows]),
            ("Method", "text", [graded.label for *_, graded in rows]),
            ("Grade", "text", [grade_words(graded.grade) for *_, graded in rows]),
            ("Typical", "text", typical),
            ("Worst tenth", "text", worst),
            ("Draws", "count", [graded.draws for *_, graded in rows]),
        ],
        f"A host chooses among the partners that it never probed, if it has {MIN_CANDIDATES} or "
        f"more. Failover is the mean gap between each of its first {FAILOVER_TARGETS} predicted "
        f"targets and the one that belongs in that place. {' '.join(rules(study.grader.scale))}",
    )

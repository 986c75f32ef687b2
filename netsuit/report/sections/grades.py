"""Will coordinates work? The figures behind the verdict."""

from netsuit.evaluation.outcomes import MAX_SCORED_PAIRS
from netsuit.evaluation.uses import CHOICE_USES
from netsuit.report.document.schema import Action, KeyFigure, Section
from netsuit.report.document.words import count, duration, whole
from netsuit.report.sections.shared import cards
from netsuit.studies.grades import MAX_CONSUL_RTT_MS, MIN_CONSUL_RTT_MS, Grades

TABLE = "grade-table"
SIMULATED, BEST = "Simulated Consul", "Best coordinates"


def present(study: Grades) -> Section:
    coverage, scale, serf, best = study.coverage, study.scale, study.serf, study.best
    pairs = count(coverage.pairs, "measured pair" if coverage.missing else "pair")
    given = "given all measured pairs" if coverage.missing else "given all pairs"
    remarks = cards.gap_remarks(coverage, "the figures")
    if coverage.gaps == "negligible":
        remarks.insert(0, f"Consul probes every member, so its method was run on all {pairs}.")
    if study.too_slow:
        remarks.append(
            f"Consul ignores RTTs over {duration(MAX_CONSUL_RTT_MS)}, and about "
            f"{study.too_slow:.0%} of these are longer."
        )
    if scale.near_ms < MIN_CONSUL_RTT_MS:
        least = duration(MIN_CONSUL_RTT_MS)
        remarks.append(f"Consul is not made for RTTs under {least}, which many of these are.")
    random = {use: study.random[use] for use in CHOICE_USES}
    nearest = {SIMULATED: serf["nearest"], BEST: best["nearest"]}
    shortlists, actions = cards.shortlists("shortlists", nearest, coverage, scale)
    scored = "Every measured pair is scored"
    if coverage.pairs > MAX_SCORED_PAIRS:
        scored = f"About {MAX_SCORED_PAIRS:,} random pairs are scored"
    finding = f"{scored}, and every partner is a candidate. One real cluster is like one draw."
    needed = coverage.partners_needed if coverage.gaps == "too many" else None
    if needed:
        advice = f"Measure each host to {needed} others or more, and analyse again."
        finding = f"With all pairs, these figures would probably be higher. {advice}"
        actions.append(Action(text=advice, block=TABLE, gain_ms=None))
    table = cards.table(
        TABLE,
        finding,
        {SIMULATED: serf, BEST: best, "None": random},
        scale,
        "Consul runs for 1,000 rounds of probes. The best coordinates are picked for each use.",
    )
    estimates = {SIMULATED: serf["estimate"].runs.mean, BEST: best["estimate"].runs.mean}
    return Section(
        finding=" ".join(remarks),
        figures=(
            KeyFigure(label="Partners", value=whole(coverage.partners), hint="of a typical host"),
            KeyFigure(
                label="A loss that is fine",
                value=duration(scale.loss_limits("nearest").good),
                hint="when picking the nearest",
            ),
        ),
        blocks=(table, cards.error_cdfs("grade-cdf", estimates, scale.near_ms), shortlists),
        actions=tuple(actions),
        summary={
            "graded_on": "all pairs",
            "partners": coverage.partners,
            "partners_needed": needed,
            "mean_rtt_ms": scale.mean_ms,
            "tolerance_ms": scale.tolerance_ms,
        }
        | cards.summary("serf", serf)
        | cards.summary("coordinates", best),
        scorecards={
            "serf": cards.scorecard(
                serf, given=f"simulated, {given}", block=TABLE, remarks=tuple(remarks)
            ),
            "coordinates": cards.scorecard(best, given=given, block=TABLE),
            "random": cards.scorecard(random, given="given nothing", block=TABLE),
        },
    )

"""Which method to use, for what, and how much to measure: all judged on unseen pairs."""

from collections.abc import Iterator
from itertools import pairwise

import numpy as np

from netsuit.evaluation.benchmark import MIN_CANDIDATES, ONE_DRAW_LEAD, Entry
from netsuit.evaluation.claims import NEGLIGIBLE
from netsuit.evaluation.grading import margin_of_error
from netsuit.evaluation.uses import P90_ERROR
from netsuit.network.plans import FURTHER_PROBES
from netsuit.report.document.schema import (
    Action,
    Axis,
    Block,
    Columns,
    KeyFigure,
    Plot,
    Remark,
    Section,
    Table,
)
from netsuit.report.document.words import NONE, count, duration, listing, percent
from netsuit.report.sections.shared import cards, charts
from netsuit.report.verdict.verdict import CLEARLY_BETTER
from netsuit.studies.methods import AS_GOOD, ROUNDS, Budgets, Methods, VivaldiRun

SETTLED = 0.1
MORE_WORK = "To allow more work, raise “Hosts in a draw” (--draw-hosts)."
GRADE_TABLE, PROBING = "predictor-grades", "planned-probes"
# By (height, adjustment).
VARIANTS = {
    (True, True): "Both, as in Serf",
    (True, False): "No adjustment",
    (False, True): "No height",
    (False, False): "Neither",
}


def present(study: Methods | None) -> Section:
    if not study:
        why = "Methods are ranked on pairs that they never saw, and too few could be held back."
        remark = Remark(key="leaderboard", title="Leaderboard", finding=why)
        return Section(finding="There are too few pairs to compare methods.", blocks=(remark,))
    design, best, budgets = study.design, study.entries[0], study.budgets
    mean, tolerance = best.runs.mean, study.scale.loss_limits("nearest").good
    enough = budgets.advice if budgets else None
    is_most = budgets and enough == max(budgets.curves[budgets.leader])
    caveat = f" This uses a random {design.hosts:,} hosts." * (design.hosts < study.hosts)
    rival = next((e for e in study.entries if e.candidate.method != best.candidate.method), None)
    if rival and not best.is_clearly_ahead_of(rival):
        caveat = f" Its lead over {rival.label} could be chance.{caveat}"
    if study.few_probes:
        caveat += " With so few probes, all methods do worse than they could."
    given = f"given {count(design.probes, 'probe')} a host, tested on other pairs"
    return Section(
        finding=f"With {count(design.probes, 'probe')} from each host, {best.label} predicts the "
        f"other pairs best: the typical error is {percent(mean.errors[50])}, and nine in ten are "
        f"within {percent(mean.errors[90])}.{caveat}",
        figures=(
            KeyFigure(label="Best method", value=best.label, hint="on unseen pairs"),
            KeyFigure(label="Its typical error", value=duration(mean.errors_ms[50]), hint="median"),
            KeyFigure(
                label="Enough probes",
                value=f"{enough} or more" if is_most else str(enough or NONE),
                hint="from each host",
            ),
        ),
        blocks=(
            _leaderboard(study),
            _budget_curve(budgets),
            _cdfs(study.plotted),
            _choices(study, tolerance),
            _probing(study),
            _predictor_grades(study),
            *_vivaldi(study.vivaldi_runs),
        ),
        actions=tuple(_actions(study)),
        summary={
            "probes": design.probes,
            "scored_hosts": design.hosts,
            "unseen_targets": design.candidates,
            "enough_probes": enough,
            "best_method": best.label,
        }
        | cards.figures("best", mean)
        | cards.summary("predictor", study.predictor),
        scorecards={"predictor": cards.scorecard(study.predictor, given=given, block=GRADE_TABLE)},
    )


def _actions(study: Methods) -> Iterator[Action]:
    """Against Vivaldi on the same probes."""
    own, serf = study.predictor["estimate"].runs.mean, study.serf.runs.mean
    is_better = own.errors[90] < CLEARLY_BETTER * serf.errors[90]
    if study.predictor["estimate"].grade and is_better and serf.errors[90] > P90_ERROR.good:
        yield Action(
            text=f"Estimate unmeasured RTTs with netsuit's predictor: from "
            f"{count(study.design.probes, 'probe')} a host, 9 in 10 are within "
            f"{percent(own.errors[90])}.",
            block=GRADE_TABLE,
            gain_ms=cards.average(serf.errors_ms) - cards.average(own.errors_ms),
        )
    if (probing := study.probing) and _plan_wins(study):
        plan, rival = probing.by_plan, probing.by_coordinates
        yield Action(
            text=f"Find nearest hosts with {FURTHER_PROBES} more probes each, from “netsuit plan "
            f"--goal nearest”: 9 in 10 hosts then lose at most {duration(plan.p90)}, not the "
            f"{duration(rival.p90)} of Vivaldi's top {FURTHER_PROBES}.",
            block=PROBING,
            gain_ms=rival.mean - plan.mean,
        )


def _plan_wins(study: Methods) -> bool:
    """Clearly, and where Vivaldi's loss is large enough to matter."""
    assert study.probing
    plan, rival = study.probing.by_plan, study.probing.by_coordinates
    matters = rival.p90 > study.scale.loss_limits("nearest").good / 2
    return matters and plan.p90 < CLEARLY_BETTER * rival.p90 and plan.mean < rival.mean


def _probing(study: Methods) -> Block:
    title = "A few more probes for the nearest host"
    if not (probing := study.probing):
        finding = "Too few pairs could be held back to tell what a plan of probes would gain."
        return Remark(key=PROBING, title=title, finding=finding)
    top = f"Vivaldi's top {FURTHER_PROBES}"
    return Table.of(
        PROBING,
        title,
        f"After {FURTHER_PROBES} planned probes each, 9 in 10 hosts lose at most "
        f"{duration(probing.by_plan.p90)}. After {top}, they lose at most "
        f"{duration(probing.by_coordinates.p90)}.",
        [
            ("Further probes", "text", ["None", top, "netsuit plan --goal nearest"]),
            ("Loss, p90", "ms", [loss.p90 for loss in probing]),
            ("Loss, mean", "ms", [loss.mean for loss in probing]),
        ],
        f"After the leaderboard's probes, each of its {study.design.hosts:,} hosts makes these "
        "among the held-out pairs, and takes the fastest partner that it knows. The loss is "
        "against its true nearest.",
    )


def _predictor_grades(study: Methods) -> Table:
    own, design = study.predictor["estimate"].runs.mean, study.design
    caveat = " With so few, only a good grade says anything of the network." * study.few_probes
    table = cards.table(
        GRADE_TABLE,
        f"From {count(design.probes, 'probe')} a host, its typical error on other pairs is "
        f"{duration(own.errors_ms[50])}, and 9 in 10 are within {percent(own.errors[90])}.{caveat}",
        {"": study.predictor},
        study.scale,
        "The draws are the leaderboard's. This test is harder than that of the verdict, in which "
        "coordinates are given every pair.",
    )
    return table.model_copy(update={"title": "The grades of netsuit's predictor"})


def _leaderboard(study: Methods) -> Table:
    entries, design, scale = study.entries, study.design, study.scale
    means = [entry.runs.mean for entry in entries]
    margins = np.array([margin_of_error(entry.runs.errors) for entry in entries])
    leads = ["clearly" if a.is_clearly_ahead_of(b) else "not clearly" for a, b in pairwise(entries)]
    if (draws := len(study.serf.runs.table)) == 1:
        margins[:] = np.nan
    remarks = [f"{listing(labels)} cannot apply: {why}." for why, labels in study.absent.items()]
    if study.left_out:
        remarks.append(f"{listing(study.left_out)} would take too long on so many hosts.")
    if draws == 1:
        remarks.append(
            f"So sparse a network gets one draw, in which a lead of {percent(ONE_DRAW_LEAD)} "
            f"counts as clear. {MORE_WORK}"
        )
    instead = f" Landmark methods get {design.landmarks} landmarks." * bool(design.landmarks)
    columns: Columns = [
        ("Method", "text", [entry.label for entry in entries]),
        ("Median error", "share", [mean.errors[50] for mean in means]),
        ("± median", "share", margins[:, 50]),
        ("p90 error", "share", [mean.errors[90] for mean in means]),
        ("± p90", "share", margins[:, 90]),
        ("Beats the next", "text", [*leads, None]),
        ("Near, median", "share", [mean.near_errors[50] for mean in means]),
        ("Near, p90", "share", [mean.near_errors[90] for mean in means]),
        ("Far, median", "share", [mean.far_errors[50] for mean in means]),
        ("Far, p90", "share", [mean.far_errors[90] for mean in means]),
        ("Median", "ms", [mean.errors_ms[50] for mean in means]),
    ]
    if failures := study.own_failures:
        columns = [
            (label, kind, [*values, *[None] * len(failures)]) for label, kind, values in columns
        ]
        columns[0] = "Method", "text", [*(entry.label for entry in entries), *failures]
        columns.append(("Failure", "text", [*[None] * len(entries), *failures.values()]))
        remarks.append(f"{listing(failures)} failed, as the last column says.")
    return Table.of(
        "leaderboard",
        "Leaderboard",
        f"On these probes alone, Vivaldi comes {entries.index(study.serf) + 1} of {len(entries)}. "
        "Consul itself probes every pair, so its figures are those under Grades. "
        f"Near pairs are the shortest fifth, up to {duration(scale.near_ms)}. "
        f"{' '.join(remarks)}".rstrip(),
        columns,
        f"Each host probes about {count(design.probes, 'random host')}.{instead} LAT uses no "
        "further probes. All are scored on measured pairs that none of them saw, and ranked on the "
        "geometric mean of median and p90; LAT must gain 2% to rank above its plain method. "
        f"Figures are means of {count(draws, 'draw')}, and ± is half of their 95% "
        "confidence interval. A method clearly beats the next if that interval excludes zero for "
        "their difference, draw by draw. The predictor is fitted in a quarter of its usual time "
        f"here, which raises its errors a little. {charts.RELATIVE_ERROR}",
    )


def _budget_curve(budgets: Budgets | None) -> Block:
    key, title = "probe-budget", "How much measuring is enough"
    if not budgets:
        finding = "Other numbers of probes are not tried on a sparse network of so many hosts."
        return Remark(key=key, title=title, finding=f"{finding} {MORE_WORK}")
    errors, enough = budgets.curves[budgets.leader], budgets.enough
    ending = ". That is the most that were tried, and more may help."
    if enough < max(errors):
        ending = f"; {max(errors)} give {percent(errors[max(errors)])}."
    return Plot(
        key=key,
        title=title,
        finding=f"With {count(enough, 'probe')} a host, {budgets.leader} has a p90 error of "
        f"{percent(errors[enough])}{ending}",
        method="Every number of probes is scored on the same unseen pairs, in one draw. Each curve "
        "is then scaled to pass through the leaderboard's figure. Enough is the fewest probes "
        f"whose median and p90 errors are within {percent(AS_GOOD)} of the lowest.",
        mark="line",
        x=Axis(title="Probes from each host", kind="count", log=True),
        y=Axis(title="90th percentile error (%)", kind="share", log=True),
        series=tuple(
            charts.series(label, list(curve), list(curve.values()), colour)
            for colour, (label, curve) in enumerate(budgets.curves.items())
        ),
    )


def _cdfs(entries: list[Entry]) -> Plot:
    curves = {entry.label: entry.runs.mean.errors for entry in entries}
    best, worst = (pick(curves, key=lambda label: curves[label][90]) for pick in (min, max))
    return charts.error_cdfs(
        "unseen-cdf",
        "Errors on unseen pairs",
        f"Nine pairs in ten are within {percent(curves[best][90])} with {best}, and within "
        f"{percent(curves[worst][90])} with {worst}.",
        curves,
    )


def _choices(study: Methods, tolerance: float) -> Block:
    key, title = "choices", "What wrong picks cost"
    if np.isnan(study.serf.runs.mean.nearest_ms[90]):
        finding = "Too few pairs could be held back for hosts to have a real choice."
        return Remark(key=key, title=title, finding=finding)
    ranked = sorted(
        study.entries, key=lambda e: np.nan_to_num(e.runs.mean.nearest_ms[90], nan=np.inf)
    )
    means = [entry.runs.mean for entry in ranked]
    return Table.of(
        key,
        title,
        f"Among the {study.design.candidates} or so hosts that each never probed, "
        f"{ranked[0].label} picks the nearest best: nine hosts in ten lose at most "
        f"{duration(means[0].nearest_ms[90])}.",
        [
            ("Method", "text", [entry.label for entry in ranked]),
            ("Nearest, p90", "ms", [mean.nearest_ms[90] for mean in means]),
            ("Shortlist needed", "count", [mean.shortlist_needed(tolerance) for mean in means]),
            ("Failover, p90", "ms", [mean.failover_ms[90] for mean in means]),
        ],
        f"A host chooses if it has {MIN_CANDIDATES} or more such candidates. A shortlist is how "
        "many of its top picks it must probe for nine hosts in ten to lose at most "
        f"{duration(tolerance)}, which is the limit for a good grade.",
    )


def _vivaldi(runs: list[VivaldiRun]) -> list[Block]:
    if not runs:
        return []
    named = {VARIANTS[run.height, run.adjustment]: run for run in runs}
    final = runs[0].medians[-1]
    settled = ROUNDS[int(np.argmax(runs[0].medians <= (1 + SETTLED) * final + NEGLIGIBLE))]
    plot = Plot(
        key="vivaldi-rounds",
        title="How fast Vivaldi settles",
        finding=f"In one run on the leaderboard's probes, its median error is within a tenth of "
        f"the final {percent(final)} after {count(settled, 'round')}.",
        method="In each round every host probes one of its partners; on a LAN, Serf does so once "
        "a second. Scored on unseen pairs.",
        mark="line",
        x=Axis(title="Probe rounds", kind="count", log=True),
        y=Axis(title="Median error (%)", kind="share", log=True),
        series=tuple(
            charts.series(name, list(ROUNDS), run.medians, colour)
            for colour, (name, run) in enumerate(named.items())
        ),
    )
    accurate = min(named, key=lambda name: named[name].medians[-1])
    table = Table.of(
        "vivaldi-variants",
        "Height and adjustment, on and off",
        f"In that run, “{accurate}” has the lowest median error, "
        f"{percent(named[accurate].medians[-1])}.",
        [
            ("Variant", "text", list(named)),
            ("Median error", "share", [run.end.errors[50] for run in runs]),
            ("p90 error", "share", [run.end.errors[90] for run in runs]),
            ("Near, median", "share", [run.end.near_errors[50] for run in runs]),
            ("Nearest, p90", "ms", [run.end.nearest_ms[90] for run in runs]),
        ],
        "Height models a host's access link. The adjustment is sampled LAT, kept up to date. One "
        "draw of probes, scored on unseen pairs.",
    )
    return [plot, table]

"""How fast estimates go stale, and so how often to measure again."""

from netsuit.report.charts.timeline import span
from netsuit.report.document.schema import Axis, KeyFigure, Plot, PlotSeries, Section
from netsuit.report.document.words import change, count, percent
from netsuit.report.sections.shared import charts
from netsuit.studies.staleness import STALE_RATIO, Ageing, Staleness


def present(study: Staleness) -> Section:
    if not study.methods:
        return Section(finding="Too few pairs were measured to fit estimates and test them later.")
    stale = [(at, method) for method in study.methods if (at := method.stale_from)]
    whole = span(study.series, study.ages[-1])
    every = None
    finding = (
        f"Estimates did not go stale within {whole}, the greatest age that could be tested. "
        "Measuring that often would have been enough."
    )
    if stale:
        at, method = min(stale, key=lambda found: found[0])
        every = max(1, int(study.ages[at - 1]))
        advice = "at least as often as you do" if at == 1 else f"after {span(study.series, every)}"
        fresh, old = map(percent, method.worst_tenth[[0, at]])
        finding = (
            f"Measure again {advice}. After {span(study.series, study.ages[at])}, the worst tenth "
            f"of the estimates of {method.label} are off by over {old}, against {fresh} when fresh."
        )
    return Section(
        finding=finding,
        figures=tuple(
            KeyFigure(
                label=f"{method.label} after {whole}",
                value=percent(method.typical[-1]),
                hint=f"typical error; {percent(method.typical[0])} when fresh",
            )
            for method in study.methods
        ),
        blocks=(_chart(study),),
        summary={"measure_every_snapshots": every},
    )


def _growth(method: Ageing) -> str:
    fresh, old = method.worst_tenth[[0, -1]]
    return f"With {method.label}, the worst tenth {change(fresh, old)}."


def _chart(study: Staleness) -> Plot:
    def lines(colour: int, method: Ageing) -> list[PlotSeries]:
        return [
            charts.series(
                f"{method.label}, worst tenth", study.ages, method.worst_tenth, colour, "dash"
            ),
            charts.series(f"{method.label}, typical", study.ages, method.typical, colour),
        ]

    return Plot(
        key="error-by-age",
        title="Error by the age of a fit",
        finding=" ".join(map(_growth, study.methods)),
        method=f"Both were fitted to probes of {count(study.hosts, 'host')} in up to three early "
        "snapshots, and tested in later ones on pairs that they never saw. A fit is stale once its "
        f"worst tenth has grown by {percent(STALE_RATIO - 1)}. {charts.RELATIVE_ERROR}",
        mark="line",
        x=Axis(title="Snapshots since the fit", kind="count"),
        y=Axis(title="Relative error (%)", kind="share"),
        series=tuple(line for each in enumerate(study.methods) for line in lines(*each)),
    )

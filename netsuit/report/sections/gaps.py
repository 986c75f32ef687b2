"""Estimates for the pairs that were not measured, and which of them to measure next."""

from netsuit.network.plans import FURTHER_PROBES
from netsuit.report.document.schema import Axis, Block, KeyFigure, Remark, Section, Table
from netsuit.report.document.words import count, duration, host, percent
from netsuit.report.exports.plan import TABLES
from netsuit.report.sections.shared import charts
from netsuit.studies.context import Clusters
from netsuit.studies.gaps import Estimated, Gaps

INTERVAL = "The true RTT lies between low and high for about 80% of pairs."
BLIND = "Too few measurements check each other to test the intervals, so they are guesses."


def present(study: Gaps) -> Section:
    found, missing, unjoined = study.estimated, study.missing, study.unjoined
    stay_blank = f"No chain of measurements joins {count(unjoined, 'pair')}, so those stay blank."
    if not found:
        complete = "Every pair was measured, so there is nothing to estimate."
        return Section(finding=stay_blank if unjoined else complete, summary={"estimated_pairs": 0})
    typical, wide = (
        f"−{percent(1 - 1 / found.below[at])} to +{percent(found.above[at] - 1)}" for at in (50, 90)
    )
    spread = f"The 80% interval of a typical estimate runs from {typical}."
    return Section(
        finding=f"netsuit estimated {count(missing, 'unmeasured pair')}. "
        f"{BLIND if found.is_blind else spread} {stay_blank if unjoined else ''}".rstrip(),
        figures=(
            KeyFigure(label="Estimated", value=percent(missing / study.pairs), hint="of all pairs"),
            KeyFigure(label="Typical interval", value=typical, hint="median"),
            KeyFigure(label="A wide interval", value=wide, hint="90th percentile"),
        ),
        blocks=(_plan(found), _plan_for_nearest(found), _heatmap(found, study.clusters)),
        summary={"estimated_pairs": missing},
    )


def _plan(found: Estimated) -> Table:
    first, second, (estimates, low, high) = found.first, found.second, found.planned
    known = "has no estimate, as no chain of measurements joins them"
    if low[0] > 0:
        likely = "guessed" if found.is_blind else "likely"
        known = f"is {likely} to take between {duration(low[0])} and {duration(high[0])}"
    return Table.of(
        TABLES["accuracy"],
        "What to measure next",
        f"A plan of {count(len(first), 'pair')}, the most useful first. {host(first[0])} to "
        f"{host(second[0])} {known}.",
        [
            ("From", "host", first),
            ("To", "host", second),
            ("Estimate", "ms", estimates),
            ("Low", "ms", low),
            ("High", "ms", high),
        ],
        "The plan favours the pairs that the predictor is least sure of, spread over the hosts. "
        f"For a smaller budget, take the first rows. {BLIND if found.is_blind else INTERVAL}",
    )


def _plan_for_nearest(found: Estimated) -> Block:
    key, title = TABLES["nearest"], "What to probe for the nearest hosts"
    if found.for_nearest is None or not len(found.for_nearest.source):
        finding = "“netsuit plan --goal nearest” makes that plan for a network of so many hosts."
        finding = "The likely pairs have all been measured." if found.for_nearest else finding
        return Remark(key=key, title=title, finding=finding)
    source, target = found.for_nearest
    return Table.of(
        key,
        title,
        f"A plan of {count(len(source), 'probe')}, at most {FURTHER_PROBES} from each host, the "
        "most promising first.",
        [("From", "host", source), ("To", "host", target)],
        "These unmeasured pairs are expected to shorten the fastest RTTs of their two hosts by "
        "most, going by the estimates and the low ends of their intervals.",
    )


def _heatmap(found: Estimated, clusters: Clusters) -> Block:
    unmeasured = found.gaps_by_host
    most = int(unmeasured.argmax())
    return charts.heatmap(
        "estimate-heatmap",
        "Which values are estimates",
        f"Coloured cells are estimates. {host(most)} has most: {unmeasured[most]:,} of its "
        f"{len(unmeasured) - 1:,} pairs.",
        "netsuit's predictor, fitted to the measurements. Blank cells were measured, or no chain "
        "of measurements joins their hosts.",
        layer=("estimates", found.estimates),
        scale=Axis(title="Estimated RTT (ms)", kind="ms", limits=(0, found.p95_ms)),
        clusters=clusters,
    )

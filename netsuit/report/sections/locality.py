"""Is the network less Euclidean inside its clusters? (Suitability paper, 4.1.)"""

from netsuit.report.document.schema import Axis, KeyFigure, Remark, Section
from netsuit.report.document.words import duration, percent
from netsuit.report.sections.shared import charts
from netsuit.report.sections.shared.claims import claim, marks, untestable
from netsuit.studies.context import Inapplicable
from netsuit.studies.locality import LAYER, METHOD, InsideAndBetween, Locality

CLAIM = "Virtual Landmarks errs more inside clusters than between them"
RTT_CLAIM = "RTTs inside clusters are under half of those between them"
NEGATIVE_CLAIM = "clusters have larger negative eigenvalues than the whole network"


def present(study: Locality) -> Section:
    found = study.found
    if isinstance(found, Inapplicable):
        return untestable(CLAIM, found)
    inside, between = map(percent, found.error)
    heatmap = charts.heatmap(
        "vl-error-heatmap",
        "Where Virtual Landmarks fails",
        f"The median error is {inside} inside clusters and {between} between them.",
        f"{METHOD.label} in {found.dimension}-D, on pairs that it saw. {charts.RELATIVE_ERROR}",
        layer=(LAYER, found.errors),
        scale=Axis(title="Relative error (%)", kind="share", limits=charts.SHARE),
        clusters=found.clusters,
    )
    return Section(
        finding=claim(CLAIM, found.errors_are_larger),
        figures=(
            KeyFigure(label="Inside clusters", value=inside, hint="median error"),
            KeyFigure(label="Between clusters", value=between, hint="median error"),
        ),
        blocks=(heatmap, _rtts(found), _eigenvalues(found)),
        summary=marks(
            cluster_rtts_are_shorter=found.rtts_are_shorter,
            clusters_are_less_euclidean=found.is_less_euclidean,
            cluster_errors_are_larger=found.errors_are_larger,
        ),
    )


def _rtts(found: InsideAndBetween) -> Remark:
    return Remark(
        key="locality-rtts",
        title="RTTs inside clusters",
        finding=f"The median RTT is {duration(found.rtt.inside)} inside clusters and "
        f"{duration(found.rtt.outside)} between them. {claim(RTT_CLAIM, found.rtts_are_shorter)}",
    )


def _eigenvalues(found: InsideAndBetween) -> Remark:
    finding = claim(NEGATIVE_CLAIM, found.is_less_euclidean)
    if not isinstance(found.is_less_euclidean, Inapplicable):
        finding = (
            f"The strongest negative eigenvalue is {percent(found.negative.inside)} of the largest "
            f"in the average host's cluster, and {percent(found.negative.outside)} in the whole "
            f"network. {finding}"
        )
    return Remark(key="locality-eigenvalues", title="Eigenvalues inside clusters", finding=finding)

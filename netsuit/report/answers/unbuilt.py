"""What is said of sites that are not built yet, wherever their RTTs are estimated."""

from netsuit.network.arrays import Ints, Real
from netsuit.network.estimates import LeaveOneOut, Unbuilt
from netsuit.report.document.words import count, hosts_named, percent

METHOD = (
    "A site takes the RTTs of the 8 located hosts nearest to it, corrected for the distance. To "
    "test that and to scale the 80% intervals, your own hosts are left out in turn, each with all "
    "others in its city if there are at least 6 cities."
)


def kilometres(km: Real) -> str:
    return f"{km:,.0f}\N{NO-BREAK SPACE}km"


def tested(test: LeaveOneOut) -> str:
    return (
        f"Estimated from their locations alone, {count(test.hosts, 'measured host')} had a typical "
        f"error of {percent(test.median_error)}, and over {percent(test.p90_error)} in the worst "
        "tenth."
    )


def why_untold(unbuilt: Unbuilt, *, with_distance: bool = True) -> str:
    if not unbuilt.credible:
        return "Too many hosts have RTTs that contradict their locations."
    if not unbuilt.test:
        return "Too few measured hosts have a location to test an estimate on."
    if not with_distance:
        return "No located host is near enough."
    return f"No located host is within {kilometres(unbuilt.test.reach_km)}."


def estimated(sites: Ints, test: LeaveOneOut) -> str:
    subject = "is not built yet, so its" if len(sites) == 1 else "are not built yet, so their"
    return f"{hosts_named(sites)} {subject} RTTs are estimates. {tested(test)}"


def account(unbuilt: Unbuilt) -> list[str]:
    """Of the sites that have estimates, and of those that have none."""
    sentences = []
    if unbuilt.test and len(unbuilt.told):
        sentences.append(estimated(unbuilt.told, unbuilt.test))
    if len(untold := unbuilt.untold):
        sentences.append(
            f"netsuit cannot tell the RTTs of {hosts_named(untold)}. {why_untold(unbuilt)}"
        )
    return sentences

"""Lists of reports and networks, for the home page, a team's, a network's page and Compare."""

from dataclasses import dataclass
from typing import Any

from django.core.paginator import Paginator
from django.db.models import Model, QuerySet
from django.http import HttpRequest

from analyses.models import READ, NamedNetwork, Report
from analyses.progress import report_state
from analyses.results import Results, for_listing
from analyses.standing import Standing
from netsuit.network.names import caseless
from netsuit.report.verdict.verdict import Verdict

PAGE_SIZE = 25


@dataclass(frozen=True)
class Listed:
    """`problem` says why it could not be read, or why its network left it out."""

    report: Report
    state: str
    summary: dict[str, Any]
    verdict: Verdict | None
    problem: str

    @classmethod
    def of(cls, report: Report) -> Listed:
        results = Results(report)
        state, problem = report_state(report, results.jobs), results.jobs[READ].error
        return cls(report, state, results.summary, results.verdict, report.left_out or problem)


def query_of(request: HttpRequest) -> str:
    return request.GET.get("q", "").strip()


def search[Row: Model](rows: QuerySet[Row], field: str, query: str) -> QuerySet[Row]:
    if not query:
        return rows
    # Not in SQL, where SQLite knows the case of ASCII letters only.
    wanted, texts = caseless(query), rows.values_list("pk", field)
    return rows.filter(pk__in=[pk for pk, text in texts if wanted in caseless(text)])


def listing_context(
    request: HttpRequest, networks: QuerySet[NamedNetwork], reports: QuerySet[Report]
) -> dict[str, Any]:
    """For partials/listing.html: one page of those that fit the search, the networks first."""
    query = query_of(request)
    networks, found = search(networks, "name", query), search(reports, "title", query)
    # A network's row stands for the reports in its series.
    found = found if query else found.filter(moment=None)
    first = networks.count()
    page = Paginator(range(first + found.count()), PAGE_SIZE).get_page(request.GET.get("page"))
    start, stop = max(0, page.start_index() - 1), page.end_index()
    standings = [Standing(network) for network in networks[start:stop]]
    shown = for_listing(found[max(0, start - first) : max(0, stop - first)])
    listed = [Listed.of(report) for report in shown]
    states = [each.state for each in standings] + [each.state for each in listed]
    return {
        "query": query,
        "page": page,
        "standings": standings,
        "listed": listed,
        "running": "running" in states,
    }

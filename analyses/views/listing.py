"""Lists of reports, for the home page, a network's page and the choice of one to compare with."""

import unicodedata
from dataclasses import dataclass
from typing import Any

from django.db.models import Case, Count, F, QuerySet, When, Window
from django.db.models.functions import RowNumber

from analyses.access import SignedInRequest, visible_reports
from analyses.models import Report
from analyses.networks import NamedNetwork
from analyses.progress import report_state
from analyses.results import Results
from netsuit.report.verdict.verdict import Verdict

PAGE_SIZE = 25


@dataclass(frozen=True)
class Listed:
    report: Report
    state: str
    summary: dict[str, Any]
    verdict: Verdict | None

    @classmethod
    def of(cls, report: Report) -> Listed:
        results = Results(report)
        return cls(report, report_state(report, results.jobs), results.summary, results.verdict)

    @property
    def network(self) -> NamedNetwork:
        return NamedNetwork.of(self.report)


def search(request: SignedInRequest) -> tuple[str, QuerySet[Report]]:
    query, found = request.GET.get("q", "").strip(), visible_reports(request.user)
    if query:
        # Not in SQL, where SQLite knows the case of ASCII letters only.
        wanted, titles = _folded(query), found.values_list("pk", "title")
        found = found.filter(pk__in=[pk for pk, title in titles if wanted in _folded(title)])
    return query, found


def one_for_each_network(found: QuerySet[Report]) -> QuerySet[Report]:
    """The latest, which tells how many are `in_network`."""
    keys: list[Any] = [F("network"), F("team"), Case(When(network="", then=F("pk")))]
    return found.annotate(
        in_network=Window(Count("pk"), keys), age=Window(RowNumber(), keys, order_by="-created")
    ).filter(age=1)


def _folded(text: str) -> str:
    return unicodedata.normalize("NFKC", text).casefold()

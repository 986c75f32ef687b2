"""Lists of reports and networks, for the home page, a network's page and Compare."""

import unicodedata
from dataclasses import dataclass
from typing import Any

from django.db.models import Model, QuerySet
from django.http import HttpRequest

from analyses.models import READ, Report
from analyses.progress import report_state
from analyses.results import Results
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
    wanted, texts = _folded(query), rows.values_list("pk", field)
    return rows.filter(pk__in=[pk for pk, text in texts if wanted in _folded(text)])


def _folded(text: str) -> str:
    return unicodedata.normalize("NFKC", text).casefold()

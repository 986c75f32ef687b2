"""The list of reports, and the ways to begin one."""

import unicodedata
from dataclasses import dataclass
from typing import Any

from django.contrib.auth.models import User
from django.core.files import File
from django.core.files.base import ContentFile
from django.core.paginator import Paginator
from django.db.models import Case, Count, F, QuerySet, When, Window
from django.db.models.functions import RowNumber
from django.http import HttpResponse, JsonResponse
from django.shortcuts import redirect, render
from django.urls import reverse
from django.views.decorators.http import require_http_methods

from analyses import reports
from analyses.access import SignedInRequest, visible_reports
from analyses.forms import RecipeForm
from analyses.models import Report
from analyses.networks import NamedNetwork
from analyses.progress import report_state
from analyses.results import Results, for_listing
from analyses.views.notices import refusals
from analyses.views.posting import action
from netsuit.network import limits, synthetic
from netsuit.report.exports import matrix_csv
from netsuit.report.verdict import Verdict

PAGE_SIZE = 25


@dataclass(frozen=True)
class Listed:
    report: Report
    state: str
    summary: dict[str, Any]
    verdict: Verdict | None

    @classmethod
    def of(cls, report: Report) -> "Listed":
        results = Results(report)
        summary = results.summary
        return cls(report, report_state(report, results.jobs), summary, results.verdict)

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


def _one_for_each_network(found: QuerySet[Report]) -> QuerySet[Report]:
    """The latest, which tells how many are `in_network`."""
    keys: list[Any] = [F("network"), F("team"), Case(When(network="", then=F("pk")))]
    return found.annotate(
        in_network=Window(Count("pk"), keys), age=Window(RowNumber(), keys, order_by="-created")
    ).filter(age=1)


def _folded(text: str) -> str:
    return unicodedata.normalize("NFKC", text).casefold()


@require_http_methods(["GET", "HEAD", "POST"])
def home(request: SignedInRequest) -> HttpResponse:
    """A POST asks for a synthetic network."""
    recipe = RecipeForm(request.POST if request.method == "POST" else None)
    if recipe.is_valid():
        with refusals(request):
            return redirect(_generate(request.user, recipe.value))
    query, found = search(request)
    found = found if query else _one_for_each_network(found)
    page = Paginator(for_listing(found), PAGE_SIZE).get_page(request.GET.get("page"))
    listed = [Listed.of(report) for report in page]
    context = {
        "query": query,
        "page": page,
        "listed": listed,
        "running": any(each.state == "running" for each in listed),
        "limits": limits,
        "recipe": recipe,
    }
    return render(request, "home.html", context, status=400 if recipe.errors else 200)


@action("home")
def upload(request: SignedInRequest) -> HttpResponse:
    uploaded: list[File] = list(request.FILES.getlist("files"))
    if pasted := request.POST.get("pasted", ""):
        uploaded.append(ContentFile(pasted.encode(), "Pasted table"))
    next_page = reverse("home")
    with refusals(request):
        next_page = reports.create(request.user, uploaded, reports.Setup()).get_absolute_url()
    # A script that followed a redirect would use up the message meant for the next page.
    return redirect(next_page) if request.accepts("text/html") else JsonResponse({"url": next_page})


def _generate(user: User, recipe: synthetic.Recipe) -> Report:
    file = ContentFile("".join(matrix_csv(*synthetic.generate(recipe))).encode(), "synthetic.csv")
    title, setup = f"Sample: {recipe.describe()}", reports.Setup(start=True)
    return reports.create(user, [file], setup, title=title, synthetic=True)

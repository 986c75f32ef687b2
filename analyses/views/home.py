"""The list of reports, and the ways to begin one."""

from dataclasses import dataclass
from typing import Any

from django.core.files import File
from django.core.files.base import ContentFile
from django.core.paginator import Paginator
from django.db.models import QuerySet
from django.http import HttpResponse, JsonResponse
from django.shortcuts import redirect, render
from django.urls import reverse
from django.views.decorators.http import require_POST, require_safe

from analyses import reports
from analyses.access import SignedInRequest, visible_reports
from analyses.forms import RecipeForm
from analyses.models import Report
from analyses.progress import report_state
from analyses.results import Results, for_listing
from analyses.views.notices import refusals
from netsuit import limits, synthetic
from netsuit.matrix import MAX_HOSTS
from netsuit.report.exports import matrix_csv
from netsuit.report.verdict import Verdict, verdict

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
        return cls(report, report_state(report, results.jobs), summary, verdict(summary))


def search(request: SignedInRequest) -> tuple[str, QuerySet[Report]]:
    query = request.GET.get("q", "").replace("\0", "").strip()
    return query, visible_reports(request.user).filter(title__icontains=query)


@require_safe
def home(request: SignedInRequest) -> HttpResponse:
    return _home(request, RecipeForm(None))


def _home(request: SignedInRequest, recipe: RecipeForm) -> HttpResponse:
    query, found = search(request)
    page = Paginator(for_listing(found), PAGE_SIZE).get_page(request.GET.get("page"))
    listed = [Listed.of(report) for report in page]
    context = {
        "query": query,
        "page": page,
        "listed": listed,
        "running": any(each.state == "running" for each in listed),
        "limits": limits,
        "recipe": recipe,
        "max_hosts": MAX_HOSTS,
    }
    return render(request, "home.html", context, status=400 if recipe.errors else 200)


@require_POST
def upload(request: SignedInRequest) -> HttpResponse:
    uploaded: list[File] = list(request.FILES.getlist("files"))
    if pasted := request.POST.get("pasted", ""):
        uploaded.append(ContentFile(pasted.encode(), "Pasted table"))
    next_page = reverse("home")
    with refusals(request):
        next_page = reports.create(request.user, uploaded, reports.Setup()).get_absolute_url()
    # A script that followed a redirect would use up the message meant for the next page.
    return redirect(next_page) if request.accepts("text/html") else JsonResponse({"url": next_page})


@require_POST
def generate(request: SignedInRequest) -> HttpResponse:
    form = RecipeForm(request.POST)
    if not form.is_valid():
        return _home(request, form)
    names, rtt = synthetic.generate(form.value)
    file = ContentFile("".join(matrix_csv(names, rtt)).encode(), "synthetic.csv")
    title, setup = f"Sample: {form.value.describe()}", reports.Setup(start=True)
    with refusals(request):
        return redirect(reports.create(request.user, [file], setup, title=title, synthetic=True))
    return redirect("home")

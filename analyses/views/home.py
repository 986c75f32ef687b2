"""The home page, and the ways to begin a report."""

from django.contrib.auth.models import User
from django.core.files import File
from django.core.files.base import ContentFile
from django.core.paginator import Paginator
from django.http import HttpResponse, JsonResponse
from django.shortcuts import redirect, render
from django.urls import reverse
from django.views.decorators.http import require_http_methods

from analyses import access, reports
from analyses.access import SignedInRequest
from analyses.forms import RecipeForm
from analyses.models import Report
from analyses.results import for_listing
from analyses.standing import Standing
from analyses.views.listing import PAGE_SIZE, Listed, query_of, search
from analyses.views.posting import action, refusals, submitted
from netsuit.network import limits, synthetic
from netsuit.report.exports.formats import matrix_csv


@require_http_methods(["GET", "HEAD", "POST"])
def home(request: SignedInRequest) -> HttpResponse:
    """A POST asks for a synthetic network."""
    recipe = RecipeForm(submitted(request))
    if recipe.is_valid():
        with refusals(request):
            return redirect(_generate(request.user, recipe.value))
    query = query_of(request)
    networks = search(access.visible_networks(request.user), "name", query)
    found = search(access.visible_reports(request.user), "title", query)
    # A network's row stands for the reports in its series.
    found = found if query else found.filter(moment=None)
    # The networks come first.
    first = networks.count()
    page = Paginator(range(first + found.count()), PAGE_SIZE).get_page(request.GET.get("page"))
    start, stop = max(0, page.start_index() - 1), page.end_index()
    standings = [Standing(network) for network in networks[start:stop]]
    reports_shown = for_listing(found[max(0, start - first) : max(0, stop - first)])
    listed = [Listed.of(report) for report in reports_shown]
    context = {
        "query": query,
        "page": page,
        "standings": standings,
        "listed": listed,
        "running": "running"
        in [each.state for each in standings] + [each.state for each in listed],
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

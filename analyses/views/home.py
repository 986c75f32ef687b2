"""The home page, and the ways to begin a report."""

from django.contrib.auth.models import User
from django.core.files import File
from django.core.files.base import ContentFile
from django.http import HttpResponse, JsonResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_http_methods

from analyses import access, reports
from analyses.access import SignedInRequest
from analyses.forms import RecipeForm, refusing
from analyses.models import Report
from analyses.views.listing import listing_context
from analyses.views.posting import action, submitted
from netsuit.network import limits, synthetic
from netsuit.network.errors import InputError
from netsuit.report.exports.formats import matrix_csv


@require_http_methods(["GET", "HEAD", "POST"])
def home(request: SignedInRequest) -> HttpResponse:
    """A POST asks for a synthetic network."""
    recipe = RecipeForm(submitted(request))
    if recipe.is_valid():
        with refusing(recipe):
            return redirect(_generate(request.user, recipe.value))
    return _home_page(request, recipe, refused=recipe.is_bound)


def _home_page(
    request: SignedInRequest, recipe: RecipeForm, *, refused: bool, problem: str = ""
) -> HttpResponse:
    user = request.user
    context = listing_context(request, access.visible_networks(user), access.visible_reports(user))
    context |= {"limits": limits, "recipe": recipe, "problem": problem}
    return render(request, "home.html", context, status=400 if refused else 200)


@action("home")
def upload(request: SignedInRequest) -> HttpResponse:
    uploaded: list[File] = list(request.FILES.getlist("files"))
    if pasted := request.POST.get("pasted", ""):
        uploaded.append(ContentFile(pasted.encode(), "Pasted table"))
    is_script = not request.accepts("text/html")
    try:
        url = reports.create(request.user, uploaded, reports.Setup()).get_absolute_url()
    except InputError as error:
        if is_script:
            return JsonResponse({"detail": str(error)}, status=400)
        return _home_page(request, RecipeForm(None), refused=True, problem=str(error))
    return JsonResponse({"url": url}) if is_script else redirect(url)


def _generate(user: User, recipe: synthetic.Recipe) -> Report:
    file = ContentFile("".join(matrix_csv(*synthetic.generate(recipe))).encode(), "synthetic.csv")
    title, setup = f"Sample: {recipe.describe()}", reports.Setup(start=True)
    return reports.create(user, [file], setup, title=title, synthetic=True)

"""The page between upload and analysis: what was understood, and how to correct it."""

from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_POST

from analyses import reports
from analyses.access import Grant, Level, SignedInRequest, needs
from analyses.forms import OptionsForm
from analyses.models import READ
from analyses.views.notices import refusals
from analyses.views.status import status_context
from netsuit.options import Options
from netsuit.read_options import ReadOptions

Forms = tuple[OptionsForm[ReadOptions], OptionsForm[Options]]


def _forms(request: HttpRequest, grant: Grant) -> Forms:
    results, report = grant.results, grant.report
    data = request.POST if request.method == "POST" else None
    offers: dict[str, tuple[str, ...]] = {}
    chosen: dict[str, str] = {}
    if results.is_read:
        findings = results.findings
        offers, chosen = findings.choices, findings.chosen | {"unit": findings.unit}
    elif question := results.jobs[READ].question:
        offers = {question["option"]: question["choices"]}
    return (
        OptionsForm(ReadOptions, data, report.read_options, offers, chosen),
        OptionsForm(Options, data, report.options),
    )


def draft_page(request: HttpRequest, grant: Grant, forms: Forms | None = None) -> HttpResponse:
    results = grant.results
    reading, options = forms or _forms(request, grant)
    asked = results.jobs[READ].question.get("option")
    context = status_context(grant) | {
        "question": reading.ask(asked) if asked in reading.fields else None,
        "reading_form": reading,
        "options_form": options,
    }
    if results.is_read:
        findings = results.findings
        corner = zip(findings.corner_names, findings.corner_ms, strict=True)
        context |= {"findings": findings, "corner": list(corner)}
    return render(request, "draft.html", context, status=400 if forms else 200)


@needs(Level.EDIT)
@require_POST
def configure(request: SignedInRequest, grant: Grant) -> HttpResponse:
    reading, options = forms = _forms(request, grant)
    if not (reading.is_valid() and options.is_valid()):
        return draft_page(request, grant, forms)
    setup = reports.Setup(
        reading.value,
        options.value,
        start="start" in request.POST,
        hosts_file=request.FILES.get("hosts"),
        drop_hosts_file="drop_hosts" in request.POST,
    )
    with refusals(request):
        reports.configure(request.user, grant.report, setup)
    return redirect(grant.url)

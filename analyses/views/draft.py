"""The page between upload and analysis: what was understood, and how to correct it."""

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render

from analyses import reports
from analyses.access import Grant, Level, SignedInRequest, needs
from analyses.forms import NetworkForm, OptionsForm, ReadingForm, refusing
from analyses.models import READ, Job, Report, State
from analyses.views.posting import action, submitted
from analyses.views.status import status_context
from netsuit.network.options import Options
from netsuit.network.read_options import ReadOptions

Forms = tuple[ReadingForm, OptionsForm[Options], NetworkForm]
# These only scale or combine values, whatever the file.
HARMLESS = {"unit", "samples", "directions"}


def _forms(request: HttpRequest, grant: Grant) -> Forms:
    results, report = grant.results, grant.report
    data = submitted(request)
    offers: dict[str, tuple[str, ...]] = {}
    chosen: dict[str, str] = {}
    if results.is_read:
        inspection = results.inspection
        offers, chosen = inspection.choices, inspection.chosen | {"unit": inspection.unit}
    elif question := results.jobs[READ].question:
        offers = {question["option"]: question["choices"]}
    return (
        ReadingForm(data, request.FILES, report, offers, chosen),
        OptionsForm(Options, data, report.options),
        NetworkForm(data, initial={"network": report.network_name}),
    )


def _suspects(report: Report, job: Job) -> list[str]:
    """The corrections that may have made the reading fail. "hosts" is the file of host names."""
    if job.shown_state != State.FAILED or job.question:
        return []
    given = ReadOptions(**report.read_options).model_dump(exclude_defaults=True, exclude=HARMLESS)
    return [*given, "hosts"] if report.hosts_file else list(given)


def draft_page(request: HttpRequest, grant: Grant, forms: Forms | None = None) -> HttpResponse:
    results, job = grant.results, grant.results.jobs[READ]
    reading, options, network = forms or _forms(request, grant)
    asked = job.question.get("option")
    suspects = [] if forms else _suspects(grant.report, job)
    for name in suspects:
        reading.blame(name, job.error if len(suspects) == 1 else f"Possibly at fault: {job.error}")
    context = status_context(grant) | {
        "question": reading.ask(asked) if asked in reading.fields else None,
        "reading_form": reading,
        "options_form": options,
        "network_form": network,
        "is_outage": job.state == State.OUTAGE,
    }
    if forms:
        context["active"] = False  # Show their errors, even while the files are being read.
    if results.is_read:
        inspection = results.inspection
        corner = zip(inspection.corner_names, inspection.corner_ms, strict=True)
        context |= {"inspection": inspection, "corner": list(corner)}
    return render(request, "draft.html", context, status=400 if forms else 200)


@needs(Level.EDIT)
@action("report")
def configure(request: SignedInRequest, grant: Grant) -> HttpResponse:
    reading, options, network = forms = _forms(request, grant)
    snapshot_only, report = "snapshot" in request.POST, grant.report
    if not grant.results.is_draft:
        messages.error(request, reports.ALREADY_STARTED)
        return redirect(grant.url)
    name = network["network"].data if network.has_changed() else report.network_name
    if snapshot_only and not name:
        network.add_error("network", reports.NO_NETWORK)
    if all(form.is_valid() for form in forms):
        setup = reports.Setup(
            reading.value,
            options.value,
            start="start" in request.POST or snapshot_only,
            snapshot_only=snapshot_only,
            hosts_file=reading.cleaned_data["hosts"],
            drop_hosts_file=reading.cleaned_data.get("drop_hosts", False),
        )
        with refusing(network):
            if network.has_changed():
                reports.name_network(report, network.cleaned_data["network"])
            reports.configure(request.user, report, setup)
            return redirect((snapshot_only and report.network) or grant.url)
    return draft_page(request, grant, forms)

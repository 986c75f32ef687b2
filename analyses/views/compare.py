"""What changed between two reports, and several side by side. The user must see them all."""

from typing import Any
from uuid import UUID

from django.db.models import Prefetch
from django.http import Http404, HttpResponse, HttpResponseBase
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse
from django.views.decorators.http import require_http_methods, require_safe

from analyses import access, reports
from analyses.access import Grant, Level, SignedInRequest, needs
from analyses.models import READ, Job, Report, State
from analyses.progress import JobStatus
from analyses.results import Compared, Results
from analyses.views.downloads import table_attachment
from analyses.views.listing import query_of, search
from analyses.views.posting import refusals
from analyses.views.status import lacks_worker
from netsuit.network.errors import InputError
from netsuit.report.answers.side_by_side import MAX_REPORTS, SideBySide, key_figures
from netsuit.report.document.schema import Block
from netsuit.report.pages import display

OFFERED = 50


@needs(Level.VIEW)
@require_safe
def choose(request: SignedInRequest, grant: Grant) -> HttpResponse:
    query = query_of(request)
    found = search(access.visible_reports(request.user), "title", query)
    others = found.filter(started=True, snapshot_only=False, jobs__key=READ, jobs__state=State.DONE)
    offered = [grant.report.pk, *others.values_list("pk", flat=True)[:OFFERED]]
    readings = Prefetch("jobs", Job.objects.filter(key=READ))
    read = Report.objects.filter(pk__in=offered, jobs__key=READ, jobs__state=State.DONE)
    loaded = read.select_related("dataset").prefetch_related(readings).order_by("created")
    dated = sorted((Results(report).dated for report in loaded), key=lambda each: each.moment)
    own = next((at for at, each in enumerate(dated) if each.report == grant.report), len(dated))
    # Each with whether it is the earlier of the two.
    choices = [(each, at < own) for at, each in enumerate(dated) if at != own]
    context = {"grant": grant, "query": query, "others": choices[::-1]}
    context["ticked"] = request.GET.getlist("with")
    return render(request, "compare_choose.html", context)


def changes_table(title: str, compared: Compared, key: str, *more: Block) -> HttpResponseBase:
    for block in (*compared.section.blocks, *more):
        if block.key == key:
            return table_attachment(title, block, compared.naming)
    raise Http404


@needs(Level.VIEW)
@require_http_methods(["GET", "POST"])
def comparison(request: SignedInRequest, grant: Grant, other_id: UUID) -> HttpResponse:
    earlier = access.grant(request.user, other_id, Level.VIEW)
    if request.method == "POST":
        with refusals(request):
            reports.compare(request.user, grant.report, earlier.report)
            return redirect(request.path)
        return redirect("compare", report_id=grant.report.pk)

    job = grant.report.jobs.filter(key=reports.comparison_key(earlier.report)).first()
    if not job:
        return redirect("compare", report_id=grant.report.pk)
    sides = {"Before": earlier, "After": grant}
    figures = key_figures(earlier.results.summary, grant.results.summary)
    context: dict[str, Any] = {
        "status": JobStatus.of(job.key, grant.results.jobs | {job.key: job}),
        "no_worker": lacks_worker([job]),
        "base": grant.url,
        "tables": request.path.rstrip("/"),
        "grant": grant,
        "earlier": earlier,
        "retry_url": request.path,
        "sides": [(label, side, side.results.dated) for label, side in sides.items()],
    }
    if job.done:
        compared = Compared(job)
        preview = compared.preview
        blocks = (*preview.blocks, figures)
        context["shown"] = display.show(
            preview.model_copy(update={"blocks": blocks}), compared.naming
        )
    return render(request, "compare.html", context)


@needs(Level.VIEW)
@require_safe
def table(request: SignedInRequest, grant: Grant, other_id: UUID, block: str) -> HttpResponseBase:
    earlier = access.grant(request.user, other_id, Level.VIEW)
    key = reports.comparison_key(earlier.report)
    job = get_object_or_404(grant.report.jobs, key=key, state=State.DONE)
    figures = key_figures(earlier.results.summary, grant.results.summary)
    return changes_table(grant.title, Compared(job), block, figures)


def _chosen(request: SignedInRequest, grant: Grant) -> SideBySide:
    try:
        others = [UUID(text) for text in dict.fromkeys(request.GET.getlist("with")[:MAX_REPORTS])]
    except ValueError:
        raise Http404 from None
    grants = [grant, *(access.grant(request.user, other, Level.VIEW) for other in others)]
    if not all(each.results.is_read for each in grants):
        raise InputError("One of those reports has not been read yet.")
    titles = [each.title for each in grants]
    # Plotly and spreadsheets need to tell two of one title apart.
    titles = [f"{t} ({at + 1})" if titles.count(t) > 1 else t for at, t in enumerate(titles)]
    return SideBySide.of(titles, [each.results.whole(preview=True) for each in grants])


@needs(Level.VIEW)
@require_safe
def side_by_side(request: SignedInRequest, grant: Grant, block: str = "") -> HttpResponseBase:
    with refusals(request):
        together = _chosen(request, grant)
        if block and block not in together.blocks:
            raise Http404
        if block:
            return table_attachment(grant.title, together.block(block), together.naming)
        (section,) = together.sections.values()
        context = {
            "grant": grant,
            "shown": display.show(section, together.naming),
            "tables": request.path.rstrip("/"),
            "tables_query": f"?{request.GET.urlencode()}",
        }
        return render(request, "side_by_side.html", context)
    return redirect(reverse("compare", args=[grant.report.pk], query=request.GET))

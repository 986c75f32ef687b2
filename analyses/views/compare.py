"""Two reports side by side. The user must be able to see both."""

from uuid import UUID

from django.http import Http404, HttpResponse, HttpResponseBase
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_http_methods, require_safe

from analyses import access, reports
from analyses.access import Grant, Level, SignedInRequest, needs
from analyses.models import State
from analyses.progress import JobStatus
from analyses.results import document
from analyses.views.downloads import table_attachment
from analyses.views.home import search
from analyses.views.notices import refusals
from analyses.views.status import lacks_worker
from netsuit.report import display
from netsuit.report.document import Section
from netsuit.report.side_by_side import key_figures

OFFERED = 50


@needs(Level.VIEW)
@require_safe
def choose(request: SignedInRequest, grant: Grant) -> HttpResponse:
    query, found = search(request)
    others = found.filter(jobs__key="clustering", jobs__state=State.DONE)
    context = {
        "grant": grant,
        "query": query,
        "others": others.exclude(pk=grant.report.pk)[:OFFERED],
    }
    return render(request, "compare_choose.html", context)


@needs(Level.VIEW)
@require_http_methods(["GET", "POST"])
def comparison(request: SignedInRequest, grant: Grant, other_id: UUID) -> HttpResponse:
    earlier = access.grant(request.user, other_id, Level.VIEW)
    if request.method == "POST":
        with refusals(request):
            reports.compare(request.user, grant.report, earlier.report)
            return redirect(request.path)
        return redirect("compare", report_id=grant.report.pk)

    job = grant.report.jobs.filter(other=earlier.report).first()
    if not job:
        return redirect("compare", report_id=grant.report.pk)
    summaries = earlier.results.summary, grant.results.summary
    context = {
        "grant": grant,
        "sides": {"Before": earlier, "After": grant}.items(),
        "status": JobStatus.of(job.key, grant.results.jobs | {job.key: job}),
        "no_worker": lacks_worker([job]),
        "base": grant.url,
        "tables": request.path.rstrip("/"),
    }
    if job.done:
        section = Section.model_validate_json(job.preview)
        section = section.model_copy(update={"blocks": (key_figures(*summaries), *section.blocks)})
        context["shown"] = display.show(section, grant.results.naming)
    return render(request, "compare.html", context)


@needs(Level.VIEW)
@require_safe
def table(request: SignedInRequest, grant: Grant, other_id: UUID, block: str) -> HttpResponseBase:
    earlier = access.grant(request.user, other_id, Level.VIEW)
    job = get_object_or_404(grant.report.jobs, other=earlier.report, state=State.DONE)
    figures = key_figures(earlier.results.summary, grant.results.summary)
    for each in (figures, *Section.model_validate_json(document(job)).blocks):
        if each.key == block:
            return table_attachment(grant, each)
    raise Http404

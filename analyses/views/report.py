"""A report's pages. They only show what jobs have stored."""

from typing import Any

from django.http import Http404, HttpRequest, HttpResponse, JsonResponse
from django.shortcuts import render
from django.views.decorators.http import require_safe
from pydantic import ValidationError

from analyses.access import Grant, Level, needs
from analyses.models import Report
from analyses.views.downloads import find_block
from analyses.views.draft import draft_page
from analyses.views.status import status_context
from netsuit.network.limits import MAX_MATRIX_HOSTS
from netsuit.report.charts import figures
from netsuit.report.charts.tiles import tile
from netsuit.report.document.schema import Heatmap, Window
from netsuit.report.pages import display
from netsuit.report.pages.overview import overview
from netsuit.report.registry import ANALYSES, GAPS, OWN_FILES, PLACEMENTS, in_menu_order


def frame_context(grant: Grant, page: str) -> dict[str, Any]:
    """The heading and the contents list. An editor sees the pages that await a file, too."""
    results, context = grant.results, status_context(grant)
    keys = results.jobs.keys() - PLACEMENTS | (OWN_FILES.keys() if grant.may_edit else set())
    entries = [(each, context["statuses"].get(each.key)) for each in in_menu_order(keys)]
    studies = [(each, status) for each, status in entries if each.group == "study"]
    return context | {
        "page": page,
        "answers": [entry for entry in entries if entry not in studies],
        "has_placement": grant.may_edit or any(key in results.jobs for key in PLACEMENTS),
        "studies": studies,
        "studies_open": any(each.key == page or status.error for each, status in studies),
        "unfinished": [ANALYSES[key].title for key in results.unfinished],
        "inspection": results.inspection,
        "hide_names": results.hide_names,
        "has_estimates": GAPS in results.finished and grant.is_member,
        "network": grant.report.network if grant.is_member else None,
        "has_all_pairs": results.inspection.hosts <= MAX_MATRIX_HOSTS,
        "has_model": results.has_model,
        "dropped": _dropped(grant) if page in ("", "placement") else None,
        "base": grant.url,
    }


def _dropped(grant: Grant) -> dict[str, str]:
    # Read after the jobs, as a page that no longer shows a job will not be drawn again.
    stored = Report.objects.filter(pk=grant.report.pk).values_list("dropped_questions", flat=True)
    return (grant.is_member and stored.first()) or {}


@needs(Level.LINK)
@require_safe
def report(request: HttpRequest, grant: Grant, page: str = "") -> HttpResponse:
    """The overview, what was read, or one analysis."""
    results = grant.results
    if results.is_draft:
        return draft_page(request, grant)
    context = frame_context(grant, page)
    statuses = {each.key: status for each, status in context["answers"] + context["studies"]}
    if not page:
        context["overview"] = overview(results.whole(preview=True))
    elif page in statuses:
        context |= {"analysis": ANALYSES[page], "status": statuses[page]}
        if page in OWN_FILES:
            context["own_file"] = grant.report.own_inputs.filter(analysis=page).first()
        if page in results.finished:
            context["shown"] = display.show(results.preview(page), results.naming)
    elif page != "input":
        raise Http404
    return render(request, "report.html", context)


@needs(Level.LINK)
@require_safe
def zoom(request: HttpRequest, grant: Grant, section: str, block: str) -> HttpResponse:
    results = grant.results
    chart = find_block(results, section, block, preview=True)
    if not isinstance(chart, Heatmap):
        raise Http404
    try:
        window = Window.model_validate(request.GET.dict())
    except ValidationError:
        return JsonResponse({"error": "A window needs top, bottom, left and right."}, status=400)
    hosts = len(chart.order)
    if not (window.top < window.bottom <= hosts and window.left < window.right <= hosts):
        return JsonResponse({"error": "The window lies outside the heatmap."}, status=400)
    detail = tile(results.layer(chart.layer), chart.order, window)
    return JsonResponse(figures.heatmap_figure(chart, detail, results.naming))

"""A report's pages. They only show what jobs have stored."""

from typing import Any

from django.http import Http404, HttpRequest, HttpResponse, JsonResponse
from django.shortcuts import render
from django.views.decorators.http import require_safe
from pydantic import ValidationError

from analyses.access import Grant, Level, needs
from analyses.networks import NamedNetwork
from analyses.views.downloads import find_block
from analyses.views.draft import draft_page
from analyses.views.status import status_context
from netsuit.report import display, figures
from netsuit.report.contents import ANALYSES, GAPS
from netsuit.report.document import Heatmap, Window
from netsuit.report.tiles import tile


def frame_context(grant: Grant, page: str) -> dict[str, Any]:
    """The heading and the contents list. An editor sees the pages that await a file, too."""
    results, context = grant.results, status_context(grant)
    groups: dict[str, list[Any]] = {"verdict": [], "core": [], "answer": [], "study": []}
    for key, analysis in ANALYSES.items():
        if key in results.jobs or (analysis.takes and grant.may_edit):
            groups[analysis.group].append((analysis, context["statuses"].get(key)))
    return context | {
        "page": page,
        "groups": groups,
        "unfinished": [ANALYSES[key].title for key in results.unfinished],
        "findings": results.findings,
        "hide_names": results.hide_names,
        "has_estimates": GAPS in results.finished and grant.is_member,
        "network": NamedNetwork.of(grant.report)
        if grant.report.network and grant.is_member
        else None,
        "base": grant.url,
    }


@needs(Level.LINK)
@require_safe
def report(request: HttpRequest, grant: Grant, page: str = "") -> HttpResponse:
    """The verdict with the core analyses, or else one of the others."""
    results = grant.results
    if not (grant.report.started and results.is_read):
        return draft_page(request, grant)
    context = frame_context(grant, page)
    listed = [entry for group in context["groups"].values() for entry in group]
    entries = [e for e in listed if e[0].key == page] if page else context["groups"]["core"]
    if not entries:
        raise Http404

    def show(key: str) -> display.Shown | None:
        return (
            display.show(results.preview(key), results.naming) if key in results.finished else None
        )

    context["sections"] = [(analysis, status, show(analysis.key)) for analysis, status in entries]
    return render(request, "report.html", context | {"verdict": results.verdict})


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

"""A report's pages. They only show what jobs have stored."""

from django.http import Http404, HttpRequest, HttpResponse, JsonResponse
from django.shortcuts import render
from django.views.decorators.http import require_safe
from pydantic import ValidationError

from analyses.access import Grant, Level, needs
from analyses.views.downloads import find_block
from analyses.views.draft import draft_page
from analyses.views.status import status_context
from netsuit.pipeline import ANALYSES
from netsuit.report import display, figures
from netsuit.report.document import Heatmap, Window
from netsuit.report.tiles import tile
from netsuit.report.verdict import verdict


@needs(Level.LINK)
@require_safe
def report(request: HttpRequest, grant: Grant, study: str = "") -> HttpResponse:
    """The verdict with the core analyses, or else one study."""
    results = grant.results
    if not (grant.report.started and results.is_read):
        return draft_page(request, grant)
    analyses = [analysis for analysis in ANALYSES.values() if analysis.key in results.jobs]
    studies = [analysis for analysis in analyses if analysis.study]
    core = [analysis for analysis in analyses if not analysis.study]
    shown = [analysis for analysis in studies if analysis.key == study] if study else core
    if not shown:
        raise Http404

    context = status_context(grant)
    statuses, naming = context["statuses"], results.naming

    def show(key: str) -> display.Shown | None:
        return display.show(results.preview(key), naming) if key in results.finished else None

    context |= {
        "study": study,
        "core": [(analysis, statuses[analysis.key]) for analysis in core],
        "studies": [(analysis, statuses[analysis.key]) for analysis in studies],
        "sections": [(analysis, statuses[analysis.key], show(analysis.key)) for analysis in shown],
        "verdict": verdict(results.summary),
        "findings": results.findings,
        "hide_names": naming.hidden,
        "base": grant.url,
    }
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
    detail = tile(results.arrays[chart.layer], chart.order, window)
    return JsonResponse(figures.heatmap_figure(chart, detail, results.naming))

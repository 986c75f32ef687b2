"""A network's page: its events and its grades over time."""

from django.core.exceptions import PermissionDenied
from django.core.paginator import Paginator
from django.http import Http404, HttpResponse, HttpResponseBase
from django.shortcuts import redirect, render
from django.views.decorators.http import require_http_methods, require_safe

from analyses import access
from analyses.access import Level, SignedInRequest
from analyses.networks import in_order
from analyses.results import for_listing
from analyses.views.compare import changes_context, changes_table
from analyses.views.listing import PAGE_SIZE, Listed
from analyses.views.posting import refusals


@require_http_methods(["GET", "POST"])
def page(request: SignedInRequest, name: str, team_id: int | None = None) -> HttpResponse:
    """A POST asks for the events again."""
    network = access.network(request.user, name, team_id)
    may_edit = access.may_edit_network(request.user, network)
    if request.method == "POST":
        if not may_edit:
            raise PermissionDenied
        with refusals(request):
            network.look_for_events(request.user)
        return redirect(network.url)
    dates = {each.report.pk: each for each in in_order(network.reports)}
    ordered = sorted(
        network.reports.values_list("pk", "created"),
        key=lambda row: (dates[row[0]].moment if row[0] in dates else row[1], row[1]),
        reverse=True,
    )
    shown = Paginator([pk for pk, _ in ordered], PAGE_SIZE).get_page(request.GET.get("page"))
    reports = for_listing(network.reports).in_bulk(shown.object_list)
    context = {
        "network": network,
        "retry_url": network.url if may_edit else "",
        "page": shown,
        "listed": [(Listed.of(reports[pk]), dates.get(pk)) for pk in shown if pk in reports],
    }
    if job := network.job:
        grant = access.grant(request.user, job.report_id, Level.VIEW)
        context |= changes_context(grant, job, network.url)
    return render(request, "network.html", context)


@require_safe
def table(
    request: SignedInRequest, name: str, block: str, team_id: int | None = None
) -> HttpResponseBase:
    job = access.network(request.user, name, team_id).job
    if not (job and job.done):
        raise Http404
    return changes_table(access.grant(request.user, job.report_id, Level.VIEW), job, block)

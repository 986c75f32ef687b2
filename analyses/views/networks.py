"""A network's pages. They only show what its updates have stored."""

from django.core.paginator import Paginator
from django.db.models import OuterRef, Subquery
from django.http import Http404, HttpRequest, HttpResponse, HttpResponseBase
from django.shortcuts import redirect, render
from django.views.decorators.http import require_http_methods, require_safe

from analyses import packs
from analyses.access import Level, NetworkGrant, network_needs
from analyses.jobs.scheduling import ask_for_update
from analyses.models import Report, Snapshot
from analyses.models.reports import LATEST_FIRST
from analyses.progress import JobStatus
from analyses.results import for_listing
from analyses.standing import Standing
from analyses.views.compare import changes_table
from analyses.views.downloads import table_attachment
from analyses.views.listing import PAGE_SIZE, Listed
from analyses.views.lookup import lookup_context, suggested
from analyses.views.status import lacks_worker
from netsuit.report.answers.lookup import history_plots
from netsuit.report.document.naming import Naming
from netsuit.report.document.schema import Section
from netsuit.report.document.words import count, host, listing
from netsuit.report.pages import display

SHOWN_OUTSIDE = 5


@network_needs(Level.VIEW)
@require_http_methods(["GET", "HEAD", "POST"])
def page(request: HttpRequest, grant: NetworkGrant) -> HttpResponse:
    """A POST tries a failed update again."""
    network = grant.network
    if request.method == "POST":
        grant.require(Level.EDIT)
        ask_for_update(network.pk)
        return redirect(network)
    standing = Standing(network)
    in_series = network.reports.filter(moment__isnull=False).order_by(*LATEST_FIRST)
    shown = Paginator(in_series.values_list("pk", flat=True), PAGE_SIZE).get_page(
        request.GET.get("page")
    )
    last_snapshot = Snapshot.objects.filter(network=network, moment=OuterRef("moment"))
    reports = (
        Report.objects.filter(pk__in=list(shown))
        .order_by(*LATEST_FIRST)
        .annotate(is_measured=Subquery(last_snapshot.values("is_measured")))
    )
    listed = [Listed.of(report) for report in for_listing(reports)]
    outside = [Listed.of(report) for report in for_listing(standing.outside[:SHOWN_OUTSIDE])]
    is_analysing = any(each.state == "running" for each in listed + outside)
    outside_count = standing.outside.count()
    context = {
        "grant": grant,
        "network": network,
        "standing": standing,
        "faults": [(fault, display.host_links(fault.hosts)) for fault in standing.faults],
        "snapshots": network.snapshots.count(),
        "reports": shown.paginator.count + outside_count,
        "running": standing.state == "running" or is_analysing,
        "page": shown,
        "listed": listed,
        "outside": outside,
        "more_outside": outside_count - len(outside),
        "base": grant.url,
        "tables": grant.url.rstrip("/"),
        "retry_url": grant.url if grant.may_edit else "",
    }
    if job := standing.next_job:
        context |= {
            "status": JobStatus.of(job.key, {job.key: job}),
            "no_worker": lacks_worker([job]),
        }
    if result := standing.result:
        context["shown"] = display.show(result.preview_with_hosts, result.naming)
        context["names"] = suggested(result.naming.hosts)
    return render(request, "network/page.html", context)


@network_needs(Level.VIEW)
@require_safe
def table(request: HttpRequest, grant: NetworkGrant, block: str) -> HttpResponseBase:
    if not (result := Standing(grant.network).result):
        raise Http404
    return changes_table(grant.network.name, result, block)


@network_needs(Level.VIEW)
@require_safe
def lookup(request: HttpRequest, grant: NetworkGrant, block: str = "") -> HttpResponseBase:
    past, result = packs.Past(grant.network), Standing(grant.network).result
    # Charts and tables link to hosts by their positions in the events.
    hosts, context = lookup_context(request, past.hosts, result.naming.hosts if result else ())
    section = _history(past, hosts) if hosts else None
    naming = Naming.of(past.hosts.among(hosts))
    if block:
        if not section or block not in (each.key for each in section.blocks):
            raise Http404
        return table_attachment(grant.network.name, section.block(block), naming)
    context |= {
        "network": grant.network,
        "shown": section and display.show(section, naming),
        "tables": request.path.rstrip("/"),
        "tables_query": f"?{request.GET.urlencode()}",
    }
    return render(request, "network/lookup.html", context)


def _history(past: packs.Past, hosts: list[int]) -> Section:
    series, ends = past.series(hosts), list(range(len(hosts)))
    finding = (
        f"{listing(map(host, ends))} {'were' if hosts[1:] else 'was'} probed in "
        f"{len(set(series.snapshot.tolist())):,} of {count(len(series), 'snapshot')}."
    )
    return Section(finding=finding, blocks=tuple(history_plots(series, ends)))


@network_needs(Level.VIEW)
@require_safe
def snapshots(request: HttpRequest, grant: NetworkGrant) -> HttpResponse:
    latest_first = grant.network.snapshots.reverse().prefetch_related("report")
    shown = Paginator(latest_first, PAGE_SIZE).get_page(request.GET.get("page"))
    context = {
        "network": grant.network,
        "page": shown,
        "listed": [(each, grant.may_delete_snapshot(each)) for each in shown],
    }
    return render(request, "network/snapshots.html", context)

"""Asking a report about its hosts."""

from collections.abc import Sequence
from typing import Any

from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import render
from django.views.decorators.http import require_safe

from analyses.access import Grant, Level, needs
from analyses.views.report import frame_context
from netsuit.network.errors import AmbiguousInputError, UnknownHostError
from netsuit.network.hosts import Hosts
from netsuit.report.answers.lookup import history_plots
from netsuit.report.document.schema import Section
from netsuit.report.pages import display

FIELDS = ("host", "other")
# Beyond these, a page would grow with the network.
SUGGESTED_NAMES = 1000


def suggested(names: Sequence[str]) -> Sequence[str]:
    return names if len(names) <= SUGGESTED_NAMES else ()


def lookup_context(
    request: HttpRequest, hosts: Hosts, linked_names: Sequence[str]
) -> tuple[list[int], dict[str, Any]]:
    """The hosts asked for, by name (host, other) or position (a, b), and the form's context."""
    positions = {str(index): name for index, name in enumerate(linked_names)}
    linked = [positions[value] for end in "ab" if (value := request.GET.get(end)) in positions]
    typed = linked or [request.GET.get(field, "").strip() for field in FIELDS]
    context = {"names": suggested(hosts.names), "typed": typed}
    try:
        found = (_find(hosts, *each) for each in zip(FIELDS, typed, strict=False) if each[1])
        chosen = list(dict.fromkeys(found))
    except AmbiguousInputError as error:
        return [], context | {"problem": error}
    return chosen, context | {"typed": [hosts.names[host] for host in chosen]}


def _find(hosts: Hosts, field: str, typed: str) -> int:
    try:
        return hosts.find(typed)
    except UnknownHostError as error:
        raise AmbiguousInputError(str(error), field, error.choices) from None


@needs(Level.LINK)
@require_safe
def lookup(request: HttpRequest, grant: Grant) -> HttpResponse:
    results = grant.results
    if results.is_draft:
        raise Http404
    hosts, context = lookup_context(request, results.hosts, results.naming.everyone)
    if absence := results.absence(hosts):
        plots = history_plots(results.series, hosts) if results.series else []
        context["shown"] = display.show(
            Section(finding=absence, blocks=tuple(plots)), results.naming
        )
    elif hosts:
        known = results.lookup
        section = known.pair_section(*hosts) if hosts[1:] else known.host_section(*hosts)
        context["shown"] = display.show(section, results.naming)
    return render(request, "lookup.html", frame_context(grant, "lookup") | context)

"""Estimating the RTTs of a host that a report does not have."""

from typing import Any
from uuid import uuid4

from django.http import Http404, HttpRequest, HttpResponseBase
from django.shortcuts import redirect, render
from django.views.decorators.http import require_http_methods

from analyses.access import Grant, Level, needs
from analyses.results import NO_MODEL, Results
from analyses.views.downloads import table_attachment
from analyses.views.report import frame_context
from netsuit.network.errors import InputError
from netsuit.report.answers.new_host import NewHost
from netsuit.report.document.schema import Section
from netsuit.report.pages import display

# The session keeps the latest answers, each under an address of its own, so that Back finds them.
ANSWERS, KEPT_ANSWERS = "new_hosts", 5


@needs(Level.VIEW)
@require_http_methods(["GET", "HEAD", "POST"])
def add_host(request: HttpRequest, grant: Grant) -> HttpResponseBase:
    """Answers from the stored model. The report does not change."""
    results = grant.results
    if results.is_draft:
        raise Http404
    naming, answers = results.naming, request.session.get(ANSWERS, {})
    page: dict[str, Any] = answers.get(request.get_full_path(), {})
    if request.method == "POST":
        typed, location = (request.POST.get(name, "").strip() for name in ("pings", "location"))
        page = {"typed": typed, "location": location}
        try:
            new, page["unanswered"] = _estimate(results, typed, location)
        except InputError as error:
            page["problems"] = error.problems
        else:
            if "download" in request.POST:
                return table_attachment(grant.title, new.table(), naming)
            address = f"{request.path}?answer={uuid4().hex[:8]}"
            answers[address] = page | {"section": new.section().model_dump_json()}
            request.session[ANSWERS] = dict([*answers.items()][-KEPT_ANSWERS:])
            return redirect(address)
    context = frame_context(grant, "add-host") | page
    context |= {"examples": naming.hosts[:2], "no_model": NO_MODEL}
    if "section" in page:
        context["shown"] = display.show(Section.model_validate_json(page["section"]), naming)
    return render(request, "add_host.html", context, status=400 if "problems" in page else 200)


def _estimate(results: Results, typed: str, location: str) -> tuple[NewHost, list[str]]:
    """With the pinged hosts that did not answer."""
    from netsuit.readers.pasted_pings import parse_pings
    from netsuit.readers.requests import parse_location

    if location and not typed:
        return results.new_site(*parse_location(location, results.hosts)), []
    pings = parse_pings(typed, results.model.hosts)
    return results.new_host(pings.rtts), pings.unanswered

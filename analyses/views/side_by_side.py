"""Several reports in the same charts. The user must be able to see them all."""

from uuid import UUID

from django.http import Http404, HttpResponseBase
from django.shortcuts import redirect, render
from django.views.decorators.http import require_safe

from analyses import access
from analyses.access import Grant, Level, SignedInRequest, needs
from analyses.views.downloads import table_attachment
from analyses.views.notices import refusals
from netsuit.network.errors import InputError
from netsuit.report.answers.side_by_side import MAX_REPORTS, SideBySide
from netsuit.report.pages import display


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
            return table_attachment(grant, together.block(block), together.naming)
        (section,) = together.sections.values()
        context = {
            "grant": grant,
            "shown": display.show(section, together.naming),
            "tables": request.path.rstrip("/"),
            "tables_query": f"?{request.GET.urlencode()}",
        }
        return render(request, "side_by_side.html", context)
    return redirect("compare", report_id=grant.report.pk)

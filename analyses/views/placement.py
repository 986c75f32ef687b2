"""Where to put things: the form, and the saved answer to each of its two questions."""

from django.contrib import messages
from django.core.exceptions import PermissionDenied
from django.http import Http404, HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_http_methods

from analyses import reports
from analyses.access import Grant, Level, SignedInRequest, needs
from analyses.forms import refusing
from analyses.question_form import QuestionForm
from analyses.views.posting import refusals, submitted
from analyses.views.report import frame_context
from netsuit.report.pages import display
from netsuit.report.registry import ANALYSES, PLACEMENTS


@needs(Level.LINK)
@require_http_methods(["GET", "HEAD", "POST"])
def placement(request: SignedInRequest, grant: Grant, key: str = "") -> HttpResponse:
    """`?question=` is the one that this visitor asked, which another may have replaced."""
    results, report = grant.results, grant.report
    if request.method == "POST" and not grant.may_edit:
        raise PermissionDenied
    key = key or next((each for each in PLACEMENTS if each in results.jobs), PLACEMENTS[0])
    if key not in PLACEMENTS or results.is_draft:
        raise Http404
    address = f"{grant.url}placement/{key}/"
    if "remove" in request.POST:
        with refusals(request):
            reports.remove_own_input(report, key)
            messages.success(request, "The question is removed.")
        return redirect(address)
    form = QuestionForm(submitted(request), request.FILES, key, results) if grant.may_edit else None
    if form and form.is_valid():
        with refusing(form):
            return redirect(f"{address}?question={reports.place(request.user, report, form.value)}")
    context = frame_context(grant, "placement")
    context |= {
        "form": form,
        "analysis": ANALYSES[key],
        "status": context["statuses"].get(key),
        "tabs": [ANALYSES[each] for each in PLACEMENTS],
    }
    if key in results.finished:
        context["shown"] = display.show(results.preview(key), results.naming)
    # After the answer, so that another's is never taken for the visitor's own.
    if grant.is_member:
        saved, asked = report.own_inputs.filter(analysis=key).first(), request.GET.get("question")
        context |= {"question": saved, "replaced": asked and asked != str(saved and saved.pk)}
    return render(request, "placement.html", context, status=400 if form and form.errors else 200)

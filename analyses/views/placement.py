"""Where to put things: the form, and the saved answer to each of its two questions."""

from django import forms
from django.core.exceptions import PermissionDenied
from django.http import Http404, HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_http_methods

from analyses import reports
from analyses.access import Grant, Level, SignedInRequest, needs
from analyses.forms import OptionsForm
from analyses.views.posting import submitted
from analyses.views.report import frame_context
from netsuit.network.errors import InputError
from netsuit.network.placement import Question
from netsuit.report.pages import display
from netsuit.report.registry import ANALYSES, PLACEMENTS

FIRST_COUNT = 3
MAX_CLIENTS_BYTES = 8 * 2**20


class QuestionForm(OptionsForm[Question]):
    clients_file = forms.FileField(
        label="Or a file of clients", help_text="With the columns host and weight.", required=False
    )

    def __init__(self, request: SignedInRequest, key: str, saved: Question | None) -> None:
        initial = saved.model_dump() if saved else {key: FIRST_COUNT}
        super().__init__(Question, submitted(request), initial)
        self.files = request.FILES
        for name in ("replicas",) if key == "sites" else ("sites", "objective"):
            del self.fields[name]
        self.fields[key].required = True
        self.order_fields([key, "objective", "clients", "clients_file"])
        self.basic = [self[name] for name in (key, "objective") if name in self.fields]
        self.constraints = [field for field in self if field not in self.basic]

    def clean(self) -> None:
        if file := self.cleaned_data.pop("clients_file", None):
            from netsuit.readers.host_weights import read_entries

            try:
                if file.size > MAX_CLIENTS_BYTES:
                    raise InputError(f"The limit is {MAX_CLIENTS_BYTES // 2**20} MiB.")
                self.cleaned_data["clients"] = read_entries(file.name, file.read())
            except InputError as error:
                self.add_error("clients_file", str(error))
        if not self.errors:
            super().clean()

    def refuse(self, error: InputError) -> None:
        """Beside the field that the message begins with, if any."""
        name, _, problem = str(error).partition(": ")
        self.add_error(*((name, problem) if name in self.fields else (None, str(error))))


@needs(Level.LINK)
@require_http_methods(["GET", "HEAD", "POST"])
def placement(request: SignedInRequest, grant: Grant, key: str = "") -> HttpResponse:
    results, report = grant.results, grant.report
    if request.method == "POST" and not grant.may_edit:
        raise PermissionDenied
    key = key or next((each for each in PLACEMENTS if each in results.jobs), PLACEMENTS[0])
    if key not in PLACEMENTS or results.is_draft:
        raise Http404
    form = QuestionForm(request, key, results.own_input(key)) if grant.may_edit else None
    if form and form.is_valid():
        try:
            reports.place(request.user, report, form.value)
            return redirect("placement", report_id=report.pk, key=key)
        except InputError as error:
            form.refuse(error)
    context = frame_context(grant, "placement")
    context |= {
        "form": form,
        "analysis": ANALYSES[key],
        "status": context["statuses"].get(key),
        "tabs": [ANALYSES[each] for each in PLACEMENTS],
    }
    if key in results.finished:
        context["shown"] = display.show(results.preview(key), results.naming)
    return render(request, "placement.html", context, status=400 if form and form.errors else 200)

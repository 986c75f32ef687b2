from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any

from django import forms
from django.db.models import QuerySet
from pydantic import BaseModel, ValidationError

from analyses.kept_files import KeptFileField
from analyses.models import TITLE_LENGTH, NamedNetwork, Report, Role, Team
from analyses.models.networks import (
    KEEP_HELP,
    MOST_KEPT_REPORTS,
    NETWORK_HELP,
    NETWORK_LENGTH,
    NETWORK_NAME,
)
from analyses.reports import DEFAULT_LINK_DAYS
from netsuit.network.errors import InputError
from netsuit.network.names import caseless
from netsuit.network.options import OptionField, option_fields
from netsuit.network.read_options import ReadOptions
from netsuit.network.synthetic import Recipe

# The web process generates these itself.
MAX_GENERATED_HOSTS = 1000
CHOICE_LABELS = {
    "s": "seconds",
    "ms": "milliseconds",
    "us": "microseconds",
    "ns": "nanoseconds",
    "min": "minimum",
    "max": "maximum",
    "cube": "points in a cube",
    "clusters": "clustered points",
    "as": "AS topology",
    "internet": "five regions",
    "per-cluster": "one per cluster",
    "proportional": "by cluster size",
    "weighted": "one per cluster, weighted",
    "replica": "any one replica",
    "group": "any one group",
}


@contextmanager
def refusing(form: forms.BaseForm, field: str | None = None) -> Iterator[None]:
    """Shows an `InputError` at `field`, or each problem at the field that it begins with."""
    try:
        yield
    except InputError as error:
        for problem in error.problems:
            name, _, rest = problem.partition(": ")
            is_named = not field and name in form.fields
            form.add_error(*((name, rest) if is_named else (field, problem)))


class LinesField(forms.CharField):
    """One value a line."""

    def prepare_value(self, value: Any) -> Any:
        return "\n".join(value) if isinstance(value, list | tuple) else value

    def to_python(self, value: Any) -> Any:
        return tuple(filter(None, map(str.strip, (value or "").splitlines())))


class OptionsForm[Model: BaseModel](forms.Form):
    """A form for an options model. A text option lists the values that the input `offers`.

    Once the input is understood, and so has `chosen` values, options that it lacks are left out.
    """

    def __init__(
        self,
        model: type[Model],
        data: Mapping[str, Any] | None,
        initial: dict[str, Any],
        offers: Mapping[str, Sequence[str]] | None = None,
        chosen: Mapping[str, str] | None = None,
    ) -> None:
        super().__init__(data, initial=model(**initial).model_dump())
        self.model = model
        for option in option_fields(model):
            choices = option.choices or (offers or {}).get(option.name, ())
            if option.kind is not str or choices or initial.get(option.name) or not chosen:
                self.fields[option.name] = self._field(
                    option, choices, (chosen or {}).get(option.name)
                )

    def _field(
        self, option: OptionField, choices: Sequence[str], chosen: str | None
    ) -> forms.Field:
        common: dict[str, Any] = {
            "label": option.title,
            "help_text": option.description,
            "required": False,
        }
        if option.kind is tuple:
            lines = forms.Textarea({"rows": 2, "placeholder": "One on each line"})
            return LinesField(widget=lines, **common)
        if choices:
            labels = CHOICE_LABELS if option.choices else {}
            listed = [(choice, labels.get(choice, choice)) for choice in choices]
            if option.default is None:
                found = f" ({labels.get(chosen, chosen)})" if chosen else ""
                listed.insert(0, ("", f"Automatic{found}"))
            return forms.ChoiceField(choices=listed, **common)
        kinds: dict[type, type[forms.Field]] = {
            bool: forms.BooleanField,
            int: forms.IntegerField,
            float: forms.FloatField,
        }
        return kinds.get(option.kind, forms.CharField)(**common)

    def ask(self, name: str) -> forms.BoundField:
        """The field as a question, to which "automatic" is no longer an answer."""
        widget = self.fields[name].widget
        widget.attrs["required"] = True
        if isinstance(widget, forms.Select):
            widget.choices = [("", "Choose…"), *list(widget.choices)[1:]]
        return self[name]

    def blame(self, name: str, problem: str) -> None:
        """Show an error that came to light after the form was accepted."""
        self.errors[name] = self.error_class([problem], field_id=self[name].auto_id)

    @property
    def given(self) -> dict[str, Any]:
        """The options that were filled in, and have not been refused."""
        options = self.cleaned_data.keys() & self.model.model_fields
        return {n: value for n in options if (value := self.cleaned_data[n]) not in ("", None)}

    def clean(self) -> None:
        try:
            self.value = self.model(**self.given)
        except ValidationError as invalid:
            for problem in invalid.errors():
                message = problem["msg"].replace("Input should", "This must")
                if problem["loc"]:
                    self.add_error(str(problem["loc"][0]), f"{message}.")
                elif not self.errors:  # Otherwise it may only follow from a refused field.
                    self.add_error(None, f"{message}.")


class ReadingForm(OptionsForm[ReadOptions]):
    def __init__(
        self,
        data: Mapping[str, Any] | None,
        files: Any,
        report: Report,
        offers: Mapping[str, Sequence[str]],
        chosen: Mapping[str, str],
    ) -> None:
        super().__init__(ReadOptions, data, report.read_options, offers, chosen)
        self.files = files
        self.fields["hosts"] = KeptFileField(
            label="Host names, groups and locations",
            help_text="A table with each host's id, its name, its region or site, and optionally "
            "its latitude and longitude.",
            required=False,
        )
        if report.hosts_file:
            label = f"Stop using {report.hosts_file.name}"
            self.fields["drop_hosts"] = forms.BooleanField(label=label, required=False)


class RecipeForm(OptionsForm[Recipe]):
    def __init__(self, data: Mapping[str, Any] | None) -> None:
        super().__init__(Recipe, data, {})

    def clean_hosts(self) -> int | None:
        hosts = self.cleaned_data["hosts"]
        if hosts and hosts > MAX_GENERATED_HOSTS:
            raise forms.ValidationError(
                f"At most {MAX_GENERATED_HOSTS:,} here. “netsuit generate” makes larger ones."
            )
        return hosts


def _network_name(**more: Any) -> forms.Field:
    return forms.RegexField(
        NETWORK_NAME,
        max_length=NETWORK_LENGTH,
        strip=True,
        error_messages={"invalid": "Use letters, digits, spaces, dots and hyphens."},
        show_hidden_initial=True,
        **more,
    )


class NetworkForm(forms.Form):
    network = _network_name(required=False, help_text=f"Optional. {NETWORK_HELP}")


class ManageForm(forms.Form):
    """The team can be changed only if there are `teams` to choose from.

    The page sends back what it showed, so an old page undoes nothing that its user left alone.
    """

    team = forms.ModelChoiceField(
        Team.objects.none(),
        label="Who can see it",
        required=False,
        empty_label="Only me",
        show_hidden_initial=True,
    )

    def __init__(
        self, data: Mapping[str, Any] | None, teams: QuerySet[Team], **initial: Any
    ) -> None:
        super().__init__(data, initial=initial)
        if teams:
            self.fields["team"].queryset = teams  # type: ignore[attr-defined]
        else:
            del self.fields["team"]

    @property
    def changes(self) -> dict[str, Any]:
        return {name: self.cleaned_data[name] for name in self.changed_data}


class ReportForm(ManageForm, NetworkForm):
    field_order = ["title", "network", "team"]
    title = forms.CharField(max_length=TITLE_LENGTH, show_hidden_initial=True)

    def __init__(
        self, data: Mapping[str, Any] | None, report: Report, teams: QuerySet[Team]
    ) -> None:
        initial = {"title": report.title, "network": report.network_name, "team": report.team_id}
        super().__init__(data, teams, **initial)


class ManageNetworkForm(ManageForm):
    field_order = ["name", "team", "keep_reports"]
    name = _network_name(help_text="An upload that gives the old name begins a new network.")
    keep_reports = forms.IntegerField(
        label="Reports to keep",
        min_value=1,
        max_value=MOST_KEPT_REPORTS,
        required=False,
        help_text=f"{KEEP_HELP} Leave it empty to keep them all.",
        show_hidden_initial=True,
    )

    def __init__(
        self, data: Mapping[str, Any] | None, network: NamedNetwork, teams: QuerySet[Team]
    ) -> None:
        super().__init__(
            data, teams, name=network.name, team=network.team_id, keep_reports=network.keep_reports
        )


class PruneForm(forms.Form):
    before = forms.DateField(label="Measured before", widget=forms.DateInput({"type": "date"}))
    snapshots = forms.BooleanField(
        label="Delete the snapshots too",
        required=False,
        help_text="Events and Look up then begin at that date.",
    )


class LinkForm(forms.Form):
    days = forms.TypedChoiceField(
        label="Expires",
        coerce=int,
        empty_value=None,
        required=False,
        initial=DEFAULT_LINK_DAYS,
        choices=[
            (1, "in a day"),
            (7, "in a week"),
            (30, "in 30 days"),
            (365, "in a year"),
            ("", "never"),
        ],
    )
    hide_names = forms.BooleanField(
        label="Hide host names",
        required=False,
        help_text="Hosts and groups become numbers in pages, charts and downloads. The title and "
        "file names are hidden too.",
    )


class TeamForm(forms.ModelForm):
    class Meta:
        model = Team
        fields = ["name"]

    def clean_name(self) -> str:
        """Not a constraint in the database, where two such teams may exist already."""
        name = self.cleaned_data["name"]
        for other in Team.objects.values_list("name", flat=True):
            if caseless(other) == caseless(name):
                raise forms.ValidationError(f"A team called “{other}” already exists.")
        return name


class RoleForm(forms.Form):
    role = forms.ChoiceField(choices=Role.choices)


class TokenForm(forms.Form):
    name = forms.CharField(label="What it is for", max_length=80)

"""The form of the Placement page. It finds all mistakes at once, and shows each at its field."""

from collections.abc import Mapping
from typing import Any

from django.core.files import File

from analyses.forms import OptionsForm, refusing
from analyses.kept_files import MAX_FILE_BYTES, KeptFileField
from analyses.results import Results
from netsuit.network.errors import InputError
from netsuit.network.placement import LISTS, Question, resolve, selectors
from netsuit.network.selection import Selector

FIRST_COUNT = 3
# Those in plain view, and those that only this kind of question has under Constraints.
BASIC = {"sites": ("sites", "objective"), "replicas": ("replicas",)}
FURTHER = {"sites": ("within", "share"), "replicas": ("survive",)}
COMMON = ("clients", "clients_file", "candidates", "keep", "current", "spread", "time_limit")
# A mistake in one of these does not keep the rest of the question from being checked.
SEPARABLE = {"keep", "current", "time_limit"}


class QuestionForm(OptionsForm[Question]):
    clients_file = KeptFileField(
        label="File of clients",
        help_text="With the columns host and weight. They are added to Clients.",
        required=False,
    )

    def __init__(
        self, data: Mapping[str, Any] | None, files: Any, key: str, results: Results
    ) -> None:
        saved = results.own_input(key)
        super().__init__(Question, data, saved.model_dump() if saved else {key: FIRST_COUNT})
        self.files, self.results = files, results
        self.fields = {name: self.fields[name] for name in (*BASIC[key], *FURTHER[key], *COMMON)}
        self.fields[key].required = key == "replicas"
        self.basic = [self[name] for name in BASIC[key]]
        self.constraints = [field for field in self if field not in self.basic]
        defaults = Question.model_fields
        # What shapes the next answer is never out of sight.
        self.is_constrained = any(
            field.value() not in (None, "", False, defaults[field.name].default)
            for field in self.constraints
            if field.name in defaults
        )

    def clean(self) -> None:
        network, given = self.results.network, self.cleaned_data
        select = selectors(network)
        for name in LISTS:
            with refusing(self):
                select[name].weights(given.get(name, ()), name)
        if file := given.get("clients_file"):
            with refusing(self, "clients_file"):
                self._add_clients(file, select["clients"])
        if "sites" in self.fields:
            self._check_goal()
        super().clean()
        if self.errors and self.errors.keys() <= SEPARABLE:
            with refusing(self):
                resolve(Question(**self.given), network)

    def _add_clients(self, file: File, select: Selector) -> None:
        from netsuit.readers.host_weights import read_entries

        if file.size > MAX_FILE_BYTES:
            raise InputError(f"{file.name} is over the limit of {MAX_FILE_BYTES // 2**20} MiB.")
        entries = read_entries(file.name or "The file", file.read(), select)
        typed = self.cleaned_data.get("clients", ())
        # Clients shows an earlier file's rows, whose weights would otherwise be added again.
        named = {tuple(hosts) for entry in typed for hosts, _ in select.parts(entry, "clients")}
        for entry in entries if named else ():
            if any(tuple(hosts) in named for hosts, _ in select.parts(entry, "clients")):
                raise InputError(
                    f"“{entry.rpartition('=')[0] or entry}” is both in {file.name} and in Clients. "
                    "To use only the file, clear Clients."
                )
        if "clients" in self.cleaned_data:
            self.cleaned_data["clients"] = (*typed, *entries)

    def _check_goal(self) -> None:
        """As `Question` does, but at the field to change."""
        sites, within, share = (self[name].data for name in ("sites", "within", "share"))
        if share and not within:
            self.add_error("within", "Give the RTT that this share of clients should be within.")
        elif not (sites or within):
            self.add_error("sites", "Give a number, or a target RTT under Constraints.")
        if share and sites:
            self.add_error("sites", "Clear this to find the fewest sites, or clear the share.")
        if within and self["objective"].data == "worst":
            self.add_error("objective", "With a target RTT, leave this at “mean”.")


def in_form_words(error: InputError) -> str:
    """With the label of each field in place of its name."""
    labels = {name: field.title for name, field in Question.model_fields.items()}
    split = (problem.partition(": ") for problem in error.problems)
    return " ".join(f"{labels.get(name, name)}{colon}{rest}" for name, colon, rest in split)

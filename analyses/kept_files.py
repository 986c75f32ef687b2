"""A file field that outlasts a refusal.

No page can choose a file for its visitor. So a refused form carries the file itself, as the value
of a ticked box, and the server stores nothing.
"""

from collections.abc import Mapping
from typing import Any

from django import forms
from django.core import signing
from django.core.files import File
from django.core.files.base import ContentFile
from django.utils.html import format_html
from django.utils.safestring import SafeString

MAX_FILE_BYTES = 8 * 2**20
# Django takes 2.5 MiB of text in a form.
MAX_PACKED_BYTES = 2**20
_SALT = "kept file"


class _Lost(ContentFile):
    """Only its name was kept, so that the form is not accepted without it."""


def _pack(file: File) -> str:
    if not (isinstance(file, _Lost) or file.closed) and file.size <= MAX_FILE_BYTES:
        file.seek(0)
        packed = signing.dumps(
            [file.name, file.read().decode("latin-1")], None, _SALT, compress=True
        )
        if len(packed) <= MAX_PACKED_BYTES:
            return packed
    return signing.dumps([file.name, None], None, _SALT)


def _unpack(packed: str) -> File:
    try:
        name, content = signing.loads(packed, None, _SALT)
    except signing.BadSignature:
        name, content = "The file", None
    return _Lost(b"", name) if content is None else ContentFile(content.encode("latin-1"), name)


class _KeptFileInput(forms.FileInput):
    def value_from_datadict(self, data: Mapping[str, Any], files: Any, name: str) -> File | None:
        packed = data.get(f"{name}_kept")
        return files.get(name) or (_unpack(packed) if packed else None)

    def render(self, name: str, value: Any, attrs: Any = None, renderer: Any = None) -> SafeString:
        picker = super().render(name, value, attrs, renderer)
        if not value:
            return picker
        return format_html(
            '{}<label class="check"><input type="checkbox" name="{}_kept" value="{}" checked> '
            "Use {}, unless I choose another</label>",
            *(picker, name, _pack(value), value.name),
        )


class KeptFileField(forms.FileField):
    widget = _KeptFileInput

    def bound_data(self, data: Any, initial: Any) -> Any:
        return data

    def to_python(self, data: Any) -> File | None:
        if isinstance(data, _Lost):
            raise forms.ValidationError(f"{data.name} could not be kept. Choose it again.")
        return super().to_python(data)

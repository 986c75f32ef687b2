"""What templates need: their folders, Plotly's script, and number formats as filters."""

from importlib.util import find_spec
from pathlib import Path

from django.template import Library

from netsuit.report.document import words

_PACKAGE = Path(__file__).resolve().parents[2]
# A wheel carries them inside the package; a checkout, beside it.
_ROOT = _PACKAGE if (_PACKAGE / "templates").is_dir() else _PACKAGE.parent

TEMPLATES_DIR = _ROOT / "templates"
STATIC_DIR = _ROOT / "static"
PLOTLY_DIR = Path(str(getattr(find_spec("plotly"), "origin", ""))).with_name("package_data")


register = Library()
for name in ("count", "duration", "listing", "number", "percent", "whole"):
    register.filter(getattr(words, name))

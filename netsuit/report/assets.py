"""Where the templates, the static files and Plotly's script are."""

from importlib.util import find_spec
from pathlib import Path

_PACKAGE = Path(__file__).resolve().parents[1]
# A wheel carries them inside the package; a checkout, beside it.
_ROOT = _PACKAGE if (_PACKAGE / "templates").is_dir() else _PACKAGE.parent

TEMPLATES_DIR = _ROOT / "templates"
STATIC_DIR = _ROOT / "static"
PLOTLY_DIR = Path(str(getattr(find_spec("plotly"), "origin", ""))).with_name("package_data")

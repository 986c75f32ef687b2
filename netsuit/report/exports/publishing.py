"""One table or chart of a JSON report, in a form that a paper can take."""

import json
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from netsuit.network.errors import InputError
from netsuit.report.document import words
from netsuit.report.exports.formats import columns_csv, event_columns

TABLE_FORMATS, CHART_FORMATS = ("csv", "tex"), ("svg", "pdf", "png")
WIDTH, HEIGHT, PNG_SCALE = 640, 440, 3
# Drawing needs no network, and Chrome would otherwise call its maker's services.
CHROME_FLAGS = ("--disable-background-networking", "--host-resolver-rules=MAP * ~NOTFOUND")
LATEX_ESCAPES = str.maketrans(
    {character: f"\\{character}" for character in "&%$#_{}"}
    # A row that began with one of these would become an argument of the line break before it.
    | {character: f"{{{character}}}" for character in "[*"}
    | {
        "\\": r"\textbackslash{}",
        "^": r"\textasciicircum{}",
        "~": r"\textasciitilde{}",
        "<": r"\textless{}",
        ">": r"\textgreater{}",
        "|": r"\textbar{}",
        "±": r"$\pm$",
        "−": "$-$",
        "–": "--",
        "↔": r"$\leftrightarrow$",
        "≥": r"$\geq$",
        "÷": r"$\div$",
        "δ": r"$\delta$",
        "µ": r"$\mu$",
        "\N{NO-BREAK SPACE}": "~",
    }
)


def export(report: Path, key: str, form: str) -> bytes:
    """`form` is one of the formats above."""
    if form not in TABLE_FORMATS + CHART_FORMATS:
        endings = ", ".join(f".{each}" for each in TABLE_FORMATS + CHART_FORMATS)
        raise InputError(f"The name of the output must end in one of {endings}.")
    block = _find(report, key)
    part = "columns" if form in TABLE_FORMATS else "figure"
    if block["type"] == "remark":
        raise InputError(f"{key!r} does not apply to this network: {block['finding']}")
    if block["type"] == "events":
        block = {**block, "columns": event_columns(block["events"])}
    if part not in block:
        is_chart = block["type"] in ("plot", "heatmap")
        older = " Save the report again with this version." * is_chart
        raise InputError(f"{key!r} has nothing to write as {form.upper()}.{older}")
    if form in CHART_FORMATS:
        return _image(block["figure"], form)
    return (columns_csv if form == "csv" else latex)(block["columns"]).encode()


def _find(report: Path, key: str) -> Mapping[str, Any]:
    try:
        sections = json.loads(report.read_bytes())["sections"].values()
        blocks = {name: block for section in sections for name, block in section["blocks"].items()}
    except ValueError, LookupError, TypeError, AttributeError:
        raise InputError(f"{report.name} is no report from `netsuit analyze --json`.") from None
    if key not in blocks:
        raise InputError(f"There is no {key!r} in this report. Choose from {', '.join(blocks)}.")
    return blocks[key]


def latex(columns: Mapping[str, Sequence[Any]]) -> str:
    """A tabular for the booktabs package, with figures to three digits."""

    def row(cells: Sequence[Any]) -> str:
        return " & ".join(_text(cell).translate(LATEX_ESCAPES) for cell in cells) + r" \\"

    has_text = (any(isinstance(cell, str) for cell in cells) for cells in columns.values())
    lines = [
        rf"\begin{{tabular}}{{{''.join('l' if text else 'r' for text in has_text)}}}",
        r"\toprule",
        row(list(columns)),
        r"\midrule",
        *map(row, zip(*columns.values(), strict=True)),
        r"\bottomrule",
        r"\end{tabular}",
    ]
    return "".join(f"{line}\n" for line in lines)


def _text(cell: Any) -> str:
    return words.number(cell) if cell is None or isinstance(cell, float) else str(cell)


def _image(figure: Mapping[str, Any], form: str) -> bytes:
    try:
        import kaleido
        from choreographer.browsers import Chromium
        from kaleido.errors import ChromeNotFoundError
    except ImportError:
        raise InputError('Charts need an extra: pip install ".[charts]" in a clone.') from None

    class Offline(Chromium):
        def get_cli(self) -> Sequence[str]:
            return [*super().get_cli(), *CHROME_FLAGS]

    # Kaleido would otherwise fetch MathJax from the Internet.
    browser = {"mathjax": False, "browser_cls": Offline}
    size = {"width": WIDTH, "height": HEIGHT, "scale": PNG_SCALE if form == "png" else 1}
    try:
        return kaleido.calc_fig_sync(figure, {"format": form, **size}, kopts=browser)
    except ChromeNotFoundError:
        raise InputError("Charts are drawn by Chrome or Chromium, and neither was found.") from None

"""Short HTML, for what a notebook shows of a result."""

from collections.abc import Iterable, Sequence
from html import escape


def summary_html(heading: str, rows: Sequence[Sequence[str]], lines: Iterable[str]) -> str:
    """The first of the `rows` holds the headings of a table. All of it is plain text."""

    def row(cells: Sequence[str], tag: str) -> str:
        return f"<tr>{''.join(f'<{tag}>{escape(cell)}</{tag}>' for cell in cells)}</tr>"

    table = "".join(row(cells, "td" if at else "th") for at, cells in enumerate(rows))
    paragraphs = "".join(f"<p>{escape(line)}</p>" for line in lines)
    # The class keeps Jupyter from reading what lies between dollar signs as TeX.
    return (
        f'<div class="tex2jax_ignore mathjax_ignore"><p><b>{escape(heading)}</b></p>'
        f"<table>{table}</table>{paragraphs}</div>"
    )

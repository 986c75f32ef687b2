"""A page of prose with tables drawn in it, such as a Markdown file."""

from netsuit.network.read_options import ReadOptions
from netsuit.readers.layouts.tabular import read_table
from netsuit.readers.measurements import Measurements
from netsuit.readers.sheets import choose_sheet
from netsuit.readers.tables.markdown import drawings
from netsuit.readers.tables.table import Table


def read_page(text: str, options: ReadOptions, host: str) -> Measurements | None:
    """None if no table is drawn in `text`."""
    tables = drawings(text)
    choices = [title for title, table in tables.items() if Table(table.cells, "|").has_numbers]
    if not choices:
        return None
    title = choose_sheet(choices, options, "table")
    found = read_table(Table.parted_by("|", tables[title].text()), options, host)
    return found.from_sheet(choices, title) if len(choices) > 1 else found

"""Data frames and Parquet files, as the text that they would be exported to."""

from typing import Any

import polars as pl

from netsuit.readers.documents import Document, check_unpacked_size, parsing
from netsuit.readers.roles import names_rtt
from netsuit.readers.tables.text_table import TextTable

# What pandas calls an index that has no name.
_PANDAS_INDEX = "__index_level_0__"


def parquet_table(document: Document) -> TextTable:
    with parsing("Parquet file"):
        return frame_table(pl.scan_parquet(document.read()))


def frame_table(frame: Any) -> TextTable:
    """Of pandas or of Polars."""
    if isinstance(frame, pl.DataFrame | pl.LazyFrame):
        return TextTable.from_frame(_collected(_flat(frame.lazy())))
    text = frame.to_csv(sep="\t", index=row_names(frame) is not None, lineterminator="\n")
    return TextTable.parted_by("\t", text)


def row_names(frame: Any) -> list[str] | None:
    """The index of a pandas frame, unless that only counts the rows."""
    names = [str(row) for row in getattr(frame, "index", ())]
    return None if names == [str(row) for row in range(len(names))] else names


def _flat(frame: pl.LazyFrame) -> pl.LazyFrame:
    """Plain columns, with a row for each sample where the RTT is a list."""
    nested = [name for name, kind in frame.collect_schema().items() if kind == pl.Struct]
    frame = frame.unnest(nested, separator=".")
    schema = frame.collect_schema()
    if samples := [name for name, kind in schema.items() if kind == pl.List and names_rtt(name)]:
        frame = frame.explode(samples[0])
    columns = []
    for name, kind in frame.collect_schema().items():
        column = pl.selectors.by_name([name]).as_expr()
        if kind == pl.Duration:
            columns.append(column.dt.total_nanoseconds().cast(pl.String) + "ns")
        elif name == _PANDAS_INDEX:
            columns.insert(0, column.alias(""))
        elif kind == pl.Enum:
            columns.append(column.cast(pl.Categorical))
        elif not kind.is_nested() and kind != pl.Binary:
            columns.append(column)
    return frame.select(columns)


def _collected(frame: pl.LazyFrame) -> pl.DataFrame:
    """A small file can unpack to any size, so its size is checked before each step."""
    # A cell takes a character and a separator at the least.
    check_unpacked_size(2 * frame.select(pl.len()).collect().item() * len(frame.collect_schema()))
    table = frame.collect()
    # A long name is stored once, however many rows have it.
    names = pl.col(pl.String).str.len_bytes(), pl.col(pl.Categorical).cat.len_bytes()
    lengths = table.select(column.cast(pl.Int64).sum() for column in names)
    check_unpacked_size(int(lengths.to_numpy().sum()))
    return table

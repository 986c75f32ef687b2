"""Columns of a pair list that say how a ping ended, and what they hold if it failed."""

import polars as pl

from netsuit.readers.names import words

_FAILURE = "fail|time.?out|timed.out|error|unreachable|lost|down|refused|exceeded|no route"
_NO = r"^(false|f|no|n|0([.,]0*)?)$"
_YES = r"^(true|t|yes|y)$"
_PERCENT = r"^100([.,]0*)? ?%?$"
_FAILED_IF = {
    **dict.fromkeys(["ok", "success", "successful", "reachable", "alive"], _NO),
    **dict.fromkeys(["received", "rcvd", "recv", "replies"], _NO),
    **dict.fromkeys(["status", "result", "outcome", "state"], f"{_FAILURE}|^(false|ko|nok)$"),
    **dict.fromkeys(["failed", "lost", "timeout", "timedout"], _YES),
    **dict.fromkeys(["loss", "packetloss", "losspct", "losspercent", "losspercentage"], _PERCENT),
    **dict.fromkeys(["error", "err", "errormessage"], f"{_FAILURE}|{_YES}"),
    **dict.fromkeys(["lossrate", "lossratio"], _PERCENT),
    "statuscode": r"^(408|5\d\d)$",
}
# A 1 in these means failure, unless other values show it to be seconds or a percentage.
_FLAGS = {"timeout", "timedout", "lossrate", "lossratio"}
_QUALIFIERS = {"is", "ping", "pings", "packet", "packets", "pkts", "http"}


def failures(name: str, cells: pl.Series) -> pl.Series | None:
    """Which rows the column `name` marks as failed. None if it says nothing about that."""
    key = "".join(word for word in words(name) if word not in _QUALIFIERS)
    if key not in _FAILED_IF:
        return None
    cells = cells.str.strip_chars()
    failed = cells.str.contains(f"(?i){_FAILED_IF[key]}")
    if key in _FLAGS:
        numbers = cells.cast(pl.Float64, strict=False)
        if (numbers == 0).any() and (numbers <= 1).all():
            return failed | (numbers == 1)
    return failed

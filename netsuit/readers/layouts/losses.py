"""Pings sent and received, from whichever columns of a pair list tell of them."""

from functools import reduce

import numpy as np
import polars as pl

from netsuit.network.arrays import Bools, Floats
from netsuit.network.inspection import Note, note
from netsuit.network.samples import Samples
from netsuit.readers.layouts.pair_columns import PairColumns
from netsuit.readers.names import words
from netsuit.readers.roles import role_of
from netsuit.readers.tables.cells import YES, NumberParser

_FAILURE = r"fail|time.?out|timed.out|error|unreachable|\blost|^loss$|refused|exceeded"
_FAILURE += r"|(^|(\b|_)(is|host|node|target|peer|link|net|network)[ _-]?)down\b"
# In a column of errors, these say that there was none. Any other words are a message.
_NO_ERROR = (
    r"^\W*(ok|okay|succe\w+|good|pass(ed)?|none|null|nil|undefined|nan|n.?a|no?|false|f)\W*$"
)
_NEGATED = rf"(\b|_)(no|not|non|without|0)[ _-]?({_FAILURE})"
_ROLES = "sent", "received", "lost", "loss", "timeout", "outcome"
# More than this are bytes or times.
_MAX_PINGS = 1e7


def say_failure(cells: pl.Series, column: str = "") -> Bools:
    """Which cells of the `column`, or else of the RTTs, mark a failed ping."""
    said = set(words(column))
    is_error = not said.isdisjoint({"error", "err"})
    is_yes_bad = is_error or role_of(column) in ("lost", "timeout")
    marks = ["no route", "^(ko|nok)$", _FAILURE]
    marks.append(f"^({'|'.join(YES)})$" if is_yes_bad else "^false$")
    # HTTP's codes for a timeout, and for the errors of a server.
    marks += [r"^(408|5\d\d)$"] if "code" in said else []
    distinct = cells.drop_nulls().unique()
    plain = distinct.str.strip_chars().str.to_lowercase()
    is_failure = plain.str.replace_all(_NEGATED, "").str.contains("|".join(marks))
    if is_error:
        is_message = plain.str.contains(r"^\W*\pL") & ~plain.str.contains(f"{_NO_ERROR}|{_NEGATED}")
        is_failure = is_failure | is_message
    failures = distinct.filter(is_failure)
    return cells.is_in(failures.implode()).fill_null(False).to_numpy()


def count_pings(
    samples: Samples, failed: Bools, columns: PairColumns, cells: pl.DataFrame, decimal: str
) -> list[Note]:
    """Complete `sent` and `received`. Some rows may already be known to have `failed`."""
    if not failed.any() and not columns.having(*_ROLES):
        return []
    unknown, numbers = np.full(len(samples), np.nan), NumberParser(decimal)
    lost, loss, timeouts = (
        numbers.parse_loosely(cells[names[0]]) if (names := columns.having(role)) else unknown
        for role in ("lost", "loss", "timeout")
    )
    # Cells such as `20%` are shares, whatever their column is called.
    shares = {}
    for role in "lost", "received":
        if (names := columns.having(role)) and _has_percent(cells[names[0]]):
            shares[role] = numbers.parse_loosely(cells[names[0]]) / 100
    for name in columns.having("outcome", "lost", "timeout"):
        failed = failed | say_failure(cells[name], name)
    # Otherwise it is a setting, in seconds.
    if (timeouts == 0).any() and not (timeouts > 1).any():
        failed = failed | (timeouts == 1)
    sent, received, lost = (
        unknown
        if n is None or role in shares
        else np.where((n >= 0) & (n < _MAX_PINGS) & (n == n.round()), n, np.nan)
        for role, n in (("sent", samples.sent), ("received", samples.received), ("lost", lost))
    )

    notes = []
    for name in columns.having("loss")[:1]:
        has_sign = "%" in name or _has_percent(cells[name])
        whole = _whole_loss(loss, f"{name} pct" if has_sign else name, sent, samples.rtt)
        loss = loss / whole
        if np.isnan(whole) and np.isnan(received).all():
            text = (
                "A column of losses was ignored, as it is unclear whether it holds fractions, "
                "percentages or counts. Call it loss_ratio, loss_pct or lost."
            )
            notes.append(note(text, [name], suspicious=True))
    loss = _first_known(loss, shares.get("lost", unknown), 1 - shares.get("received", unknown))
    share = np.where((loss >= 0) & (loss <= 1), 1 - loss, np.nan)
    sent = _first_known(sent, received + lost)
    received = _first_known(received, sent - lost, sent * share)
    # With no count of the pings sent, a row is one ping, unless something speaks of more.
    speaks_of_more = (
        samples.sent is not None or notes or (received > 1).any() or (lost[~failed] > 0).any()
    )
    one_ping = np.where((samples.rtt > 0) & (not speaks_of_more), 1, np.nan)
    failed = failed | (received == 0) | (share == 0)
    received = np.where(np.isnan(sent), _first_known(share, one_ping), received)
    sent = _first_known(sent, np.ones(len(sent)))
    received = np.where(failed, 0, np.clip(received, 0, sent))
    samples.rtt[failed] = np.nan
    # One count without the other would pass for no loss.
    sent[np.isnan(received)] = np.nan
    samples.sent, samples.received = (None, None) if np.isnan(sent).all() else (sent, received)
    return notes


def _has_percent(cells: pl.Series) -> bool:
    return cells.str.contains("%", literal=True).any()


def _first_known(*columns: Floats) -> Floats:
    return reduce(lambda known, other: np.where(np.isnan(known), other, known), columns)


def _whole_loss(loss: Floats, name: str, sent: Floats, rtt: Floats) -> float:
    """What the column holds where all pings are lost. NaN if that is unclear."""
    said, most = set(words(name)), float(np.nanmax(loss, initial=0))
    may_count = most <= np.nanmax(sent, initial=1).clip(max=99) and np.array_equal(
        loss, loss.round(), True
    )
    if said & {"pct", "percent", "percentage"} or not most or (most > 1 and not may_count):
        return 100
    # Pings that lost 1% would have an RTT.
    lost_all = most == 1 and not (rtt[loss == 1] > 0).any()
    return 1 if most <= 1 and (lost_all or said & {"ratio", "fraction", "rate"}) else np.nan

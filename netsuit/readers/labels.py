"""Labels that tell kinds of measurement apart, such as ICMP and HTTP, which must not be pooled."""

import re
from collections.abc import Sequence

import numpy as np
import polars as pl

from netsuit.network.errors import AmbiguousInputError, InputError
from netsuit.network.inspection import Note, counted
from netsuit.network.limits import MAX_HOSTS
from netsuit.network.names import fold, listed
from netsuit.readers.measurements import Measurements
from netsuit.readers.roles import role_of

POOLED = "*"
# A label with more values names runs or machines, and not kinds of measurement.
_MAX_KINDS = 20
# Kinds whose RTTs for the same pairs are typically nearer than this ratio measure the same.
_ALIKE = 1.05
_SAMPLED_ROWS = 200_000
# A value may hold commas.
_BETWEEN_TERMS = re.compile(r",(?=[^,=]+=)")


def select_rows(parts: list[Measurements], selection: str | None) -> list[Note]:
    """Keep the rows that fit the option `select`. A file that lacks a label has it blank."""
    before = sum(part.samples.rtt.size for part in parts)
    for wanted, value in _terms(selection).items():
        label = next((name for name in _names(parts) if fold(name) == fold(wanted)), None)
        if not _names(parts):
            raise InputError("The input has no labels by which to select rows. Read all of it.")
        if label is None:
            known = f"The labels are {listed(_names(parts))}."
            raise _ask(f"The input has no label {listed([wanted])}. {known}", [])
        values = _values(parts, label)
        choices = _choices(selection, label, values)
        if value not in (*values, POOLED):
            raise _ask(f"No row has {listed([value])} as its {listed([label])}.", choices)
        for part in parts if value != POOLED else ():
            if label in part.labels:
                part.keep((_cells(part, label) == value).to_numpy())
        parts[:] = [
            p for p in parts if len(p.samples) and (label in p.labels or value in ("", POOLED))
        ]
        parts[0].offer("select", dict.fromkeys([selection or "", *choices]), selection or "")
    left_out = before - sum(part.samples.rtt.size for part in parts)
    return counted("Rows with other labels, left out on request", left_out)


def check_one_kind(parts: Sequence[Measurements], selection: str | None) -> None:
    """Ask if the same pairs are slower under one value of a label than under another.

    `parts` must share one numbering of hosts, and be in ms.
    """
    settled = {*map(fold, _terms(selection))}
    for label in (name for name in _names(parts) if fold(name) not in settled):
        if role_of(label) == "run" or not 1 < len(values := _values(parts, label)) <= _MAX_KINDS:
            continue
        levels = _levels([part for part in parts if part.samples.rtt.ndim == 1], label)
        if len(levels) > 1 and (ratio := np.exp(np.ptp(levels["level"].to_numpy()))) > _ALIKE:
            (fast, *_, slow) = levels.sort("level")["value"]
            raise _ask(
                f"The rows differ in {listed([label])}: for the same pairs, {listed([slow])} takes "
                f"{ratio:,.3g} times as long as {listed([fast])}. Choose which to read, or "
                f"{POOLED} for all as samples of one thing.",
                _choices(selection, label, values),
            )


def _levels(parts: Sequence[Measurements], label: str) -> pl.DataFrame:
    """For each value, its typical log RTT less that of all values, over the pairs with several."""
    stride = sum(len(part.samples) for part in parts) // _SAMPLED_ROWS + 1
    frames = []
    for part in parts:
        samples = part.samples
        direction = samples.source * np.int64(MAX_HOSTS) + samples.target
        rows = {"direction": direction, "value": _cells(part, label), "rtt": samples.rtt}
        frames.append(pl.DataFrame(rows).filter((direction % stride == 0) & (samples.rtt > 0)))
    level = pl.col("level")
    return (
        pl.concat(frames)
        .group_by("direction", "value")
        .agg(level=pl.col("rtt").median().log())
        .filter(pl.len().over("direction") > 1)
        .with_columns(level - level.mean().over("direction"))
        .group_by("value")
        .agg(level.median())
    )


def _terms(selection: str | None) -> dict[str, str]:
    terms = [term.partition("=") for term in _BETWEEN_TERMS.split(selection)] if selection else []
    if not all(equals for _, equals, _ in terms):
        raise _ask("Write the rows to read as label=value, such as protocol=icmp.", [])
    return {label.strip(): value.strip() for label, _, value in terms}


def _names(parts: Sequence[Measurements]) -> list[str]:
    return list(dict.fromkeys(name for part in parts for name in part.labels))


def _cells(part: Measurements, label: str) -> pl.Series:
    if label not in part.labels:
        return pl.repeat("", len(part.samples), eager=True)
    return part.labels[label].cast(pl.String).fill_null("").str.strip_chars()


def _values(parts: Sequence[Measurements], label: str) -> list[str]:
    distinct = (part.labels[label].unique() if label in part.labels else [""] for part in parts)
    return sorted({(value or "").strip() for values in distinct for value in values})


def _choices(selection: str | None, label: str, values: Sequence[str]) -> list[str]:
    """Whole values of the option, which keep what it says of the other labels."""
    others = [
        f"{name}={value}" for name, value in _terms(selection).items() if fold(name) != fold(label)
    ]
    return [",".join([*others, f"{label}={value}"]) for value in (*values[:_MAX_KINDS], POOLED)]


def _ask(problem: str, choices: Sequence[str]) -> AmbiguousInputError:
    return AmbiguousInputError(problem, "select", choices)

"""What a file says that its numbers are: RTTs, one-way delays, or something else altogether."""

import calendar
import re
from collections.abc import Sequence
from pathlib import PurePosixPath

from netsuit.network.errors import AmbiguousInputError, InputError, NoRttsError
from netsuit.network.inspection import note
from netsuit.network.names import listed
from netsuit.network.read_options import ReadOptions
from netsuit.readers.layouts.host_columns import GROUPS, NAMES
from netsuit.readers.measurements import Measurements
from netsuit.readers.names import words
from netsuit.readers.units import EXPONENTS, UNITS, unit_in_caption, unit_in_title

OTHER_UNITS = (
    r"km|kilomet(?:er|re)s?|miles?|[kmgt]?bps|[kmgt]i?(?:b|bits?|bytes?)(?:/s(?:ec)?|ps)"
    r"|[kmgt]bits?|bytes|percent|pct|usd|eur|dbm|celsius|fahrenheit|cycles|ticks"
)
# After a number, as in "95%" or "64 bytes", a unit says nothing about the values.
_OTHER_UNIT = re.compile(rf"(?<!\d)(?<!\d )(?:\b(?:{OTHER_UNITS})\b|[%°]|\([$€])", re.I)
_DECLARED_UNIT = re.compile(rf"(?:[(\[]|\bin |\bunits?\W+)\s*(?:(?:{OTHER_UNITS})\b|[%°$€])", re.I)
_OTHER_MEASURES = {"bandwidth", "throughput", "goodput", "bitrate", "capacity", "traffic", "price"}
_OTHER_MEASURES |= {"loss", "losses", "jitter", "hops", "hopcount", "ttl", "correlation"}
_OTHER_MEASURES |= {"std", "stdev", "stddev", "mdev", "deviation", "variance"}
_OTHER_MEASURES |= {"count", "ratio", "diff", "difference", "offset", "score", "similarity"}
_OTHER_MEASURES |= {"temperature", "humidity", "pressure", "voltage", "energy", "rssi", "snr"}
_OTHER_MEASURES |= {"utilisation", "utilization", "uptime", "probability", "altitude", "elevation"}
# Papers call an RTT a distance, and optimisers a cost.
_VAGUE_MEASURES = {"distance", "distances", "dist", "cost", "costs", "speed"}
DELAYS = {"rtt", "rtts", "latency", "latencies", "delay", "delays", "trip", "roundtrip"}
DELAYS |= {"latenz", "laufzeit", "latence", "latencia", "latência", "latenza", "latentie"}
_TIMINGS = {"ping", "time", "duration", "elapsed", "avg", "average", "mean", "median", "min", "max"}
_TIMINGS |= {"ms", "seconds", "milliseconds", "microseconds", "nanoseconds", *DELAYS}
# A heading with one of these words may well stand above RTTs: it names the values vaguely, or the
# hosts, or the occasion.
_HARMLESS = {"ping", "time", "duration", "elapsed", "value", "val", "weight", "result", "sample"}
_HARMLESS |= {"measurement", "measured", "measure", "data", "matrix", "column", "col", "unnamed"}
_HARMLESS |= {"sheet", "tabelle", "feuil", "hoja", "table", "arr", "row", "index"}
_HARMLESS |= {"source", "src", "from", "origin", "target", "destination", "dst", "dest", "client"}
_HARMLESS |= {"probe", "peer", "cities", "address", "stadt"}
_HARMLESS |= {"network", "mesh", "link", "edge", "pair", "record", "report", "export", "run"}
_HARMLESS |= {"exported", "generated", "created", "test", "snapshot", "sep", "percentile", "von"}
_HARMLESS |= {"lat", "response", "csv"}
_HARMLESS |= {"sender", "receiver", "endpoint", "agent", "anchor", *NAMES, *GROUPS}
_HARMLESS |= {"blad", "foglio", "planilha", "folha", "arkusz", "ark", "taul", "sayfa", "лист"}
# These say nothing either way, as in "average rainfall".
_NEUTRAL = {"avg", "average", "mean", "median", "min", "max", "the", "and", "for", "per", "all"}
_NEUTRAL |= {"payload", "body", "items", "entries", "output", "stats"}
_NEUTRAL |= {name.lower() for name in (*calendar.month_name, *calendar.month_abbr)}
_HEADING_WORDS = 3
_SCALED_UNIT = re.compile(r"(?<![\d.])(0[.,]0*1|10+)[ _]?[muµμn]s(ec)?(?![a-z])", re.I)
_CONJUNCTIONS = {"and", "vs", "with", "without", "no", "by", "under"}
_HALVED = re.compile(
    r"(half|1/2|½|0[.,]5)[ _*×x·-]*(rtts?|round.?trips?)"
    r"|(rtts?|round.?trips?( time)?|latency|ping)[ _]*(\(\w+\) ?)?"
    r"((/|÷|div|over)[ _]*2|[*×x] ?0[.,]5|half)(?![a-z\d])",
    re.I,
)
_ONE_WAY = re.compile(
    r"\b(one ?way|1 way|owds?|unidirectional|(forward|reverse) (delay|latency))\b"
)
_NOT_AS_IT_STANDS = re.compile(r"\b(not|twice|doubled?|sum|2 x|2 (one|owd))\b")
_ROUND_TRIP = re.compile(r"\b(rtts?|round ?trips?|two ?way)\b")


def names_other_quantity(title: str) -> bool:
    """Whether the name of a column, a sheet or a key says km, Mbps, loss or the like."""
    said = set(words(title))
    if said & DELAYS and (said & _CONJUNCTIONS or "&" in title):
        return False
    spellings = title.replace("_", " "), " ".join(words(title))
    return bool(said & _OTHER_MEASURES) or any(map(_OTHER_UNIT.search, spellings))


def names_one_way(label: str) -> bool:
    return bool(_ONE_WAY.search(" ".join(words(label))) or _HALVED.search(label))


def settle_quantity(found: Measurements, options: ReadOptions) -> None:
    """Refuse what is no delay, find a unit that is stated apart, and mark one-way delays."""
    if not options.unit and (scaled := list(filter(_SCALED_UNIT.search, found.titles[:1]))):
        problem = f"{listed(scaled)} may count multiples of a unit. If so, convert the values."
        raise AmbiguousInputError(f"{problem} If not, say their unit.", "unit", list(EXPONENTS))
    found.unit = found.unit or stated_unit(found.titles, found.captions)
    if not _states_delay(found) and not (found.unit or options.unit):
        _check_doubts(found, options)
    found.one_way = options.delays == "one-way" if options.delays else _says_one_way(found)
    if found.one_way:
        text = (
            "The values are one-way delays. Each RTT is the sum of the two directions, or twice "
            "the one that was measured."
        )
        found.notes.append(note(text))


def stated_unit(titles: Sequence[str], captions: Sequence[str]) -> str | None:
    stated = [unit_in_title(title) for title in titles if _TIMINGS.intersection(words(title))]
    return next(filter(None, [*stated, *map(unit_in_caption, reversed(captions))]), None)


def check_headings(headings: Sequence[str], labels: Sequence[str]) -> None:
    """For columns that may be hosts or quantities: ask, unless one of `labels` names a delay."""
    if not any(map(_names_delay, labels)):
        raise _maybe_no_time(headings[:3])


def _names_delay(label: str) -> bool:
    said = set(words(label))
    return bool(said & DELAYS or names_one_way(label) or (said - {"us", "s"}) & UNITS.keys())


def _states_delay(found: Measurements) -> bool:
    """Whether a label does, going outwards from the values. One of another quantity is refused."""
    for title in found.titles:
        if names_other_quantity(title):
            raise _no_rtts(title)
        if _names_delay(title):
            return True
    # Captions are prose, so only their subject and a declared unit count.
    for caption in reversed(found.captions):
        if _names_delay(caption) and "\t" in caption.strip():
            return True  # A row of units, of which the others are those of other columns.
        subject = "" if re.search(r"\d", caption) else " ".join(caption.lstrip("# ").split()[:2])
        is_other = names_other_quantity(subject) and names_other_quantity(caption)
        if is_other or (_DECLARED_UNIT.search(caption) and not found.unit):
            raise _no_rtts(caption)
        if _names_delay(caption):
            return True
    return False


def _check_doubts(found: Measurements, options: ReadOptions) -> None:
    """Nothing speaks of a delay, so any heading that is not known may name another quantity."""
    labels, file = [*found.titles, *found.captions[-1:]], PurePosixPath(found.file).name
    doubts = [label for label in labels if _VAGUE_MEASURES.intersection(words(label)[:2])]
    doubts += filter(names_other_quantity, [file])
    headings = [*filter(_is_heading, found.captions)]
    # What the user chose by name needs no second question.
    chosen = {
        found.chosen.get(option) for option in ("rtt_column", "sheet") if getattr(options, option)
    }
    doubts += filter(_is_unknown, (title for title in found.titles if title not in chosen))
    if headings and all(map(_is_unknown, headings)):
        doubts += headings
    if doubts:
        raise _maybe_no_time(doubts[:1])


def _is_heading(caption: str) -> bool:
    """A row of cells is none, and nor is a comment with figures or with many words."""
    if caption.startswith("#"):
        return len(words(caption)) <= _HEADING_WORDS and not any(map(str.isdecimal, caption))
    return "\t" not in caption.strip()


def _is_unknown(heading: str) -> bool:
    said = {word for word in words(heading) if len(word) > 2 and not word.isdecimal()} - _NEUTRAL
    singular = {word.removesuffix("s") for word in said}
    return bool(said) and _HARMLESS.isdisjoint(said | singular)


def _maybe_no_time(labels: Sequence[str]) -> AmbiguousInputError:
    return AmbiguousInputError(
        f"The input says {listed(labels)}, which may be no time at all. If its values are RTTs, "
        "say which unit they use.",
        "unit",
        list(EXPONENTS),
    )


def _says_one_way(found: Measurements) -> bool:
    """The label nearest to the values decides. A file's name is too little to go by alone."""
    # As a heading, `RTT/2` says what the values are. In prose it may say what to do with them.
    headings = {title: _HALVED.sub(" one way ", title) for title in found.titles}
    for label in *found.titles, *reversed(found.captions):
        said = " ".join(words(headings.get(label, label)))
        round_trip = _ROUND_TRIP.search(said)
        if names_one_way(label) and (round_trip or _NOT_AS_IT_STANDS.search(said)):
            raise _one_way_or_not(label)
        if names_one_way(label) or round_trip:
            return not round_trip
    if any(map(names_one_way, found.file.split("/"))):
        raise _one_way_or_not(found.file)
    return False


def _no_rtts(label: str) -> InputError:
    return InputError(
        f"The input says {listed([label])}, so its values are not RTTs. Give round-trip times, "
        "or correct that label if it is wrong."
    )


def _one_way_or_not(label: str) -> AmbiguousInputError:
    return AmbiguousInputError(
        f"The input says {listed([label])}. Say whether its values are one-way delays or RTTs.",
        "delays",
        ("one-way", "round-trip"),
    )


def choose_sheet(choices: Sequence[str], options: ReadOptions, what: str) -> str:
    if not choices:
        raise NoRttsError(f"No {what} holds a table of RTTs.")
    if options.sheet is None:
        likely = [name for name in choices if not names_other_quantity(name)] or choices
        if len(likely) == 1:
            return likely[0]
        problem = f"Several {what}s hold numbers."
    else:
        loosely = [
            name for name in choices if name.strip().lower() == options.sheet.strip().lower()
        ]
        if loosely:
            return options.sheet if options.sheet in choices else loosely[0]
        problem = f"There is no {what} {listed([options.sheet])} with RTTs."
    raise AmbiguousInputError(f"{problem} Choose one of {listed(choices)}.", "sheet", choices)

"""What a file says that its numbers are: RTTs, one-way delays, or something else altogether."""

import re

from netsuit.network.errors import AmbiguousInputError, InputError
from netsuit.network.read_options import ReadOptions
from netsuit.readers.measurements import Measurements
from netsuit.readers.names import listed, words
from netsuit.readers.notes import note
from netsuit.readers.units import EXPONENTS, UNITS, unit_in_name

OTHER_UNITS = (
    r"km|kilomet(?:er|re)s?|miles?|[kmgt]?bps|[kmgt]i?(?:b|bits?|bytes?)(?:/s(?:ec)?|ps)"
    r"|[kmgt]bits?|bytes|percent|pct|usd|eur"
)
# After a number, as in "95%" or "64 bytes", a unit says nothing about the values.
_OTHER_UNIT = re.compile(rf"(?<!\d)(?<!\d )(?:\b(?:{OTHER_UNITS})\b|%|\([$€])", re.I)
_DECLARED_UNIT = re.compile(rf"(?:[(\[]|\bin |\bunits?\W+)\s*(?:(?:{OTHER_UNITS})\b|[%$€])", re.I)
_OTHER_MEASURES = {"bandwidth", "throughput", "goodput", "bitrate", "capacity", "traffic", "price"}
_OTHER_MEASURES |= {"loss", "losses", "jitter", "hops", "hopcount", "ttl", "correlation"}
_OTHER_MEASURES |= {"std", "stdev", "stddev", "mdev", "deviation", "variance"}
# Papers call an RTT a distance, and optimisers a cost.
_VAGUE_MEASURES = {"distance", "distances", "dist", "cost", "costs", "speed"}
_DELAYS = {"rtt", "rtts", "latency", "latencies", "delay", "delays", "trip", "roundtrip"}
_CONJUNCTIONS = {"and", "vs", "with", "without", "no", "by", "under"}
_ONE_WAY = re.compile(r"\b(one ?way|1 way|owds?|unidirectional|half (rtts?|round ?trips?))\b")
_ROUND_TRIP = re.compile(r"\b(rtts?|round ?trips?|two ?way)\b")


def names_other_quantity(title: str) -> bool:
    """Whether the name of a column, a sheet or a key says km, Mbps, loss or the like."""
    said = set(words(title))
    if said & _DELAYS and (said & _CONJUNCTIONS or "&" in title):
        return False
    spellings = title.replace("_", " "), " ".join(words(title))
    return bool(said & _OTHER_MEASURES) or any(map(_OTHER_UNIT.search, spellings))


def names_one_way(label: str) -> bool:
    return bool(_ONE_WAY.search(" ".join(words(label))))


def settle_quantity(found: Measurements, options: ReadOptions) -> None:
    """Refuse what is no delay, and mark one-way delays."""
    for title in found.titles:
        if names_other_quantity(title):
            raise _no_rtts(title)
        if _names_delay(title):
            break
    else:
        _check_captions(found, options)
    found.one_way = options.delays == "one-way" if options.delays else _says_one_way(found)
    if found.one_way:
        text = (
            "The values are one-way delays. Each RTT is the sum of the two directions, or twice "
            "the one that was measured."
        )
        found.notes.append(note(text))


def _names_delay(label: str) -> bool:
    said = set(words(label))
    return bool(said & _DELAYS or (said - {"us", "s"}) & UNITS.keys())


def _check_captions(found: Measurements, options: ReadOptions) -> None:
    """Captions are prose, so only their subject and a declared unit count."""
    for caption in reversed(found.captions):
        if _names_delay(caption) and "\t" in caption.strip():
            return  # A row of units, of which the others are those of other columns.
        subject = "" if re.search(r"\d", caption) else " ".join(caption.split()[:2])
        is_other = names_other_quantity(subject) and names_other_quantity(caption)
        if is_other or (_DECLARED_UNIT.search(caption) and not found.unit):
            raise _no_rtts(caption)
        if _names_delay(caption):
            return
    for label in [] if found.unit or options.unit else [*found.titles, *found.captions[-1:]]:
        if _VAGUE_MEASURES.intersection(words(label)[:2]) and not unit_in_name(label):
            raise AmbiguousInputError(
                f"The input says {listed([label])}, which may be no time at all. If its values "
                "are RTTs, say which unit they use.",
                "unit",
                list(EXPONENTS),
            )


def _says_one_way(found: Measurements) -> bool:
    """The label nearest to the values decides. A file's name is too little to go by alone."""
    for label in *found.titles, *reversed(found.captions):
        round_trip = _ROUND_TRIP.search(" ".join(words(label)))
        if names_one_way(label) and round_trip:
            raise _one_way_or_not(label)
        if names_one_way(label) or round_trip:
            return not round_trip
    if names_one_way(found.file):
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

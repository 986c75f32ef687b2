"""What the name of a column says that it holds: a source, a target, or some statistic of RTTs."""

import re
from collections.abc import Sequence

from netsuit.readers.names import words
from netsuit.readers.quantities import DELAYS, names_one_way, names_other_quantity
from netsuit.readers.units import UNITS

_SOURCE = {"source", "src", "from", "origin", "orig", "sender", "sending", "client", "local"}
_SOURCE |= {"probe", "prb"}
_TARGET = {"target", "tgt", "destination", "dest", "dst", "to", "receiver", "receiving", "server"}
_TARGET |= {"peer", "remote", "neighbor", "neighbour"}
_FIRST_AND_SECOND = [("0", "1"), ("1", "2"), ("a", "b"), ("i", "j"), ("u", "v"), ("x", "y")]
_FIRST_AND_SECOND += [("row", "col"), ("row", "column"), ("start", "end")]
# What may follow "source" in the name of a column of hosts, the most specific first.
_IDENTITIES = [
    {""},
    {"name", "host", "hostname", "node", "pod", "nodename"},
    {"id", "hostid", "nodeid", "index", "idx"},
    {"ip", "addr", "address"},
    {"site", "city", "location", "dc", "datacenter", "zone", "az"},
    {"region", "regionname"},
]
_RTT = {"ping", *DELAYS}
_STATISTICS = [
    {"median", "med", "50"},
    {"avg", "average", "mean"},
    set(),
    {"min", "minimum", "best"},
]
# Alone, "lat" is a latitude and "time" a timestamp. With a unit or a statistic, both are RTTs.
_FILLERS = {"p", "time", "value", "in", "lat", "duration", "elapsed", "response", *UNITS}
_NOT_AN_RTT = {"cnt", "n", "num", "samples", "sent", "received", "rcvd", "seq", "id"}
_NOT_AN_RTT |= {"sd", "dev", "var", "timestamp", "ts", "date", "size", "port", "status"}
_NOT_AN_RTT |= {"distance", "latitude", "longitude", "timeout", "interval"}
_NOT_AN_RTT |= {"no", "nr", "number", "attempt", "success", "sum", "rank", "change", "delta"}
_NOT_AN_RTT |= {"predicted", "estimated", "expected"}
_OTHER_STATISTIC = re.compile(r"\b(max|maximum|worst|25|75|9[0589]|999|p (?!50\b)\d+)\b")
_MEDIAN = re.compile(r"(?<!\S)0\.50?$")
_FIGURES = _RTT.union(_FILLERS, _NOT_AN_RTT - {"id", "no", "nr", "number", "rank"}, *_STATISTICS)
_TIMES = {"time", "timestamp", "ts", "t", "date", "datetime", "day", "when", "epoch", "snapshot"}
_TIMES |= {"slice", "night", "week", "hour", "at", "stamp"}
_OF_TIMES = {"measured", "measurement", "created", "recorded", "collected", "start", "started"}
_OF_TIMES |= {"utc", "gmt", "unix", "iso", "local", "of", "id", "no", "number", "probe", "sample"}
_RUN_TOGETHER = re.compile(
    rf"\b({'|'.join(_SOURCE | _TARGET)})({'|'.join(set().union(*_IDENTITIES[1:]))})\b"
)


def names_rtt(name: str) -> bool:
    return _rtt_rank(name) is not None


def names_figure(name: str) -> bool:
    """Whether the column holds some measure, and so no hosts."""
    is_statistic = _FIGURES.intersection(_words(name)) or _is_other_statistic(name)
    return bool(is_statistic) or names_other_quantity(name)


def names_time(name: str) -> bool:
    """`time_ms` is a duration, but `timestamp_ms` is a time."""
    found = set(_words(name))
    units = UNITS.keys() if found & {"timestamp", "ts", "epoch", "unix"} else set()
    return bool(found & _TIMES) and found <= _TIMES | _OF_TIMES | units


def rules_out_rtt(name: str) -> bool:
    return bool(_NOT_AN_RTT.intersection(_words(name))) or names_other_quantity(name)


def names_unit(name: str) -> bool:
    """Whether the column or key gives the unit of the RTTs, as `unit` and `rtt_unit` do."""
    return set(_words(name)) - _RTT - {"time", "value"} in ({"unit"}, {"units"}, {"uom"})


def rtt_candidates(names: Sequence[str]) -> list[int]:
    """The best statistic. If it is qualified, as `dns_latency` is, a plain RTT is its rival."""
    ranks = {c: rank for c, name in enumerate(names) if (rank := _rtt_rank(name)) is not None}
    lowest = min(ranks.values(), default=0)
    best = [column for column, rank in ranks.items() if rank == lowest]
    rtts = [column for column in ranks if _RTT.intersection(_words(names[column]))]
    plain = [column for column in rtts if {"round", *_FIGURES}.issuperset(_words(names[column]))]
    return best + plain[:1] if set(best) <= set(rtts) - set(plain) else best


def host_candidates(names: Sequence[str]) -> tuple[list[int], list[int]]:
    """The columns that may hold the source, and those that may hold the target."""
    split = [_words(name) for name in names]
    sources, targets = _marked(split, _SOURCE), _marked(split, _TARGET)
    for first, second in _FIRST_AND_SECOND:
        if not sources and not targets:
            firsts, seconds = _marked(split, {first}), _marked(split, {second})
            # pandas calls further columns of one name `name.1` and `name.2`.
            repeated = {"".join(name) for name in split} - {""}
            if set(firsts.values()) & set(seconds.values()) - _FILLERS - repeated:
                sources, targets = firsts, seconds
    # Both ends should be the same kind of name: not source_id beside target_ip.
    shared = set(sources.values()) & set(targets.values())
    return _most_specific(sources, shared), _most_specific(targets, shared)


def _words(name: str) -> list[str]:
    """With `srcip` as two words, and the quantile 0.5 as the median."""
    return _RUN_TOGETHER.sub(r"\1 \2", " ".join(words(_MEDIAN.sub("median", name)))).split()


def _marked(split: list[list[str]], markers: set[str]) -> dict[int, str]:
    """For each column with one of `markers` in its name, the rest of the name."""
    return {
        column: "".join(word for word in name if word not in markers)
        for column, name in enumerate(split)
        if markers.intersection(name) and not _RTT.intersection(name)
    }


def _most_specific(columns: dict[int, str], shared: set[str]) -> list[int]:
    def rank(rest: str) -> tuple[bool, bool, int]:
        known = [rest in identity for identity in _IDENTITIES]
        return bool(rest), rest not in shared, [*known, True].index(True)

    best = min(map(rank, columns.values()), default=None)
    return [column for column, rest in columns.items() if rank(rest) == best]


def _is_other_statistic(name: str) -> bool:
    return bool(_OTHER_STATISTIC.search(" ".join(_words(name))))


def _rtt_rank(name: str) -> int | None:
    """0 for a median, then an average, a plain RTT, a minimum and the same for one-way delays."""
    found = set(_words(name))
    if not found or rules_out_rtt(name) or _is_other_statistic(name):
        return None
    one_way = names_one_way(name)
    ranks = [rank for rank, statistic in enumerate(_STATISTICS) if found & statistic]
    only_statistic = found <= _FILLERS.union(*_STATISTICS)
    if found & _RTT or one_way or (only_statistic and (ranks or found & UNITS.keys())):
        return (ranks[0] if ranks else _STATISTICS.index(set())) + one_way * len(_STATISTICS)
    return None

"""What the name of a column says that it holds. All the words are here."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from netsuit.readers.names import words
from netsuit.readers.quantities import DELAYS, names_one_way, names_other_quantity
from netsuit.readers.units import UNITS


class Role(NamedTuple):
    """A column has it if its name has one of `words`, and otherwise only those `beside`."""

    words: str
    beside: str = ""
    # Whether it is converted to the unit of the RTTs.
    is_duration: bool = False


_PINGS = "is ping pings packet packets pkt pkts probes n num count total"
_RTT = {"ping", *DELAYS}
_OF_TIMES = "measured measurement created recorded collected start started utc gmt unix iso local"
_OF_TIMES += " of id no number probe sample"
# A role that is named after a column of `Samples` is read into that column.
ROLES = {
    "jitter": Role(
        "jitter mdev stddev stdev std sd dev deviation",
        " ".join([*_RTT, *UNITS, "avg mean standard st in"]),
        is_duration=True,
    ),
    "sent": Role("sent snt transmitted xmt", _PINGS),
    "received": Role(
        "received rcvd recv rcv replies ok success successful reachable alive", _PINGS
    ),
    "lost": Role("lost failed", _PINGS),
    "loss": Role("loss packetloss lost", f"{_PINGS} pct percent percentage rate ratio fraction"),
    "timeout": Role("timeout timedout timed", f"{_PINGS} out"),
    "outcome": Role("status result outcome state error err", "ping http code message msg"),
    "time": Role("time t date datetime day when snapshot slice night week hour at", _OF_TIMES),
    # `time_ms` is a duration, but `timestamp_ms` is a time.
    "timestamp": Role("timestamp stamp ts epoch unix", " ".join([*UNITS, _OF_TIMES, "time"])),
    "unit": Role("unit units uom", " ".join([*_RTT, "time value"])),
    "statistic": Role("metric statistic stat percentile quantile measure variable"),
    # These are statistics too if their cells name an RTT or another quantity.
    "kind": Role("type kind field name key parameter measurement", "metric"),
    # These repeat one measurement, so slower ones are a change and not another kind.
    "run": Role("run round sweep batch trial iteration weekday month", "id name no number"),
    # Numbers that tell kinds of measurement apart. Any column of text may.
    "label": Role("af port dscp tos qos vlan proto protocol version family", "ip address dst dest"),
    "size": Role("size bytes", "packet payload ping"),
}
# The name of a column of RTTs that the file has not named, and which so says nothing about them.
UNNAMED_RTT = "latency value"

# The names of sources, targets and RTTs may have any other words, so several columns may compete.
_SOURCE = {"source", "src", "from", "origin", "orig", "sender", "sending", "client", "local"}
_SOURCE |= {"probe", "prb"}
_TARGET = {"target", "tgt", "destination", "dest", "dst", "to", "receiver", "receiving", "server"}
_TARGET |= {"peer", "remote", "neighbor", "neighbour"}
_FIRST_AND_SECOND = [("0", "1"), ("1", "2"), ("a", "b"), ("i", "j"), ("u", "v"), ("x", "y")]
_FIRST_AND_SECOND += [("row", "col"), ("row", "column"), ("start", "end")]
# What may follow "source" in the name of a column of hosts, the most specific first.
_NAME = {"name", "host", "hostname", "node", "pod", "nodename"}
_ID, _ADDRESS = {"id", "hostid", "nodeid", "index", "idx"}, {"ip", "addr", "address"}
_SITE = {"site", "city", "location", "dc", "datacenter", "zone", "az"}
_IDENTITIES = [{""}, _NAME, _ID, _ADDRESS, _SITE, {"region", "regionname"}]
# The best first. The third is a plain RTT.
_STATISTICS = [{"median", "med", "50"}, {"avg", "average", "mean"}, set()]
_STATISTICS += [{"min", "minimum", "best"}]
_OTHER_STATISTIC = re.compile(r"\b(max|maximum|worst|25|75|9[0589]|999|p (?!50\b)\d+)\b")
# Alone, "lat" is a latitude and "time" a timestamp. With a unit or a statistic, both are RTTs.
_FILLERS = {"p", "time", "value", "in", "lat", "duration", "elapsed", "response", *UNITS}
_COUNTERS = {"id", "no", "nr", "number", "rank"}
_NOT_AN_RTT = {"cnt", "n", "num", "samples", "sent", "received", "rcvd", "seq", "attempt", "sum"}
_NOT_AN_RTT |= {"sd", "dev", "var", "timestamp", "ts", "date", "size", "port", "status", "success"}
_NOT_AN_RTT |= {"distance", "latitude", "longitude", "timeout", "interval", "change", "delta"}
_NOT_AN_RTT |= {"predicted", "estimated", "expected", *_COUNTERS}
_FIGURES = _RTT.union(_FILLERS, _NOT_AN_RTT - _COUNTERS, *_STATISTICS)
_RUN_TOGETHER = {
    end + identity: [end, identity]
    for end in _SOURCE | _TARGET
    for identity in set().union(*_IDENTITIES[1:])
}


def role_of(name: str) -> str | None:
    """One of `ROLES`."""
    said = set(words(name.replace("%", " pct ")))
    for role, its in ROLES.items():
        if said & (own := set(its.words.split())) and said <= own.union(its.beside.split()):
            return role
    return None


def names_rtt(name: str) -> bool:
    return _rtt_rank(name) is not None


def names_figure(name: str) -> bool:
    """Whether the column holds some measure, and so no hosts."""
    is_statistic = _FIGURES.intersection(_words(name)) or _is_other_statistic(name)
    return bool(is_statistic) or names_other_quantity(name)


def rules_out_rtt(name: str) -> bool:
    return bool(_NOT_AN_RTT.intersection(_words(name))) or names_other_quantity(name)


def names_end(name: str) -> bool:
    return not (_SOURCE | _TARGET).isdisjoint(_words(name))


def names_pairs(cells: Sequence[str]) -> bool:
    """Whether `cells` could be the header of a pair list."""
    sources, targets = host_candidates(cells)
    return bool(targets) and bool(sources or rtt_candidates(cells))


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


def behind_address(names: Sequence[str], column: int) -> list[int]:
    """If `column` has the addresses of one end, the columns with that end's names or ids."""
    ends = (_marked([*map(_words, names)], markers) for markers in (_SOURCE, _TARGET))
    end = next((end for end in ends if end.get(column) in _ADDRESS), {})
    return [other for other, rest in end.items() if rest in _NAME | _ID]


def _words(name: str) -> list[str]:
    """With `srcip` as two words, and the quantile 0.5 as the median."""
    spelled = " ".join("median" if part in ("0.5", "0.50") else part for part in name.split())
    return [part for word in words(spelled) for part in _RUN_TOGETHER.get(word, [word])]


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

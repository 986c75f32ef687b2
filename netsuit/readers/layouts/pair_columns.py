"""Which columns of a pair list hold the source, the target and the RTT."""

from collections.abc import Sequence
from dataclasses import dataclass

from netsuit.errors import AmbiguousInputError
from netsuit.findings import Note
from netsuit.read_options import ReadOptions
from netsuit.readers.names import fold, listed, made_unique, tidy, words
from netsuit.readers.notes import note
from netsuit.readers.tables.cells import Kind
from netsuit.readers.tables.outline import Outline
from netsuit.readers.units import UNITS

_SOURCE = {"source", "src", "from", "origin", "sender", "client", "probe", "local"}
_TARGET = {"target", "tgt", "destination", "dest", "dst", "to", "receiver", "server", "peer"}
_TARGET |= {"remote"}
_FIRST_AND_SECOND = [("1", "2"), ("a", "b"), ("i", "j"), ("u", "v"), ("x", "y")]
# What may follow "source" in the name of a column of hosts, the most specific first.
_IDENTITIES = [
    {""},
    {"name", "host", "hostname", "node", "pod", "nodename"},
    {"id", "hostid", "nodeid", "index", "idx"},
    {"ip", "addr", "address"},
    {"site", "city", "location", "dc", "datacenter", "zone", "az"},
    {"region", "regionname"},
]
_RTT = {"rtt", "rtts", "latency", "latencies", "delay", "ping", "roundtrip", "trip"}
_STATISTICS = [{"median", "med", "50"}, {"avg", "average", "mean"}, set(), {"min", "minimum"}]
_FILLERS = {"p", "time", "value", "in", *UNITS}
_NOT_AN_RTT = {"count", "cnt", "n", "num", "samples", "sent", "received", "rcvd", "seq", "id"}
_NOT_AN_RTT |= {"std", "stdev", "stddev", "sd", "mdev", "dev", "var", "variance", "jitter", "loss"}
_NOT_AN_RTT |= {"timestamp", "ts", "date", "size", "bytes", "ttl", "hops", "port", "status"}
_NOT_AN_RTT |= {
    "distance",
    "km",
    "bandwidth",
    "throughput",
    "mbps",
    "gbps",
    "latitude",
    "longitude",
}
_OTHER_STATISTICS = {"max", "maximum", "25", "75", "90", "95", "99", "999"}
_FIGURES = _RTT.union(_FILLERS, _NOT_AN_RTT - {"id"}, _OTHER_STATISTICS, *_STATISTICS)


@dataclass(frozen=True)
class PairColumns:
    """Positions in the table. Without a source column, the file is named after its source."""

    names: list[str]
    source: int | None
    target: int
    rtt: int
    notes: list[Note]

    @property
    def roles(self) -> dict[int, str]:
        source = {} if self.source is None else {self.source: "source"}
        return source | {self.target: "target", self.rtt: "rtt"}


def names_pairs(cells: Sequence[str], options: ReadOptions) -> bool:
    """Whether `cells` could be the header of a pair list."""
    asked = {options.source_column, options.target_column, options.rtt_column} - {None}
    if asked and {fold(name or "") for name in asked} <= set(map(fold, cells)):
        return True
    sources, targets = _host_candidates(cells)
    return bool(targets) and bool(sources or _rtt_candidates(cells))


def names_rtt(name: str) -> bool:
    return _rtt_rank(name) is not None


def find_columns(outline: Outline, options: ReadOptions) -> PairColumns:
    header = outline.header
    cells = header.cells[: header.filled_width] if header else [""] * outline.width
    names = made_unique(tidy(cell) or f"column {number}" for number, cell in enumerate(cells, 1))
    given_rtt = _given(names, options, "rtt_column")
    source, target, notes = _host_columns(names, outline, options)
    if given_rtt is None:
        others = [column for column in range(len(names)) if column not in (source, target)]
        rtt, guess = _rtt_column(names, others, outline)
        notes += guess
    else:
        rtt = given_rtt
    if len({source, target, rtt}) < 3:
        option = "target_column" if source == target else "rtt_column"
        raise _ask("Source, target and RTT must be three different columns.", option, names)
    return PairColumns(names, source, target, rtt, notes)


def _given(names: list[str], options: ReadOptions, option: str) -> int | None:
    """The column that the user gave, by name or by number."""
    wanted = getattr(options, option)
    if wanted is None:
        return None
    if wanted in names:
        return names.index(wanted)
    for column, name in enumerate(names):
        if fold(wanted) in (fold(name), str(column + 1)):
            return column
    raise _ask(f"There is no column {listed([wanted])}.", option, names)


def _host_columns(
    names: list[str], outline: Outline, options: ReadOptions
) -> tuple[int | None, int, list[Note]]:
    source = _given(names, options, "source_column")
    target = _given(names, options, "target_column")
    sources, targets = _host_candidates(names) if outline.header else ([], [])
    sources = sources if source is None else [source]
    targets = targets if target is None else [target]
    text = [column for column in outline.columns_of(Kind.WORD) if column < len(names)]
    if len(sources) == len(targets) == 1:
        return sources[0], targets[0], []
    figures = [name for column, name in enumerate(names) if column not in targets]
    if not sources and len(targets) == 1 and all(_FIGURES.intersection(words(f)) for f in figures):
        return None, targets[0], [note("Each file's name was taken as its source host.")]

    unnamed = text if len(text) == 2 else [0, 1] if not outline.header and not text else []
    if unnamed and not outline.header and not sources and not targets:
        return unnamed[0], unnamed[1], []
    if unnamed and {*sources} <= {unnamed[0]} and {*targets} <= {unnamed[1]}:
        guess = "No names tell source from target, so the two columns of hosts were taken in order."
        return unnamed[0], unnamed[1], [note(guess, [names[column] for column in unnamed])]
    role = "source" if len(sources) != 1 else "target"
    problem = f"This is not an RTT matrix, and it is unclear which column names the {role} host."
    raise _ask(problem, f"{role}_column", names)


def _host_candidates(names: Sequence[str]) -> tuple[list[int], list[int]]:
    split = [words(name) for name in names]
    sources, targets = _marked(split, _SOURCE), _marked(split, _TARGET)
    for first, second in _FIRST_AND_SECOND:
        if not sources and not targets:
            firsts, seconds = _marked(split, {first}), _marked(split, {second})
            if set(firsts.values()) & set(seconds.values()):
                sources, targets = firsts, seconds
    # Both ends should be the same kind of name: not source_id beside target_ip.
    shared = set(sources.values()) & set(targets.values())
    return _most_specific(sources, shared), _most_specific(targets, shared)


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


def _rtt_rank(name: str) -> int | None:
    """0 for a median, then an average, a plain RTT and a minimum. None for anything else."""
    found = set(words(name))
    if not found or found & (_NOT_AN_RTT | _OTHER_STATISTICS):
        return None
    ranks = [rank for rank, statistic in enumerate(_STATISTICS) if found & statistic]
    only_statistic = found <= _FILLERS.union(*_STATISTICS, {"response"})
    if found & _RTT or (only_statistic and (ranks or found & UNITS.keys())):
        return ranks[0] if ranks else _STATISTICS.index(set())
    return None


def _rtt_candidates(names: Sequence[str]) -> list[int]:
    ranks = {column: _rtt_rank(name) for column, name in enumerate(names)}
    best = min((rank for rank in ranks.values() if rank is not None), default=-1)
    return [column for column, rank in ranks.items() if rank == best]


def _rtt_column(names: list[str], others: list[int], outline: Outline) -> tuple[int, list[Note]]:
    text = outline.columns_of(Kind.WORD)
    others = [column for column in others if column not in text]
    named = [others[index] for index in _rtt_candidates([names[column] for column in others])]
    if len(named) == 1:
        return named[0], []
    numeric = [column for column in outline.columns_of(Kind.NUMBER) if column in others]
    if len(numeric) == 1 and not outline.header:
        return numeric[0], []
    if len(numeric) == 1 and not _NOT_AN_RTT.intersection(words(names[numeric[0]])):
        guess = "No column is named as an RTT, so the only column of numbers was read."
        return numeric[0], [note(guess, [names[numeric[0]]], suspicious=True)]
    raise _ask("It is unclear which column holds the RTT.", "rtt_column", names)


def _ask(problem: str, option: str, names: list[str]) -> AmbiguousInputError:
    return AmbiguousInputError(f"{problem} The columns are {listed(names)}.", option, names)

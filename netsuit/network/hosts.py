"""Hosts: what is known of each, and the one way to find a host by a name."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from difflib import get_close_matches
from functools import cached_property
from typing import Any, Literal, NamedTuple, Self

import numpy as np

from netsuit.network.arrays import Floats, Ints
from netsuit.network.errors import UnknownHostError
from netsuit.network.limits import MAX_NAME_LENGTH

# How far a name may be from its host's: see `Hosts.matches`.
Leeway = Literal["spelling", "short", "part"]
_LISTED_MATCHES = 30


class Host(NamedTuple):
    """`aliases` are its other names, such as addresses and ids. `location` is in degrees."""

    name: str
    aliases: Sequence[str] = ()
    group: str = ""
    # Latitude and longitude.
    location: Sequence[float] | None = None

    def completed_by(self, other: Host) -> Host:
        """With the attributes that only the `other` has, and known by its names too."""
        known = Host._make(own or others for own, others in zip(self, other, strict=True))
        names = dict.fromkeys((known.name, *self.aliases, other.name, *other.aliases))
        return known._replace(aliases=tuple(filter(None, names))[1:])


def as_in_dns(name: str) -> str:
    """Host names are the same whatever their letter case, and with or without a final dot."""
    return unicodedata.normalize("NFKC", name).casefold().removesuffix(".")


def short_name(name: str) -> str:
    """The first label of a name in a domain. An address has none."""
    label, dot, _ = as_in_dns(name).partition(".")
    return label if dot and not label.isdecimal() else ""


@dataclass(frozen=True, eq=False)
class Hosts:
    """A table of hosts, which everything else knows by their numbers in it."""

    rows: tuple[Host, ...] = ()

    @classmethod
    def named(cls, names: Iterable[str]) -> Self:
        return cls(tuple(map(Host, names)))

    def __len__(self) -> int:
        return len(self.rows)

    def __iter__(self) -> Iterator[Host]:
        return iter(self.rows)

    def __getitem__(self, number: int | np.integer) -> Host:
        return self.rows[number]

    @cached_property
    def names(self) -> tuple[str, ...]:
        return tuple(host.name for host in self)

    @cached_property
    def groups(self) -> tuple[str, ...]:
        """Of each host, with "" for none. It is empty if no host has one."""
        groups = tuple(host.group for host in self)
        return groups if any(groups) else ()

    @cached_property
    def group_names(self) -> list[str]:
        """In the order in which results number them."""
        return [name for name in dict.fromkeys(self.groups) if name]

    @cached_property
    def group_numbers(self) -> Ints:
        """Of each host, or -1."""
        numbers = {name: number for number, name in enumerate(self.group_names)}
        return np.array([numbers.get(host.group, -1) for host in self], int)

    @cached_property
    def locations(self) -> Floats:
        """(hosts, 2): latitude and longitude, or NaN."""
        nowhere = np.nan, np.nan
        return np.array([host.location or nowhere for host in self], float).reshape(-1, 2)

    @property
    def located(self) -> Ints:
        return np.flatnonzero(~np.isnan(self.locations[:, 0]))

    def among(self, numbers: Iterable[int]) -> Hosts:
        return Hosts(tuple(self.rows[number] for number in numbers))

    def matches(self, name: str, leeway: Leeway = "spelling") -> list[int]:
        """The hosts that `name` fits best. Each leeway also allows what those before it do.

        spelling: a name or an alias, in any letter case unless that tells two hosts apart.
        short: either of the two may lack the other's domain, and "Host 5" is 5, as in sentences.
        part: words or letters of a name, as people type them, but never part of a number.
        """
        return next(filter(None, self._fits(name.strip(), leeway)), [])

    def _fits(self, name: str, leeway: Leeway) -> Iterator[list[int]]:
        yield self._by_name.get(name, [])
        yield self._by_spelling.get(key := as_in_dns(name), [])
        yield self._by_alias.get(key, [])
        if leeway != "spelling":
            yield self._by_short_name.get(key, [])
            yield self._by_spelling.get(short_name(name), [])
            yield self._by_name.get(key.removeprefix("host "), [])
        if leeway == "part" and key and (holders := [s for s in self._by_spelling if key in s]):
            for joined in r"\w", r"\d":
                # Where the part begins or ends within a run of such characters, it cuts that.
                no_cut = f"(?!(?<={joined}){joined})"
                part = re.compile(no_cut + re.escape(key) + no_cut)
                yield sorted(
                    h for each in filter(part.search, holders) for h in self._by_spelling[each]
                )

    def number(self, name: str, leeway: Leeway = "spelling") -> int | None:
        """Of the one host that fits, if there is just one."""
        return found[0] if len(found := self.matches(name, leeway)) == 1 else None

    def find(self, name: str, leeway: Leeway = "part") -> int:
        """The same, or else an error that offers the likely hosts."""
        if len(found := self.matches(name, leeway)) == 1:
            return found[0]
        name = name.strip()[:MAX_NAME_LENGTH]
        if found:
            some = [self.names[host] for host in found[:_LISTED_MATCHES]]
            examples = f"“{some[0]}” and “{some[1]}”"
            raise UnknownHostError(f"“{name}” fits {len(found):,} hosts, such as {examples}.", some)
        partly = [self.names[host] for host in self.matches(name, "part")]
        similar = partly[:1] or get_close_matches(name, self.names, n=1)
        advice = f" Did you mean “{similar[0]}”?" if similar else ""
        raise UnknownHostError(f"No host is called “{name}”.{advice}", ())

    def numbers_of(self, others: Hosts, leeway: Leeway = "spelling") -> Ints:
        """Which of these each of the `others` is, or -1. No two are the same one.

        Names count before aliases. With no leeway, two hosts with names of their own are not one
        for sharing an alias, as an address may have passed to another host.
        """

        def by_alias(host: Host) -> list[int]:
            if leeway == "spelling":
                fits = (self._by_spelling.get(as_in_dns(alias), []) for alias in host.aliases)
            else:
                fits = (self.matches(name, leeway) for name in (*host.aliases, host.name))
            return next(filter(None, fits), [])

        numbers = np.full(len(others), -1)
        for fitting in (
            lambda h: self._by_name.get(h.name, []),
            lambda h: self.matches(h.name),
            by_alias,
        ):
            left = np.flatnonzero(numbers < 0)
            claims = np.array(
                [f[0] if len(f := fitting(others[o])) == 1 else -1 for o in left], int
            )
            rivals = np.bincount(np.r_[claims, numbers] + 1)[claims + 1]
            numbers[left] = np.where(rivals == 1, claims, -1)
        return numbers

    def with_those_of(self, others: Hosts) -> tuple[Hosts, Ints]:
        """With the `others` that are not among these at the end, and the number of each other."""
        rows, numbers = list(self.rows), self.numbers_of(others)
        for place, (host, number) in enumerate(zip(others, numbers.tolist(), strict=True)):
            if number < 0:
                numbers[place] = len(rows)
                rows.append(host)
            else:
                rows[number] = rows[number].completed_by(host)
        return Hosts(tuple(rows)), numbers

    @cached_property
    def _by_name(self) -> Mapping[str, list[int]]:
        return _index([name] for name in self.names)

    @cached_property
    def _by_spelling(self) -> Mapping[str, list[int]]:
        return _index([as_in_dns(name)] for name in self.names)

    @cached_property
    def _by_alias(self) -> Mapping[str, list[int]]:
        return _index(map(as_in_dns, host.aliases) for host in self)

    @cached_property
    def _by_short_name(self) -> Mapping[str, list[int]]:
        return _index(map(short_name, (host.name, *host.aliases)) for host in self)

    def to_columns(self) -> dict[str, list[Any]]:
        """For JSON. Attributes that no host has are left out."""
        columns = zip(Host._fields, zip(*self.rows, strict=True), strict=False)
        return {_plural(field): list(column) for field, column in columns if any(column)}

    @classmethod
    def from_columns(cls, stored: Mapping[str, Sequence[Any]]) -> Self:
        columns = {
            field: stored[key] for field in Host._fields if stored.get(key := _plural(field))
        }
        rows = zip(*columns.values(), strict=True)
        return cls(tuple(Host(**dict(zip(columns, row, strict=True))) for row in rows))


def _plural(field: str) -> str:
    return field if field.endswith("s") else f"{field}s"


def _index(keys_of_each_host: Iterable[Iterable[str]]) -> dict[str, list[int]]:
    index = defaultdict(list)
    for host, keys in enumerate(keys_of_each_host):
        for key in filter(None, dict.fromkeys(keys)):
            index[key].append(host)
    return dict(index)

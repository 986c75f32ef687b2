"""The hosts that a user means by a list of names, groups and weights."""

import math
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from difflib import get_close_matches

import numpy as np

from netsuit.network.arrays import Floats, Ints
from netsuit.network.errors import InputError
from netsuit.network.limits import MAX_NAME_LENGTH
from netsuit.network.network import Network

GROUP = "group:"


class Selector:
    """An entry is `name` or `name=weight`, or several of those with commas between.

    A name is that of a host, or else of a group, or else a word in the name of just one host. Case
    counts only where it tells two names apart.
    """

    def __init__(self, network: Network) -> None:
        groups, words = defaultdict(list), defaultdict(set)
        for host, group in enumerate(network.groups):
            groups[group].append(host)
        for host, name in enumerate(network.names):
            for word in name.split():
                words[word].add(host)
        groups.pop("", None)
        self._size = len(network)
        self._named = (
            {word: [*hosts] for word, hosts in words.items() if len(hosts) == 1}
            | {prefix + group: hosts for group, hosts in groups.items() for prefix in ("", GROUP)}
            | {name: [host] for host, name in enumerate(network.names)}
        )
        self._spellings = defaultdict(list)
        for name in self._named:
            self._spellings[name.casefold()].append(name)

    def hosts(self, entries: Iterable[str], field: str) -> Ints:
        return np.flatnonzero(self.weights(entries, field))

    def weights(self, entries: Iterable[str], field: str) -> Floats:
        """For each host. A group's weight is shared among its hosts; with none, each counts one."""
        weights, counted, entries = np.zeros(self._size), np.zeros(self._size, bool), [*entries]
        for hosts, weight in (found for entry in entries for found in self._parts(entry, field)):
            if weight is None:
                counted[hosts] = True
            else:
                weights[hosts] += weight / len(hosts)
        weights += counted
        if entries and not 0 < weights.sum() < math.inf:
            raise InputError(f"{field}: Name at least one host, with a weight above zero.")
        return weights

    def _parts(self, entry: str, field: str) -> Iterator[tuple[list[int], float | None]]:
        whole = self._find(entry) or self._find(entry.rpartition("=")[0])
        for part in filter(str.strip, [entry] if whole else entry.split(",")):
            name, _, weight = part.rpartition("=")
            if hosts := self._find(part):
                yield hosts, None
            elif hosts := self._find(name):
                yield hosts, _weight(weight, name, field)
            else:
                raise InputError(f"{field}: {self._unknown((name or part).strip())}")

    def _find(self, name: str) -> list[int]:
        spellings = self._spellings.get((name := name.strip()).casefold(), [])
        return self._named.get(spellings[0] if len(spellings) == 1 else name, [])

    def _unknown(self, name: str) -> str:
        name = name[:MAX_NAME_LENGTH]
        similar = get_close_matches(name, self._named, n=1)
        advice = f" Did you mean “{similar[0]}”?" if similar else ""
        if re.fullmatch(r"(.*[\t;:])?\s*[\d.]+", name):
            advice += " Write a weight as name=3."
        return f"No host or group is called “{name}”.{advice}"


def _weight(text: str, name: str, field: str) -> float:
    try:
        weight = float(text)
    except ValueError:
        weight = math.nan
    if not 0 <= weight < math.inf:
        raise InputError(
            f"{field}: The weight of “{name.strip()}” is “{text[:MAX_NAME_LENGTH]}”. Write a "
            "number of zero or more, such as 1200 or 0.5."
        )
    return weight

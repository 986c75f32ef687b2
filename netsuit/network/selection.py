"""The hosts that a user means by a list of names, groups and weights."""

import math
import re
from collections import defaultdict
from collections.abc import Iterable
from difflib import get_close_matches
from itertools import chain

import numpy as np

from netsuit.network.arrays import Floats
from netsuit.network.errors import InputError, UnknownHostError, attempt_all
from netsuit.network.hosts import Host, Hosts, as_in_dns
from netsuit.network.limits import MAX_NAME_LENGTH

GROUP = "group:"


class Selector:
    """An entry is `name` or `name=weight`, or several of those with commas between.

    A name is that of a host, or else of a group, or else part of the name of just one host.
    """

    def __init__(self, hosts: Hosts) -> None:
        self._hosts = hosts
        self._groups = Hosts(tuple(Host(name, [GROUP + name]) for name in hosts.group_names))
        self._members = defaultdict(list)
        for host, group in enumerate(hosts.groups):
            self._members[group].append(host)

    def weights(self, entries: Iterable[str], field: str) -> Floats:
        """For each host. A group's weight is shared among its hosts; with none, each counts one."""
        size, entries = len(self._hosts), [*entries]
        weights, counted = np.zeros(size), np.zeros(size, bool)
        for hosts, weight in chain(*attempt_all(lambda entry: self.parts(entry, field), entries)):
            if weight is None:
                counted[hosts] = True
            else:
                weights[hosts] += weight / len(hosts)
        weights += counted
        if entries and not 0 < weights.sum() < math.inf:
            raise InputError(f"{field}: Name at least one host, with a weight above zero.")
        return weights

    def named(self, name: str) -> list[int]:
        """The host or the group with this whole name, if any."""
        host, group = self._hosts.number(name, "short"), self._groups.number(name)
        # A group wins over a mere alias, such as the city of one of its hosts.
        is_own = host is not None and as_in_dns(self._hosts.names[host]) == as_in_dns(name.strip())
        if group is not None and not is_own:
            return self._members[self._groups.names[group]]
        return [] if host is None else [host]

    def parts(self, entry: str, field: str) -> list[tuple[list[int], float | None]]:
        """The hosts and the weight of each name in it. Errors begin with the `field`."""

        def read(part: str) -> tuple[list[int], float | None]:
            name, equals, weight = part.rpartition("=")
            if not equals or self.named(part):
                return self._find(part, field), None
            return self._find(name, field), _weight(weight, name, field)

        whole = self.named(entry) or self.named(entry.rpartition("=")[0])
        return attempt_all(read, filter(str.strip, [entry] if whole else entry.split(",")))

    def _find(self, name: str, field: str) -> list[int]:
        try:
            return self.named(name) or [self._hosts.find(name)]
        except UnknownHostError as error:
            problem = str(error)
        if similar := get_close_matches(name[:MAX_NAME_LENGTH], self._groups.names, n=1):
            problem += f" There is a group “{similar[0]}”."
        if re.fullmatch(r"(.*[\t;:])?\s*[\d.]+", name[:MAX_NAME_LENGTH].strip()):
            problem += " Write a weight as name=3."
        raise InputError(f"{field}: {problem}")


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

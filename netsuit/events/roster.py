"""The hosts that a watch knows, and whether their coming and going is turnover."""

from dataclasses import dataclass, field

import numpy as np

from netsuit.events.arrays import Array, nothing
from netsuit.network.arrays import Bools, Ints
from netsuit.network.hosts import Host, Hosts
from netsuit.network.names import natural_order

# Turnover is judged over so many snapshots.
WINDOW = 12
# So many hosts that leave as about as many arrive have been replaced.
_REPLACED = 3
# More hosts than so many times the usual arrivals do not leave by turnover.
_OUTAGE = 3


@dataclass(eq=False)
class Roster:
    """Hosts are numbered as they arrive, by name, whatever the order of the input."""

    rows: list[Host] = field(default_factory=list)
    # For each host, the last snapshot that had it.
    heard: Array = field(default_factory=nothing)
    # For the latest snapshots, how many hosts arrived and how many left.
    moves: list[tuple[int, int]] = field(default_factory=list)

    def __len__(self) -> int:
        return len(self.rows)

    @property
    def hosts(self) -> Hosts:
        return Hosts(tuple(self.rows))

    def match(self, hosts: Hosts) -> Ints:
        """The number of each, or -1. What they tell of a host replaces what was known."""
        numbers = self.hosts.numbers_of(hosts)
        for host, number in zip(hosts, numbers.tolist(), strict=True):
            if number >= 0:
                self.rows[number] = host.completed_by(self.rows[number]._replace(aliases=()))
        return numbers

    def admit(self, hosts: Hosts, new: Ints, numbers: Ints, free: Ints) -> None:
        """Give `numbers` to the `new` among `hosts`. They first take those that are `free`."""
        named = sorted(new.tolist(), key=lambda host: natural_order(hosts.names[host]))
        free = free[: len(named)]
        numbers[np.isin(numbers, free)] = -1
        added = len(named) - len(free)
        numbers[named] = np.r_[free, len(self) + np.arange(added)]
        self.rows += [Host("")] * added
        self.heard = np.pad(self.heard, (0, added))
        for host in named:
            self.rows[numbers[host]] = hosts[host]

    @property
    def has_turnover(self) -> bool:
        """Whether hosts were replaced more than once, or often came and often went."""
        came, went = np.array(self.moves or [(0, 0)], bool).T
        often = max(2, len(self.moves) / 3)
        return bool(np.sum(came & went) >= 2 or min(came.sum(), went.sum()) >= often)

    def call(self, snapshot: int, heard: Bools, veterans: Bools) -> Ints:
        """The `veterans` that have left, and so are not lost, if a snapshot has `heard` these."""
        missing = np.flatnonzero(veterans & ~heard)
        left = missing[self.heard[missing] == self.heard.max()]
        self.heard[heard] = snapshot
        if not veterans.any():
            return missing
        arrived = int(np.count_nonzero(heard & ~veterans))
        self.moves = [*self.moves[1 - WINDOW :], (arrived, len(left))]
        if not self.has_turnover:
            is_replaced = len(left) >= _REPLACED and arrived >= 0.75 * len(left)
            return left if is_replaced else nothing()
        most = _OUTAGE * max(arrived for arrived, _ in self.moves)
        if len(missing) <= most:
            return missing
        # Those that an outage took stay lost, while the turnover goes on.
        return left if len(left) <= most else nothing()

"""Large sets of hosts with no triangle violation: the suitability paper's three heuristics.

The largest such set is NP-hard to find (Theorem 2). All of these need a complete matrix.
"""

import numpy as np

from netsuit.network.arrays import Bools, Ints
from netsuit.numerics.parallel import by_rows, kernel
from netsuit.numerics.triangles import Ticks

SUBSET_TRIES, ORDER_TRIES = 1000, 20
# Where violations are rare the sets are huge, and tries stop after this many triples.
TRIPLES_BUDGET = 5e8


def random_subsets(ticks: Ticks, rng: np.random.Generator) -> Ints:
    """Algo 0. A random order tries a random subset of every size at once, by its prefixes."""
    return _best_of(ticks, rng, SUBSET_TRIES, skip_violators=False)


def random_order(ticks: Ticks, rng: np.random.Generator) -> Ints:
    """Algo 1: take the hosts in random order, and keep each that adds no violation."""
    return _best_of(ticks, rng, ORDER_TRIES, skip_violators=True)


def _best_of(ticks: Ticks, rng: np.random.Generator, tries: int, *, skip_violators: bool) -> Ints:
    best, spent = np.arange(0), 0.0
    for _ in range(tries):
        order = rng.permutation(len(ticks.values))
        kept = order[: _keep(ticks.values, ticks.slack, order, skip_violators)]
        best = max(best, kept, key=len)
        if (spent := spent + len(kept) ** 3 / 6) > TRIPLES_BUDGET:
            break
    return np.sort(best)


@kernel
def _violates(a: int, b: int, c: int, slack: int) -> bool:
    return (a + b + slack < c) | (abs(a - b) > c + slack)


@kernel
def _keep(ticks: Ints, slack: int, order: Ints, skip_violators: bool) -> int:
    """Move the hosts that are kept to the front of `order`, and count them."""
    # Rows of a triangle: the sides from each kept host to those kept before it.
    sides = [np.empty(0, ticks.dtype)]
    for host in order[1:]:
        new = ticks[host][order[: len(sides)]]
        broken = False
        for member in range(len(sides)):
            known = sides[member]
            for earlier in range(member):
                broken |= _violates(new[earlier], known[earlier], new[member], slack)
            if broken:
                break
        if not broken:
            order[len(sides)] = host
            sides.append(new)
        elif not skip_violators:
            break
    return len(sides)


def fewest_conflicts(ticks: Ticks, pick: int, partner: int) -> Ints:
    """Algo 2: from the given calmest pair on, add the host that rules out the fewest others.

    Two candidates conflict if they make a violation with any member. Each new member adds to
    that matrix, so a step costs the square of the candidates left.
    """
    values, hosts = ticks.values, np.arange(len(ticks.values))
    conflicts, left = np.zeros(values.shape, bool), np.ones(len(hosts), bool)
    chosen: list[int] = []
    while True:
        chosen.append(hosts[pick])
        left &= ~conflicts[pick]
        left[pick] = False
        if not left.any():
            return np.sort(chosen)
        to_pick = values[pick]
        if len(chosen) > 1 and left.mean() < 0.75:
            block = np.ix_(left, left)
            values, conflicts, to_pick = values[block], conflicts[block], to_pick[left]
            hosts, left = hosts[left], left[left]
        counts = _conflict_counts(values, ticks.slack, to_pick, left, conflicts)
        pick = partner if len(chosen) == 1 else int(counts.argmin())


def _conflict_counts(
    values: Ints, slack: int, to_pick: Ints, left: Bools, conflicts: Bools
) -> Ints:
    counts = np.full(len(left), len(left))
    by_rows(
        lambda rows: _add_conflicts(
            values, slack, to_pick, left, conflicts, rows.start, rows.stop, counts
        ),
        len(left),
        rows=512,
    )
    return counts


@kernel
def _add_conflicts(
    ticks: Ints,
    slack: int,
    to_pick: Ints,
    left: Bools,
    conflicts: Bools,
    start: int,
    stop: int,
    counts: Ints,
) -> None:
    for host in range(start, stop):
        if left[host]:
            count, row, known, own = 0, ticks[host], conflicts[host], to_pick[host]
            for other in range(len(left)):
                known[other] |= _violates(row[other], to_pick[other], own, slack)
                count += known[other] & left[other]
            # The diagonal is missing, and so made each host conflict with itself.
            counts[host] = count - 1

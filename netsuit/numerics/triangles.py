"""The exact census of triangle inequality violations (TIVs).

RTTs become integers first, so that 0.1 + 0.2 against 0.3 is a tie in any unit.
"""

import math
from dataclasses import dataclass

import numpy as np

from netsuit.network.arrays import Floats, Ints
from netsuit.network.links import LinkList, Links, Partners
from netsuit.numerics.parallel import bare_kernel, by_rows, kernel, over_links

# A few rows stay in a core's cache while the rest of the matrix streams past once.
CACHED_ROWS = 32
LISTED_HOSTS_PER_TASK = 2000


@dataclass(frozen=True, eq=False)
class Ticks:
    """RTTs as integers, with `missing` for gaps and the diagonal.

    A side violates its triangle if it exceeds the sum of the others by more than `slack`.
    `missing` is over twice any value, and two of it add up without overflow.
    """

    values: Ints
    per_ms: float
    missing: int
    slack: int


def to_ticks(rtt: Floats) -> Ticks:
    """32 bits where they hold every value exactly, as for most files; otherwise 64 bits."""
    longest = float(np.nanmax(rtt))
    # Quarters of the last decimal arise from the median of samples and the mean of directions.
    per_ms = 4 * 10.0 ** math.floor(math.log10((2**29 - 2) / (4 * longest)))
    narrow = Ticks(np.empty(rtt.shape, np.int32), per_ms, 2**30 - 1, 0)
    if _fill(rtt, narrow) == 0:
        return narrow
    # 13 digits: far finer than any clock, and far coarser than floating-point noise.
    wide = Ticks(np.empty(rtt.shape, np.int64), 2**44 / longest, 2**60, 1)
    _fill(rtt, wide)
    return wide


def _fill(rtt: Floats, ticks: Ticks) -> int:
    def block(rows: slice) -> int:
        return _round(rtt[rows].ravel(), ticks.per_ms, ticks.missing, ticks.values[rows].ravel())

    return sum(by_rows(block, len(rtt)))


@kernel
def _round(values: Floats, per_ms: float, missing: int, out: Ints) -> int:
    inexact = 0
    for index in range(len(values)):
        scaled = values[index] * per_ms
        nearest = np.rint(scaled)
        inexact += abs(scaled - nearest) > 1e-14 * scaled
        out[index] = missing if np.isnan(scaled) else np.int64(nearest)
    return inexact


@dataclass(frozen=True, eq=False)
class Census:
    """Pair arrays of `links`, which are zero for pairs that were not measured:

    triangles: third hosts measured from both ends.
    violations: those of them that make a TIV, whichever side is the long one.
    saving_ms: what the best one-relay detour saves, or 0 if the direct path is best.
    """

    links: Links
    triangles: Ints
    violations: Ints
    saving_ms: Floats
    squared_excess: float

    @property
    def triples(self) -> int:
        return int(self.triangles.sum(dtype=np.int64)) // 3

    @property
    def violating_triples(self) -> int:
        return int(self.violations.sum(dtype=np.int64)) // 3

    @property
    def tiv_fraction(self) -> float | None:
        triples = self.triples
        return self.violating_triples / triples if triples else None

    @property
    def detour_pairs(self) -> int:
        return int(np.count_nonzero(self.saving_ms))

    def by_host(self) -> tuple[Ints, Ints]:
        """Each host's violating triples, and all its measured triples."""
        counts = self.violations, self.triangles
        violating, measured = (self.links.host_sums(each).astype(int) for each in counts)
        return violating // 2, measured // 2

    def stress_floor(self) -> float:
        """No embedding in a metric space has lower stress (suitability paper, Theorem 3)."""
        least_squared_error = self.squared_excess / (3 * (self.links.hosts - 2))
        squares = sum(over_links(lambda rows: np.nansum(rows.rtt**2), self.links)) / 2
        return math.sqrt(least_squared_error / squares)


def census(links: Links) -> Census:
    return _of_list(links) if isinstance(links, LinkList) else _of_matrix(links)


def _of_matrix(links: Links) -> Census:
    """A matrix is small enough for 16-bit counts."""
    rtt, degrees = links.matrix, links.degrees
    ticks = to_ticks(rtt)
    values, as_tick = ticks.values, ticks.values.dtype.type
    pairs = len(rtt) * (len(rtt) - 1) // 2
    triangles, violations = np.zeros((2, pairs), np.uint16)
    saving_ms = np.zeros(pairs, np.float32)

    def block(rows: slice) -> float:
        return _count(
            values, degrees, as_tick(ticks.missing), as_tick(ticks.slack), ticks.per_ms,
            rows.start, rows.stop, triangles, violations, saving_ms,
        )  # fmt: skip

    squared_excess = math.fsum(by_rows(block, len(rtt), CACHED_ROWS)) / ticks.per_ms**2
    return Census(links, triangles, violations, saving_ms, squared_excess)


def _of_list(links: LinkList) -> Census:
    partners = links.partners
    ticks = to_ticks(partners.rtt[None])
    in_ticks = partners._replace(rtt=ticks.values[0].astype(np.int64))
    counts, savings = np.zeros((2, len(links)), np.int32), np.zeros(len(links))

    def block(hosts: slice) -> float:
        return _count_listed(in_ticks, ticks.slack, hosts.start, hosts.stop, counts, savings)

    excess = math.fsum(by_rows(block, links.hosts, LISTED_HOSTS_PER_TASK)) / ticks.per_ms**2
    return Census(links, counts[0], counts[1], (savings / ticks.per_ms).astype("f4"), excess)


@kernel
def _count_listed(
    partners: Partners, slack: int, start: int, stop: int, counts: Ints, savings: Floats
) -> float:
    """Each link is counted from its better-connected end, by a walk over the other's partners.

    `counts` is (2, links), for triangles and violations.
    """
    starts, hosts, ticks = partners.starts, partners.hosts, partners.rtt
    from_i, squared_excess = np.full(len(starts) - 1, -1), 0.0
    for i in range(start, stop):
        for entry in range(starts[i], starts[i + 1]):
            from_i[hosts[entry]] = ticks[entry]
        for entry in range(starts[i], starts[i + 1]):
            j, direct, link = hosts[entry], ticks[entry], partners.links[entry]
            if (starts[j + 1] - starts[j], j) > (starts[i + 1] - starts[i], i):
                continue
            for onward in range(starts[j], starts[j + 1]):
                one, other = from_i[hosts[onward]], ticks[onward]
                if one < 0:
                    continue
                excess = direct - one - other
                counts[0, link] += 1
                if excess > slack or abs(one - other) - direct > slack:
                    counts[1, link] += 1
                if excess > slack:
                    savings[link] = max(savings[link], float(excess))
                    squared_excess += float(excess) ** 2
        for entry in range(starts[i], starts[i + 1]):
            from_i[hosts[entry]] = -1
    return squared_excess


@bare_kernel
def _count(
    ticks: Ints,
    degrees: Ints,
    missing: np.integer,
    slack: np.integer,
    per_ms: float,
    start: int,
    stop: int,
    triangles: Ints,
    violations: Ints,
    saving_ms: Floats,
) -> float:
    tick, hosts, squared_excess = ticks.dtype.type, len(ticks), 0.0
    for j in range(start + 1, hosts):
        from_j = ticks[j]
        for i in range(start, min(stop, j)):
            from_i = ticks[i]
            direct = from_j[i]
            if direct == missing:
                continue
            # A triple's excess counts for one of its pairs, so most of a row needs no squares.
            broken, route, _ = _third_hosts(direct, from_i[:j], from_j[:j], missing)
            later, other, squares = _third_hosts(direct, from_i[j:], from_j[j:], missing)
            saving = direct - min(route, other)

            shared = np.int32(min(degrees[i], degrees[j]) - 1)
            if max(degrees[i], degrees[j]) < hosts - 1:
                shared = np.int32(0)
                for k in range(hosts):
                    shared = np.int32(shared + (tick(from_i[k] + from_j[k]) < missing))
            # A host that only one end measured looked like a violation above.
            one_sided = degrees[i] + degrees[j] - 2 * shared

            pair = i * (2 * hosts - i - 1) // 2 + j - i - 1
            triangles[pair], violations[pair] = shared, broken + later - one_sided
            saving_ms[pair] = saving / per_ms if saving > slack else 0
            squared_excess += float(squares)
    return squared_excess


@bare_kernel
def _third_hosts(
    direct: np.integer, from_i: Ints, from_j: Ints, missing: np.integer
) -> tuple[np.integer, np.integer, np.floating]:
    """How many make a violation with a pair, its fastest route, and their squared excess."""
    # numba widens integer arithmetic to 64 bits. Each cast back keeps twice the vector lanes.
    tick = from_i.dtype.type
    slack = tick(np.iinfo(from_i.dtype).bits == 64)  # As in `to_ticks`, but known to the compiler.
    broken, route, squares = tick(0), missing, np.float32(0)
    for k in range(len(from_i)):
        short, long = min(from_i[k], from_j[k]), max(from_i[k], from_j[k])
        # In a violation, these two sides differ by more than the third.
        apart = tick(abs(tick(long - direct)))
        broken = tick(broken + (apart > tick(short + slack)))
        route = min(route, tick(from_i[k] + from_j[k]))
        # The second term is zero for a gap, and otherwise the larger.
        excess = np.float32(min(tick(max(apart, short) - short), tick(missing - long)))
        squares += excess * excess
    return broken, route, squares

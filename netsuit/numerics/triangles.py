"""The exact census of triangle inequality violations (TIVs).

RTTs become integers first, so that 0.1 + 0.2 against 0.3 is a tie in any unit.
"""

import math
from dataclasses import dataclass
from functools import partial
from itertools import combinations_with_replacement

import numpy as np

from netsuit.network.arrays import Floats, Ints, row_blocks
from netsuit.network.links import LinkList, Links, Partners
from netsuit.numerics.lanes import LANES, aligned_zeros
from netsuit.numerics.parallel import (
    bare_kernel,
    bit_count,
    by_rows,
    in_parallel,
    kernel,
    over_links,
)

# A few rows of a tile stay in a core's cache while another tile streams past.
TILE, CACHED_ROWS = 512, 16
SIDE, BROKEN, PERIMETER = range(3)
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
    links = links.compact()
    return _of_list(links) if isinstance(links, LinkList) else _of_matrix(links)


def _of_matrix(links: Links) -> Census:
    """Each triple is met once, and credited to its three pairs, which are held in tiles."""
    ticks, blocks = to_ticks(links.matrix), row_blocks(links.hosts, TILE)
    slack, per_ms = ticks.values.dtype.type(ticks.slack), ticks.per_ms
    places = list(combinations_with_replacement(range(len(blocks)), 2))
    tiles = dict(zip(places, in_parallel(partial(_tile, ticks, blocks), places), strict=True))
    partners = np.zeros((links.hosts, math.ceil(links.hosts / 64) * 8), np.uint8)
    partners[:, : math.ceil(links.hosts / 8)] = np.packbits(ticks.values < ticks.missing, axis=1)
    del ticks  # It can be a gigabyte.

    def count(triple: tuple[int, ...]) -> float:
        i, j, k = triple
        width = blocks[k].stop - blocks[k].start
        return _count(tiles[i, j], tiles[i, k], tiles[j, k], j == k, width, slack)

    # Two blocks and the remainder fix the third, so the triples of a round share no tile.
    triples, squares = list(combinations_with_replacement(range(len(blocks)), 3)), []
    for remainder in range(len(blocks)):
        squares += in_parallel(count, (t for t in triples if sum(t) % len(blocks) == remainder))

    # A matrix is small enough for 16-bit counts.
    pairs = links.hosts * (links.hosts - 1) // 2
    counts, saving_ms = np.zeros((2, pairs), np.uint16), np.zeros(pairs, np.float32)
    common = partners.view(np.uint64), links.degrees, slack, per_ms, counts, saving_ms
    in_parallel(lambda at: _unpack(tiles[at], at[0] * TILE, at[1] * TILE, *common), tiles)
    return Census(links, counts[0], counts[1], saving_ms, math.fsum(squares) / per_ms**2)


def _tile(ticks: Ticks, blocks: list[slice], place: tuple[int, int]) -> Ints:
    """(rows, 3, TILE), unsigned: each pair's side, violations and least perimeter.

    Pairs that are not i < j count as gaps. A gap starts with the bits 11, so it is the shortest
    side if read with a sign, and a perimeter with one or two gaps is the longest without.
    """
    rows, columns = (blocks[each] for each in place)
    sides = ticks.values[rows, columns]
    zeros = aligned_zeros(len(sides), 3, TILE // LANES * sides.itemsize // 4)
    tile: Ints = zeros.view(f"u{sides.itemsize}").reshape(len(sides), 3, TILE)
    tile[:, SIDE] = tile[:, PERIMETER] = 3 << 8 * sides.itemsize - 2
    held = np.triu(sides < ticks.missing, rows.start - columns.start)
    np.copyto(tile[:, SIDE, : sides.shape[1]], sides, "unsafe", held)
    return tile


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
def _count(ij: Ints, ik: Ints, jk: Ints, is_diagonal: bool, width: int, slack: np.integer) -> float:
    """The squared excess of the triples of three tiles. Tiles ik and jk hold `width` hosts k."""
    # numba widens integer arithmetic to 64 bits. Each cast back keeps twice the vector lanes.
    tick, signed = ij.dtype.type, type(slack)
    squared_excess, stop = 0.0, np.uint64(-(-width // LANES) * LANES)
    for top in range(0, len(ij), CACHED_ROWS):
        for j in range(len(jk)):
            from_j, start = jk[j], np.uint64(j // LANES * LANES if is_diagonal else 0)
            for i in range(top, min(top + CACHED_ROWS, len(ij))):
                from_i, a = ik[i], ij[i, SIDE, j]
                if signed(a) < 0:
                    continue
                broken, least, squares = tick(0), tick(-1), np.float32(0)
                for k in range(start, stop):
                    b, c = from_i[SIDE, k], from_j[SIDE, k]
                    perimeter, longest = tick(a + b + c), tick(max(signed(a), signed(b), signed(c)))
                    excess = signed(max(tick(longest + longest), perimeter) - perimeter)
                    violates = tick(excess > slack)
                    # The compiler cannot know that the rows differ, so all is read before writing.
                    of_i = from_i[BROKEN, k] + violates, min(from_i[PERIMETER, k], perimeter)
                    of_j = from_j[BROKEN, k] + violates, min(from_j[PERIMETER, k], perimeter)
                    from_i[BROKEN, k], from_i[PERIMETER, k] = of_i
                    from_j[BROKEN, k], from_j[PERIMETER, k] = of_j
                    broken, least = tick(broken + violates), min(least, perimeter)
                    squares += np.float32(excess) * np.float32(excess)
                ij[i, BROKEN, j] += broken
                ij[i, PERIMETER, j] = min(ij[i, PERIMETER, j], least)
                squared_excess += float(squares)
    return squared_excess


@bare_kernel
def _unpack(
    tile: Ints,
    top: int,
    left: int,
    partners: Ints,
    degrees: Ints,
    slack: np.integer,
    per_ms: float,
    counts: Ints,
    saving_ms: Floats,
) -> None:
    """Into pair arrays. `partners` has a bit for each link, and `counts` is as for a list."""
    hosts = len(degrees)
    for i, row in enumerate(tile, top):
        for j in range(max(left, i + 1), min(left + TILE, hosts)):
            side, least = row[SIDE, j - left], row[PERIMETER, j - left]
            if type(slack)(side) < 0:
                continue
            shared = min(degrees[i], degrees[j]) - 1
            if max(degrees[i], degrees[j]) < hosts - 1:
                shared = 0
                for word in range(partners.shape[1]):
                    shared += np.int64(bit_count(partners[i, word] & partners[j, word]))
            pair = i * (2 * hosts - i - 1) // 2 + j - i - 1
            counts[0, pair], counts[1, pair] = shared, row[BROKEN, j - left]
            saving = np.int64(max(side + side, least) - least)
            saving_ms[pair] = saving / per_ms if saving > slack else 0

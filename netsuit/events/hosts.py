"""What is known of hosts as a whole: the ms that each adds to its pairs, and where it lies."""

from dataclasses import dataclass, field

import numpy as np

from netsuit.events.arrays import Array, deviation, median, row_medians
from netsuit.events.mesh import Mesh
from netsuit.network.arrays import Floats
from netsuit.network.links import LinkList

# numba takes longer to load than most series take to judge.
lazy from netsuit.methods.heights import fit_dimensions
lazy from netsuit.numerics.blas import one_blas_thread

KEPT_LEVELS = 100
_STEPS = 20
# So many hosts, or steps of one, tell how much a level usually moves.
_ENOUGH = 8
_DIMENSION, _PARTNERS = 5, 48


@dataclass(eq=False)
class Levels:
    """`ms` is (hosts, KEPT_LEVELS), with each snapshot in the column of its remainder.

    `calm` has each host's latest levels outside events, the earliest first.
    """

    ms: Array = field(default_factory=lambda: np.empty((0, KEPT_LEVELS), np.float32))
    calm: Array = field(default_factory=lambda: np.empty((0, _STEPS + 1), np.float32))

    def latest(self, snapshots: int) -> Floats:
        """(hosts, snapshots), the earliest first."""
        return self.ms[:, np.arange(max(0, snapshots - KEPT_LEVELS), snapshots) % KEPT_LEVELS]

    def record(self, snapshot: int, mesh: Mesh, excess: Floats, common: float) -> Floats:
        """Returns the levels, less what is `common`."""
        if added := mesh.hosts - len(self.ms):
            rows = [(0, added), (0, 0)]
            self.ms = np.pad(self.ms, rows, constant_values=np.nan)
            self.calm = np.pad(self.calm, rows, constant_values=np.nan)
        now = row_medians(np.append(excess, np.float32(np.nan))[mesh.some_of_each])
        self.ms[:, snapshot % KEPT_LEVELS] = common + now
        return now

    def wobble(self, now: Floats) -> Floats:
        """The deviation of each host's level. All its pairs share that, so it never averages out.

        Before hosts have a past, it is how much their levels `now` differ.
        """
        if np.count_nonzero(~np.isnan(now)) < _ENOUGH:
            return np.zeros(len(now), np.float32)
        steps = abs(np.diff(self.calm))
        own = np.where(np.sum(steps >= 0, axis=1) >= _ENOUGH / 2, row_medians(steps), np.nan)
        typical = median(own)
        if np.isnan(typical):
            typical = min(deviation(now), deviation(now - median(now)))
        return np.fmax(own, np.float32(typical))

    def learn(self, now: Floats, mesh: Mesh, explained: Floats) -> None:
        """A level is no wobble where events have `explained` much of it."""
        held = mesh.host_sums(None, np.flatnonzero(explained > 0))
        calm = np.flatnonzero((3 * held <= mesh.degrees) & ~np.isnan(now))
        self.calm[calm] = np.column_stack([self.calm[calm, 1:], now[calm]])


@dataclass(eq=False)
class Layout:
    """Where snapshots probe different pairs, coordinates stand in for a direction's own past.

    `places` has a row for each host: its height, and then its point.
    """

    places: Array = field(default_factory=lambda: np.empty((0, _DIMENSION + 1)))
    due: int = 0

    def fit(self, snapshot: int, directions: Mesh, rtt: Floats) -> None:
        known, rng = rtt > 0, np.random.default_rng(0)
        ends = directions.source[known], directions.target[known]
        links = LinkList(
            directions.hosts, np.minimum(*ends), np.maximum(*ends), rtt[known].astype(float)
        )
        with one_blas_thread():
            [fit] = fit_dimensions(links.thinned(_PARTNERS, rng), [_DIMENSION], rng).values()
        self.places = np.column_stack([fit.terms, fit.plain.points])  # type: ignore[attr-defined]
        self.due = snapshot + min(7 * snapshot, KEPT_LEVELS)

    def estimates(self, mesh: Mesh) -> Floats:
        places = np.pad(
            self.places, [(0, mesh.hosts - len(self.places)), (0, 0)], constant_values=np.nan
        )
        here, there = places[mesh.source], places[mesh.target]
        return here[:, 0] + there[:, 0] + np.linalg.norm(here[:, 1:] - there[:, 1:], axis=1)

"""What is known of hosts as a whole: the ms that each adds to its pairs, and where it lies."""

from dataclasses import dataclass, field

import numpy as np

from netsuit.events.arrays import Array, deviation, median, row_medians
from netsuit.events.mesh import Mesh
from netsuit.network.arrays import Floats
from netsuit.network.links import LinkList

KEPT_LEVELS = 100
_DIRECTIONS, _STEPS = 32, 20
# So many hosts, or steps of one, tell how much a level usually moves.
_ENOUGH = 8
_DIMENSION, _PARTNERS = 5, 48


@dataclass(eq=False)
class Levels:
    """`ms` is (hosts, KEPT_LEVELS), with each snapshot in the column of its remainder."""

    ms: Array = field(default_factory=lambda: np.empty((0, KEPT_LEVELS), np.float32))

    def latest(self, snapshots: int, most: int = KEPT_LEVELS) -> Floats:
        """(hosts, up to `most`), the earliest first."""
        return self.ms[:, np.arange(max(0, snapshots - most), snapshots) % KEPT_LEVELS]

    def record(self, snapshot: int, mesh: Mesh, excess: Floats, common: float) -> None:
        if added := mesh.hosts - len(self.ms):
            self.ms = np.pad(self.ms, [(0, added), (0, 0)], constant_values=np.nan)
        some = np.append(excess, np.float32(np.nan))[mesh.some_of_each(_DIRECTIONS)]
        self.ms[:, snapshot % KEPT_LEVELS] = common + row_medians(some)

    def wobble(self, snapshots: int) -> Floats:
        """The deviation of each host's level. Its pairs share that, so it does not average out."""
        levels = self.latest(snapshots, _STEPS + 1)
        levels = levels[:, snapshots <= _STEPS + 1 :]  # The first snapshot is the level itself.
        wobble, now = np.zeros(len(levels), np.float32), self.latest(snapshots, 1)[:, 0]
        if np.count_nonzero(~np.isnan(now)) < _ENOUGH:
            return wobble
        wobble += deviation(now - median(now))
        if levels.shape[1] > _ENOUGH / 2:
            steps = np.diff(levels)
            own = row_medians(abs(steps - np.nan_to_num(row_medians(steps.T))))
            wobble = np.fmax(own, median(own))
        return np.nan_to_num(wobble)


@dataclass(eq=False)
class Layout:
    """Where snapshots probe different pairs, coordinates stand in for a direction's own past.

    `places` has a row for each host: its height, and then its point.
    """

    places: Array = field(default_factory=lambda: np.empty((0, _DIMENSION + 1)))
    due: int = 0

    def fit(self, snapshot: int, directions: Mesh, rtt: Floats) -> None:
        # Imported on demand, as numba takes longer to load than most series take to judge.
        from netsuit.methods.heights import fit_dimensions
        from netsuit.numerics.blas import one_blas_thread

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

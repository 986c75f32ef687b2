"""A fair contest: all methods get as many measurements, and are scored on pairs that none saw."""

from dataclasses import dataclass

import numpy as np

from netsuit.methods.filling import fill
from netsuit.methods.landmarks import landmark_pairs, measured_degrees, random_landmarks
from netsuit.methods.lat import with_lat
from netsuit.methods.method import Landmarks, Method, Settings
from netsuit.methods.predictor import Prediction
from netsuit.network.arrays import Floats
from netsuit.network.errors import NotApplicableError
from netsuit.numerics.models import Dense, Model
from netsuit.numerics.sampling import sample_partners
from netsuit.numerics.scores import only

# Landmark methods compete only where this share of all pairs was measured.
DENSE_SHARE = 0.75
# The share of its partners that a host may probe. A quarter of the pairs then stays unseen by both
# plans, or a fifth where landmarks take none.
PROBED_SHARE, PROBED_SHARE_ALONE = 0.3, 0.55


def suits_landmarks(rtt: Floats) -> bool:
    return bool(measured_degrees(rtt).mean() >= DENSE_SHARE * (len(rtt) - 1))


def most_probes(rtt: Floats) -> int:
    share = PROBED_SHARE if suits_landmarks(rtt) else PROBED_SHARE_ALONE
    return round(share * float(np.median(measured_degrees(rtt))))


@dataclass(frozen=True, eq=False)
class Split:
    """The RTTs that random probes give, those that landmarks give, and all the others.

    Fits are handed `probed` or `to_landmarks` alone, so no held-out value can reach one.
    """

    probed: Floats
    to_landmarks: Floats
    unseen: Floats
    settings: Settings

    @classmethod
    def draw(cls, rtt: Floats, probes: int, dimension: int, rng: np.random.Generator) -> "Split":
        """Each host probes `probes` random others, and both ends know the result."""
        probed = np.zeros(rtt.shape, bool)
        np.put_along_axis(probed, sample_partners(rtt, probes, rng), True, axis=1)
        probed = (probed | probed.T) & (rtt > 0)

        landmarks = Landmarks(np.arange(0))
        if suits_landmarks(rtt):
            landmarks = _landmarks_costing(int(probed.sum()) // 2, rtt, rng)
            dimension = min(dimension, len(landmarks.hosts) - 1)
        covered = landmark_pairs(len(rtt), landmarks.hosts)
        settings = Settings(dimension, landmarks, int(rng.integers(2**31)))
        return cls(only(rtt, probed), only(rtt, covered), only(rtt, ~probed & ~covered), settings)

    def fit(self, method: Method[Model]) -> tuple[Model, Model]:
        """The method's estimate, plain and with LAT from the same measurements."""
        if method.uses_landmarks and not len(self.settings.landmarks.hosts):
            raise NotApplicableError("too many pairs are missing for all hosts to probe landmarks")
        given = self.to_landmarks if method.uses_landmarks else self.probed
        plain = method.fit(given, self.settings)
        if isinstance(plain, Prediction):
            # Its estimates are dear, so compute just those that are needed, once.
            plain = Dense(fill(plain, (given > 0) | (self.unseen > 0)).estimates)
        return plain, with_lat(given, plain)


def _landmarks_costing(pairs: int, rtt: Floats, rng: np.random.Generator) -> Landmarks:
    """As many landmarks as have about `pairs` measurements."""
    degrees = measured_degrees(rtt)
    counts, typical = np.arange(2, len(rtt)), np.median(degrees)
    costs = counts * typical * (1 - (counts - 1) / (2 * (len(rtt) - 1)))
    return random_landmarks(degrees, int(counts[np.abs(costs - pairs).argmin()]), rng)

"""A fair contest: all methods get as many measurements, and are scored on pairs that none saw."""

from dataclasses import dataclass

import numpy as np

from netsuit.matrix import Bools, Floats
from netsuit.methods.filling import fill
from netsuit.methods.landmarks import landmark_pairs, measured_degrees, random_landmarks
from netsuit.methods.lat import with_lat
from netsuit.methods.method import Method, Settings
from netsuit.methods.predictor import Prediction
from netsuit.numerics.estimates import Dense, Estimate
from netsuit.numerics.sampling import sample_partners
from netsuit.numerics.scores import only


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
        hosts, measured = len(rtt), rtt > 0
        probed = np.zeros(rtt.shape, bool)
        np.put_along_axis(probed, sample_partners(rtt, probes, rng), True, axis=1)
        probed = (probed | probed.T) & measured

        degrees = measured_degrees(rtt)
        count = _landmarks_for(int(probed.sum()) // 2, hosts)
        landmarks = random_landmarks(degrees, count, rng)
        covered: Bools = landmark_pairs(hosts, landmarks.hosts)
        settings = Settings(min(dimension, count - 1), landmarks, int(rng.integers(2**31)))
        return cls(only(rtt, probed), only(rtt, covered), only(rtt, ~probed & ~covered), settings)

    def fit(self, method: Method[Estimate]) -> tuple[Estimate, Estimate]:
        """The method's estimate, plain and with LAT from the same measurements."""
        given = self.to_landmarks if method.uses_landmarks else self.probed
        plain = method.fit(given, self.settings)
        if isinstance(plain, Prediction):
            # Its estimates are dear, so compute just those that are needed, once.
            plain = Dense(fill(plain, (given > 0) | (self.unseen > 0)).estimates)
        return plain, with_lat(given, plain)


def _landmarks_for(pairs: int, hosts: int) -> int:
    """As many landmarks as cost about `pairs` measurements."""
    counts = np.arange(2, hosts)
    return int(counts[np.abs(counts * hosts - counts * (counts + 1) // 2 - pairs).argmin()])

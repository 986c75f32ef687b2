"""netsuit's own predictor."""

from dataclasses import dataclass

import numpy as np

from netsuit.matrix import Floats, Ints
from netsuit.methods.method import Method, Settings
from netsuit.methods.vivaldi import simulate
from netsuit.numerics.estimates import Hosts


@dataclass(frozen=True, eq=False)
class Prediction:
    values: Floats

    def rows(self, hosts: Hosts) -> Floats:
        return self.values[hosts].copy()

    def pairs(self, first: Ints, second: Ints) -> tuple[Floats, Floats, Floats]:
        estimate = self.values[first, second]
        return estimate, estimate / 1.2, estimate * 1.2


def predict(rtt: Floats, seed: int) -> Prediction:
    values = simulate(rtt, seed, [300])[0].rows(slice(None))
    return Prediction(np.nan_to_num(values, nan=np.nanmedian(rtt)))


def plan_probes(rtt: Floats, prediction: Prediction, budget: int, seed: int) -> tuple[Ints, Ints]:
    first, second = np.nonzero(np.triu(np.isnan(rtt), 1))
    best = prediction.values[first, second].argsort()[:budget]
    return first[best], second[best]


def fit(rtt: Floats, settings: Settings) -> Prediction:
    return predict(rtt, settings.seed)


METHOD = Method("netsuit", "netsuit", fit)

"""netsuit's own predictor: an RTT and an 80% interval for every pair, from any measured pairs.

`ensembles` fits models of the network, `evidence` turns them into candidates for a pair, `blender`
weighs those, `prediction` trains it on hidden links, and `plan` says what to measure next.
"""

from netsuit.methods.method import Method, Settings
from netsuit.methods.predictor.plan import plan_probes
from netsuit.methods.predictor.prediction import Prediction, predict
from netsuit.network.links import Links

__all__ = ["METHOD", "Prediction", "plan_probes", "predict"]


def fit(links: Links, settings: Settings) -> Prediction:
    return predict(links, settings.seed)


METHOD = Method("netsuit", "netsuit's predictor", fit)

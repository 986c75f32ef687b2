"""netsuit's own predictor: an RTT and an 80% interval for every pair, from any links.

In reading order:

- `model` splits the hosts by `layout` into a well-measured core and newcomers, and answers.
- For the core, `ensembles` fits geometric models in the order of `schedule`, `neighbours` finds
  hosts with the same routes, and `residuals` carries errors over from their links. `features` makes
  candidate RTTs of all that, and `core` cross-validates them.
- For newcomers, `look_alikes` makes the candidates, and `placing` cross-validates them.
- In both cases a `blender` weighs the candidates with a `perceptron`, and `calibration` scales its
  intervals.
- `sites` mends the answers within a LAN or an isolated region.
- `plan` says what to measure next, and `storage` turns the model into plain arrays and back.
"""

from dataclasses import dataclass

from netsuit.methods.method import Method, Settings
from netsuit.methods.predictor.core import FULL, QUICK
from netsuit.methods.predictor.model import Predictor, predict
from netsuit.methods.predictor.plan import plan_probes
from netsuit.methods.predictor.storage import from_arrays
from netsuit.network.arrays import Floats, Ints
from netsuit.network.links import Links
from netsuit.numerics.models import HostIndex, Model

__all__ = ["METHOD", "Predictor", "from_arrays", "plan_probes", "predict", "with_rough_intervals"]


@dataclass(frozen=True, eq=False)
class _WithoutIntervals:
    predictor: Predictor

    def pairs(self, first: Ints, second: Ints) -> Floats:
        return self.predictor.pairs(first, second)

    def rows(self, hosts: HostIndex) -> Floats:
        return self.predictor.rows(hosts)


def fit(links: Links, settings: Settings) -> Model:
    predictor = predict(links, settings.seed, FULL if settings.intervals else QUICK)
    return predictor if settings.intervals else _WithoutIntervals(predictor)


def with_rough_intervals(model: Model) -> Predictor:
    """Of a fit that was not asked for intervals. They are too narrow, but still rank pairs."""
    assert isinstance(model, _WithoutIntervals)
    return model.predictor


METHOD = Method("netsuit", "netsuit's predictor", fit)

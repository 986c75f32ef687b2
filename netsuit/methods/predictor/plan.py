"""Which pairs to measure next.

Pairs are drawn at random, with odds that favour those whose RTT is most in doubt. Taking only the
most doubtful ones would spend the budget on one corner of the network, and raise the median error.
"""

import numpy as np

from netsuit.methods.predictor.prediction import Prediction
from netsuit.network.arrays import Floats, Ints
from netsuit.network.links import LinkList, LinkMatrix, Links

CANDIDATES = 500_000


def plan_probes(links: Links, prediction: Prediction, budget: int, seed: int) -> tuple[Ints, Ints]:
    """Up to `budget` unmeasured pairs, the most useful first."""
    hosts, rng = links.hosts, np.random.default_rng(seed)
    gaps = LinkMatrix(np.where(links.matrix > 0, np.nan, 1)).thinned(
        2 * max(CANDIDATES, 2 * budget) // hosts, rng
    )
    first, second = gaps.first, gaps.second
    estimate, low, high = prediction.intervals(first, second)
    # A wide interval may be noise, which no other probe explains. Disagreement is ignorance.
    disagreement = prediction.evidence[0].disagreement(first, second)
    odds = np.log(high / low) * disagreement * np.sqrt(estimate)
    priority = odds / rng.exponential(size=len(odds))

    order = np.argsort(-priority, kind="stable")
    queue = LinkList(hosts, first, second, estimate).only(order)
    priority = priority[order] / _crowding(queue, prediction.links.degrees)
    chosen = queue.only(np.argsort(-priority, kind="stable")[:budget])
    return chosen.first, chosen.second


def _crowding(queue: LinkList, measured: Ints) -> Floats:
    """How many times better known each link's two ends will be by the time that its turn comes."""
    owners = queue.owners
    ahead = np.arange(len(owners)) - queue.partners.starts[owners]
    crowding = np.ones(len(queue))
    np.multiply.at(crowding, queue.partners.links, 1 + ahead / (measured[owners] + 1))
    return crowding

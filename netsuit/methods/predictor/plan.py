"""Which pairs to measure next.

Pairs are drawn at random, with odds that favour long and uncertain RTTs. Taking only the
most uncertain ones would spend the budget on one corner of the network, and raise the median error.
"""

import numpy as np

from netsuit.methods.predictor.ensembles import HUBS
from netsuit.methods.predictor.model import Predictor
from netsuit.network.arrays import Floats, Ints
from netsuit.network.links import LinkList, Links
from netsuit.numerics.sampling import sample_gaps

# The plan is drawn from a sample of the unmeasured pairs. Past MANY_CANDIDATES, it may take a
# larger share of them.
CANDIDATES_PER_PROBE, FEWEST_PER_PROBE, FEW_CANDIDATES, MANY_CANDIDATES = 16, 3, 20_000, 150_000


def plan_probes(links: Links, predictor: Predictor, budget: int, seed: int) -> tuple[Ints, Ints]:
    """Up to `budget` unmeasured pairs, the most useful first."""
    rng = np.random.default_rng(seed)
    count = min(max(CANDIDATES_PER_PROBE * budget, FEW_CANDIDATES), MANY_CANDIDATES)
    first, second = sample_gaps(links, max(count, FEWEST_PER_PROBE * budget), rng)
    estimate, low, high = predictor.intervals(first, second)
    width = np.log(high / low)
    odds = width * _reducible_error(predictor, first, second, width) * np.sqrt(estimate)
    priority = odds / rng.exponential(size=len(odds))

    order = np.argsort(-priority, kind="stable")
    queue = LinkList(links.hosts, first, second, estimate).only(order)
    priority = priority[order] / _crowding(queue, links.degrees)
    chosen = queue.only(np.argsort(-priority, kind="stable")[:budget])
    return chosen.first, chosen.second


def _reducible_error(predictor: Predictor, first: Ints, second: Ints, width: Floats) -> Floats:
    """The part of each pair's error that more probes would remove, as a deviation in log RTT.

    An interval may be wide from noise that belongs to that pair alone. Where the members of an
    ensemble disagree, or a host is a newcomer, it is wide for lack of measurements.
    """
    ends, error = predictor.numbers[[first, second]], width / 4
    in_core = (ends < predictor.core_size).all(axis=0) & predictor.joins(first, second)
    members = predictor.core.embedding.ensembles.members(HUBS, *ends[:, in_core])
    error[in_core] = np.log(members).std(axis=0)
    return error


def _crowding(queue: LinkList, measured: Ints) -> Floats:
    """(links,): the product of the factors by which earlier links raise the degrees of its ends.

    `measured` is each host's degree before the first link of the `queue`.
    """
    owners = queue.owners
    ahead = np.arange(len(owners)) - queue.partners.starts[owners]
    crowding = np.ones(len(queue))
    np.multiply.at(crowding, queue.partners.links, 1 + ahead / (measured[owners] + 1))
    return crowding

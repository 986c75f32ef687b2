"""Small networks for tests."""

import numpy as np
import pytest
from scipy.spatial.distance import pdist, squareform

from netsuit.network import synthetic
from netsuit.network.links import LinkMatrix
from netsuit.report.exports.formats import matrix_csv


def as_rtt(square):
    rtt = np.array(square, dtype=float)
    np.fill_diagonal(rtt, np.nan)
    return rtt


def only(rtt, wanted):
    return np.where(wanted, rtt, np.nan)


def from_points(points):
    return as_rtt(squareform(pdist(points)))


def internet(hosts, seed=0):
    return as_rtt(synthetic.internet(hosts, np.random.default_rng(seed))[1])


def with_gaps(rtt, share, seed=0):
    """Lose about `share` of the pairs, but keep a ring so that every host has measurements."""
    lost = squareform(np.random.default_rng(seed).random(len(rtt) * (len(rtt) - 1) // 2) < share)
    ring = np.roll(np.eye(len(rtt), dtype=bool), 1, axis=0)
    return np.where(lost & ~ring & ~ring.T, np.nan, rtt)


def csv_bytes(hosts=24, seed=0, names=None):
    own_names, rtt = synthetic.internet(hosts, np.random.default_rng(seed))
    return "".join(matrix_csv(names or own_names, rtt)).encode()


def as_list(rtt):
    return LinkMatrix(rtt).thinned(len(rtt), np.random.default_rng(0))


each_form = pytest.mark.parametrize("form", [LinkMatrix, as_list])


def everything(estimate, hosts):
    return estimate.rows(slice(0, hosts))


def consul_dump(names, points_ms, **extra):
    """Heights of 1 ms and adjustments of 0.5 ms put each pair 3 ms above its distance."""
    fields = {"Error": 0.2, "Adjustment": 0.0005, "Height": 0.001}
    return [
        {"Node": name, "Coord": {"Vec": list(point / 1000), **fields}, **extra}
        for name, point in zip(names, points_ms, strict=True)
    ]


def csv_with_gaps(names):
    return "".join(matrix_csv(names, with_gaps(internet(len(names)), 0.1))).encode()

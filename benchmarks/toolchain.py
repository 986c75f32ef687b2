"""The baseline: the same questions put to pandas, NumPy, scikit-bio and scikit-learn.

python benchmarks/toolchain.py MATRIX.csv prints the seconds of each step as JSON. It takes a
complete, bare matrix, and computes far less than netsuit: one embedding, and one TIV total.
"""

import json
import sys
import time
import warnings
from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd
from scipy.spatial.distance import cdist
from skbio import DistanceMatrix
from skbio.stats.ordination import pcoa
from sklearn.cluster import SpectralClustering
from sklearn.manifold import smacof

DIMENSION = 7


def triangles(rtt: np.ndarray) -> int:
    sides, total = rtt.astype(np.float32, order="C"), 0
    for host, row in enumerate(sides):
        later = slice(host + 1, None)
        total += np.count_nonzero(sides[later] + row < row[later, None])
    return total


def classical(rtt: np.ndarray) -> np.ndarray:
    with warnings.catch_warnings(action="ignore"):
        return pcoa(DistanceMatrix(rtt)).samples.iloc[:, :DIMENSION].to_numpy()


def clusters(rtt: np.ndarray) -> np.ndarray:
    model = SpectralClustering(6, affinity="precomputed", random_state=0)
    return model.fit_predict(np.exp(-0.5 * (rtt / np.median(rtt)) ** 2))


def least_squares(rtt: np.ndarray, start: np.ndarray) -> np.ndarray:
    return smacof(rtt, n_components=DIMENSION, init=start, n_init=1)[0]


def errors(rtt: np.ndarray, points: np.ndarray) -> list[tuple[float, ...]]:
    """Stress, and the median and p90 relative error, without and with LAT."""
    distances, upper = cdist(points, points), np.triu(np.ones(rtt.shape, bool), 1)
    terms = (rtt - distances).mean(axis=1) / 2
    with_lat = distances + np.add.outer(terms, terms)
    truth, figures = rtt[upper], []
    for guess in (distances[upper], np.where(with_lat > 0, with_lat, distances)[upper]):
        relative = np.abs(guess - truth) / np.minimum(guess, truth)
        stress = np.linalg.norm(guess - truth) / np.linalg.norm(truth)
        figures.append((stress, *np.percentile(relative, [50, 90])))
    return figures


def main(path: str) -> None:
    seconds = {}

    def timed(step: Callable[..., Any], *arguments: Any, **keywords: Any) -> Any:
        start = time.perf_counter()
        result = step(*arguments, **keywords)
        seconds[step.__name__] = round(time.perf_counter() - start, 3)
        return result

    rtt = timed(pd.read_csv, path, header=None).to_numpy()
    timed(triangles, rtt)
    start = timed(classical, rtt)
    timed(clusters, rtt)
    timed(errors, rtt, timed(least_squares, rtt, start))
    print(json.dumps({"seconds": seconds}))


if __name__ == "__main__":
    main(sys.argv[1])

"""Accuracy on unseen pairs: python benchmarks/accuracy.py FOLDER

FOLDER holds NAME.npz files with `rtt_ms` (symmetric, NaN for gaps) and `probed` (boolean), and
peers.json with the errors of the peers' own code on the same probes.
"""

import json
import time
from collections.abc import Iterable
from pathlib import Path

import click
import numpy as np
from scipy.stats import gmean
from threadpoolctl import threadpool_limits

from netsuit.methods import dmfsgd, phoenix, predictor, vivaldi
from netsuit.methods.method import Landmarks, Settings
from netsuit.network.arrays import Bools, Floats, Ints
from netsuit.network.links import LinkMatrix
from netsuit.numerics.models import Model
from netsuit.numerics.scores import error_percentiles
from tests.networks import only

PEERS = {"serf": vivaldi.METHOD, "phoenix": phoenix.METHOD, "dmfsgd": dmfsgd.METHOD}
PLANNED_PER_HOST = 8


def errors(rtt: Floats, probed: Bools, estimate: Model) -> Floats:
    """Median and 90th percentile of the relative error on the pairs that were not probed."""
    return error_percentiles(LinkMatrix(only(rtt, ~probed)), estimate)[[50, 90]]


def shown(figures: Iterable[float], style: str = "{:.3f}") -> str:
    return " / ".join(map(style.format, figures))


def with_pairs(probed: Bools, first: Ints, second: Ints) -> Bools:
    more = probed.copy()
    more[first, second] = more[second, first] = True
    return more


def plan_against_random(
    rtt: Floats, probed: Bools, prediction: predictor.Prediction, seed: int
) -> list[Floats]:
    """The errors after random and after planned probes, on the pairs that neither took."""
    budget = PLANNED_PER_HOST * len(rtt)
    open_pairs = np.argwhere(np.triu((rtt > 0) & ~probed))
    random = with_pairs(probed, *np.random.default_rng(seed).permutation(open_pairs)[:budget].T)
    # A planned pair that the data set lacks uses up budget, as a failed probe would.
    plan = predictor.plan_probes(LinkMatrix(only(rtt, probed)), prediction, budget, seed)
    planned = with_pairs(probed, *plan)
    return [
        errors(rtt, random | planned, predictor.predict(only(rtt, probes), seed))
        for probes in (random, planned)
    ]


def measure(
    rtt: Floats, probed: Bools, published: dict[str, Floats], seed: int
) -> tuple[dict[str, str], Floats]:
    """One column of the table, and netsuit's errors."""
    given, column = only(rtt, probed), {}
    settings = Settings(dimension=8, landmarks=Landmarks(np.arange(0)), seed=seed)
    for key, method in PEERS.items():
        column[f"{method.label}, own code"] = shown(published[key])
        column[f"{method.label}, here"] = shown(
            errors(rtt, probed, method.fit(LinkMatrix(given), settings))
        )

    first, second = np.triu_indices(len(rtt), 1)
    start = time.perf_counter()
    prediction = predictor.predict(given, seed)
    _, low, high = prediction.intervals(first, second)
    seconds = time.perf_counter() - start
    unseen = only(rtt, ~probed)[first, second]
    coverage = np.sum((low <= unseen) & (unseen <= high)) / np.sum(unseen > 0)
    ours = errors(rtt, probed, prediction)
    random, planned = plan_against_random(rtt, probed, prediction, seed)
    return column | {
        "**netsuit**": f"**{shown(ours)}**",
        "Inside the 80% interval": f"{coverage:.1%}",
        "Fit and all pairs": f"{seconds:.1f} s",
        f"{PLANNED_PER_HOST} more probes a host, random": shown(random),
        f"{PLANNED_PER_HOST} more probes a host, planned": shown(planned),
    }, ours


@click.command(help=__doc__)
@click.argument("folder", type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.option("--seed", default=0)
@threadpool_limits.wrap(1)
def main(folder: Path, seed: int) -> None:
    # Keep compilation out of the times.
    predictor.predict(np.where(np.eye(9), np.nan, 1), seed)
    columns, over_serf, over_best = {}, [], []
    for name, peers in json.loads((folder / "peers.json").read_text()).items():
        published = {key: np.array([peer["median"], peer["p90"]]) for key, peer in peers.items()}
        with np.load(folder / f"{name}.npz") as data:
            rtt, probed = data["rtt_ms"].astype(float), data["probed"]
        columns[name], ours = measure(rtt, probed, published, seed)
        over_serf.append(published["serf"] / ours)
        over_best.append(np.min(list(published.values()), axis=0) / ours)

    print("| Median / p90 error |", " | ".join(columns), "|")
    print("|---" * (len(columns) + 1) + "|")
    for row in next(iter(columns.values())):
        print(f"| {row} |", " | ".join(column[row] for column in columns.values()), "|")
    for peer, gains in ("Serf", over_serf), ("the best peer", over_best):
        print(f"\nGeometric mean gain over {peer}: {shown(gmean(gains), '{:.2f}x')}")


if __name__ == "__main__":
    main()

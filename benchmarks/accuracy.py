"""Accuracy on unseen pairs: python benchmarks/accuracy.py FOLDER

FOLDER holds NAME.npz files with `rtt_ms` (symmetric, NaN for gaps) and `probed` (boolean), and
peers.json with the errors of the peers' own code on the same probes.
"""

import json
import time
from collections.abc import Callable, Iterable
from pathlib import Path
from timeit import Timer

import click
import numpy as np
from scipy.stats import gmean
from threadpoolctl import threadpool_limits

from netsuit.methods import dmfsgd, phoenix, predictor, vivaldi
from netsuit.methods.method import Landmarks, Settings
from netsuit.network.arrays import Bools, Floats, Ints
from netsuit.network.links import LinkList, LinkMatrix
from netsuit.numerics.models import Model
from netsuit.numerics.scores import error_percentiles
from tests.networks import only

PEERS = {"serf": vivaldi.METHOD, "phoenix": phoenix.METHOD, "dmfsgd": dmfsgd.METHOD}
PLANNED_PER_HOST, LANDMARKS, NEWCOMER_PROBES = 8, 20, (1, 4, 8)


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
    rtt: Floats, probed: Bools, prediction: predictor.Predictor, seed: int
) -> list[Floats]:
    """The errors after random and after planned probes, on the pairs that neither took."""
    budget = PLANNED_PER_HOST * len(rtt)
    open_pairs = np.argwhere(np.triu((rtt > 0) & ~probed))
    random = with_pairs(probed, *np.random.default_rng(seed).permutation(open_pairs)[:budget].T)
    # A planned pair that the data set lacks uses up budget, as a failed probe would.
    plan = predictor.plan_probes(LinkMatrix(only(rtt, probed)), prediction, budget, seed)
    planned = with_pairs(probed, *plan)
    return [
        errors(rtt, random | planned, predictor.predict(LinkMatrix(only(rtt, probes)), seed))
        for probes in (random, planned)
    ]


def errors_and_coverage(rtt: Floats, asked: Bools, model: predictor.Predictor) -> str:
    pairs = np.nonzero(np.triu((asked | asked.T) & (rtt > 0)))
    (estimate, low, high), truth = model.intervals(*pairs), rtt[pairs]
    relative = np.abs(truth - estimate) / np.minimum(truth, estimate)
    inside = np.mean((low <= truth) & (truth <= high))
    return f"{shown(np.quantile(relative, [0.5, 0.9]))}, {inside:.0%}"


def layouts(rtt: Floats, seed: int) -> dict[str, str]:
    """All hosts probe the same few, which either probe each other too or do not."""
    usable = np.flatnonzero((rtt > 0).mean(axis=1) > 0.5)
    few = np.isin(np.arange(len(rtt)), np.random.default_rng(seed).permutation(usable)[:LANDMARKS])
    masks = {"landmarks": few[:, None] | few, "servers by their clients": few[:, None] != few}
    rows = {}
    for title, probed in masks.items():
        model = predictor.predict(LinkMatrix(only(rtt, probed)), seed)
        rows[f"{LANDMARKS} {title}"] = errors_and_coverage(rtt, ~probed, model)
    return rows


def newcomers(rtt: Floats, seed: int) -> dict[str, str]:
    """A random tenth of the hosts are placed in a saved model of all pairs of the others."""
    rng, hosts = np.random.default_rng(seed), len(rtt)
    new = rng.choice(np.flatnonzero((rtt > 0).mean(axis=1) > 0.5), hosts // 10, replace=False)
    order = np.concatenate([np.setdiff1d(np.arange(hosts), new), new])
    rtt, old, rows = rtt[np.ix_(order, order)], hosts - len(new), {}
    model = predictor.from_arrays(predictor.predict(LinkMatrix(rtt[:old, :old]), seed).arrays())
    is_old = np.arange(hosts) < old
    for count in NEWCOMER_PROBES:
        probed = np.zeros(rtt.shape, bool)
        for host in range(old, hosts):
            probed[rng.choice(np.flatnonzero(rtt[host, :old] > 0), count, False), host] = True
        pings = LinkList(hosts, *np.nonzero(probed), rtt[probed])
        asked = np.outer(is_old, ~is_old) & ~probed
        rows[f"New hosts, probes: {count}"] = errors_and_coverage(rtt, asked, model.place(pings))

    one = pings.among(np.arange(old + 1))
    with_one = LinkMatrix(only(rtt, np.outer(is_old, is_old) | probed | probed.T)).among(
        np.arange(old + 1)
    )

    def least_time(grow: Callable[[], predictor.Predictor], runs: int) -> float:
        timer = Timer(lambda: grow().rows(np.array([old])), timer=time.process_time)
        return min(timer.repeat(runs, 1))

    placing = least_time(lambda: model.place(one), 20)
    refit = least_time(lambda: predictor.predict(with_one, seed), 2)
    times = f"{placing * 1000:.1f} ms / {refit:.1f} s, {refit / placing:.0f}x"
    return rows | {"One new host and its row: placed / refitted, CPU time": times}


def measure(
    rtt: Floats, probed: Bools, published: dict[str, Floats], seed: int
) -> tuple[dict[str, str], Floats, Floats]:
    """One column of the table, netsuit's errors, and those of Vivaldi with all pairs."""
    given, column = LinkMatrix(only(rtt, probed)), {}
    settings = Settings(dimension=8, landmarks=Landmarks(np.arange(0)), seed=seed)
    for key, method in PEERS.items():
        column[f"{method.label}, own code"] = shown(published[key])
        column[f"{method.label}, here"] = shown(errors(rtt, probed, method.fit(given, settings)))

    as_consul = errors(rtt, probed, vivaldi.fit(LinkMatrix(rtt), settings))
    column["Vivaldi (Serf), here, given all pairs"] = shown(as_consul)

    first, second = np.triu_indices(len(rtt), 1)
    start = time.process_time()
    prediction = predictor.predict(given, seed)
    estimate, low, high = prediction.intervals(first, second)
    seconds = time.process_time() - start
    unseen = only(rtt, ~probed)[first, second]
    inside = ((low <= unseen) & (unseen <= high))[unseen > 0]
    nearest = [each[unseen > 0].argsort()[: len(inside) // 10] for each in (estimate, unseen)]
    ours = errors(rtt, probed, prediction)
    random, planned = plan_against_random(rtt, probed, prediction, seed)
    return (
        column
        | {
            "**netsuit**": f"**{shown(ours)}**",
            "Inside the 80% interval": f"{inside.mean():.1%}",
            "Of the nearest tenth, by estimate / by RTT": shown(
                (inside[pairs].mean() for pairs in nearest), "{:.0%}"
            ),
            "Fit and all pairs, CPU time": f"{seconds:.1f} s",
            f"{PLANNED_PER_HOST} more probes a host, random": shown(random),
            f"{PLANNED_PER_HOST} more probes a host, planned": shown(planned),
        },
        ours,
        as_consul,
    )


@click.command(help=__doc__)
@click.argument("folder", type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.option("--seed", default=0)
@threadpool_limits.wrap(1)
def main(folder: Path, seed: int) -> None:
    # Keep compilation out of the times.
    predictor.predict(LinkMatrix(np.where(np.eye(9), np.nan, 1)), seed).arrays()
    columns, over_serf, over_consul, over_best = {}, [], [], []
    for name, peers in json.loads((folder / "peers.json").read_text()).items():
        published = {key: np.array([peer["median"], peer["p90"]]) for key, peer in peers.items()}
        with np.load(folder / f"{name}.npz") as data:
            rtt, probed = data["rtt_ms"].astype(float), data["probed"]
        columns[name], ours, as_consul = measure(rtt, probed, published, seed)
        columns[name] |= layouts(rtt, seed) | newcomers(rtt, seed)
        over_serf.append(published["serf"] / ours)
        over_consul.append(as_consul / ours)
        over_best.append(np.min(list(published.values()), axis=0) / ours)

    print("| Median / p90 error |", " | ".join(columns), "|")
    print("|---" * (len(columns) + 1) + "|")
    for row in next(iter(columns.values())):
        print(f"| {row} |", " | ".join(column[row] for column in columns.values()), "|")
    leads = {"Serf": over_serf, "Serf with all pairs": over_consul, "the best peer": over_best}
    for peer, gains in leads.items():
        print(f"\nGeometric mean gain over {peer}: {shown(gmean(gains), '{:.2f}x')}")


if __name__ == "__main__":
    main()

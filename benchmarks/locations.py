"""Sites that are not built yet, beside the fit of the predictor that they lean on."""

import numpy as np

from benchmarks.bench import Bench, row
from netsuit.methods import predictor
from netsuit.methods.named_model import NamedModel
from netsuit.network.hosts import Host, Hosts
from netsuit.network.links import LinkList
from netsuit.network.locations import LIGHT_MS_PER_KM, kilometres, unit_vectors
from netsuit.numerics.blas import one_blas_thread

HOSTS, PROBES, SITES = 10_000, 32, 1000
CENTRES = ((48, 10), (40, -90), (25, 110), (20, 78), (-20, -50), (-30, 140))


def unbuilt(bench: Bench) -> None:
    rng = np.random.default_rng(bench.seed)
    locations = rng.normal(rng.choice(CENTRES, HOSTS + SITES), 6)
    rows = [Host(str(number), location=place) for number, place in enumerate(locations.tolist())]
    sources = np.arange(HOSTS).repeat(PROBES)
    ends = np.sort([sources, (sources + rng.integers(1, HOSTS, len(sources))) % HOSTS], axis=0)
    first, second = np.unique(ends, axis=1).copy()
    places, access = unit_vectors(locations), rng.exponential(3, HOSTS)
    light = LIGHT_MS_PER_KM * kilometres(places[first], places[second])
    rtt = light * (1 + rng.lognormal(-0.5, 0.3, len(light))) + access[first] + access[second]
    links = LinkList(HOSTS, first, second, rtt)

    @one_blas_thread()
    def fit() -> NamedModel:
        return NamedModel(Hosts(tuple(rows[:HOSTS])), predictor.predict(links, 0), (links,))

    model, sites = fit(), Hosts(tuple(rows[HOSTS:]))
    for targets in 100, HOSTS:

        def add_and_ask(targets: int = targets) -> None:
            grown = model.with_locations(sites)
            for some in np.split(HOSTS + np.arange(SITES), targets // 100):
                grown.estimates(some.repeat(targets), np.tile(np.arange(targets), len(some)))

        ours, theirs = bench.best(add_and_ask, fit)
        work = f"{SITES:,} unbuilt sites among {HOSTS:,} hosts, with RTTs to {targets:,} each"
        row(work, ours, "the predictor's fit", theirs)

"""Plans of probes beside the fit of the predictor, on which they rest."""

from functools import partial
from typing import get_args

import netsuit
from benchmarks.bench import Bench, row
from netsuit import predicting
from netsuit.methods.predictor import predict
from netsuit.network.plans import FURTHER_PROBES, Goal
from netsuit.numerics.blas import one_blas_thread

HOSTS = 10_000


def plans(bench: Bench) -> None:
    network = netsuit.read(bench.probes(HOSTS)).network
    planning = (partial(predicting.plan, network, g, FURTHER_PROBES, 0) for g in get_args(Goal))
    with one_blas_thread():
        fit, *ours = bench.best(partial(predict, network.links, 0), *planning)
    for goal, seconds in zip(get_args(Goal), ours, strict=True):
        row(f"A plan for {goal} on {HOSTS:,} hosts, with its fit", seconds, "the fit alone", fit)

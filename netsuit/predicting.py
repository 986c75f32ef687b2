"""Runs the predictor for the library, the command line and the dashboard."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache, cached_property

import numpy as np

from netsuit.methods.filling import estimates_by, fill, find_method, fit
from netsuit.methods.named_model import NamedModel
from netsuit.network.arrays import Ints
from netsuit.network.errors import InputError
from netsuit.network.estimates import MODEL_PREFIX, Estimates, from_matrices, no_estimates
from netsuit.network.hosts import Hosts
from netsuit.network.limits import MAX_MATRIX_HOSTS
from netsuit.network.links import Links
from netsuit.network.network import Network
from netsuit.network.options import Options
from netsuit.numerics.models import Model, PlacesHosts
from netsuit.readers import Source
from netsuit.readers.requests import find_pairs, read_pairs
from netsuit.report.answers.new_host import NewHost
from netsuit.report.exports.completed import Completed

__all__ = ["NamedModel", "Prediction", "by_fitting", "by_placing", "new_host", "stored_model"]

Wanted = Source | Iterable[Sequence[str]] | None


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Prediction(Completed):
    """`placed` names the hosts that were added to a model."""

    hosts: Hosts
    fitted: Callable[[], Model] = field(repr=False)
    placed: Sequence[str] = ()

    @cached_property
    def model(self) -> NamedModel:
        if not isinstance(fitted := self.fitted(), PlacesHosts):
            raise InputError("Only the method netsuit has a model to keep.")
        return NamedModel(self.hosts, fitted, (self.links,))


def by_fitting(network: Network, method: str, options: Options, wanted: Wanted) -> Prediction:
    """The fit waits until it is needed, if the network is complete or too large to write out."""
    links, chosen, asked = network.links, find_method(method), _asked(wanted, network.hosts)
    fitted = cache(lambda: fit(links, chosen, options))
    if links.share < 1 and links.hosts <= MAX_MATRIX_HOSTS:
        fitted()

    @cache
    def prepared() -> Estimates:
        if links.share == 1:
            return no_estimates
        direct = estimates_by(fitted(), links.joins)
        # Output of all pairs asks for each several times, so it reads them from matrices.
        return direct if asked else from_matrices(fill(direct, np.isnan(links.matrix)))

    return Prediction(
        network.names,
        links,
        lambda *ends: prepared()(*ends),
        asked,
        hosts=network.hosts,
        fitted=fitted,
    )


def by_placing(model: NamedModel, pings: Network | None, wanted: Wanted) -> Prediction:
    """Unless others are `wanted`, the pairs to list are those with a host that was placed."""
    placed = []
    if pings is not None:
        model = model.with_hosts(pings)
        numbers = model.hosts.numbers_of(pings.hosts)
        placed = [host for host in numbers if model.fitted.was_placed(host)]
        if not placed:
            raise InputError(
                "The model knows all these hosts well, so there is none to place. To learn from "
                "new measurements of them, fit a model to the old and the new files together."
            )
    asked = _asked(wanted, model.hosts) or (
        _pairs_with(placed, len(model.hosts)) if placed else None
    )
    names = [model.names[host] for host in placed]
    return Prediction(
        model.names,
        model.links,
        model.estimates,
        asked,
        hosts=model.hosts,
        fitted=lambda: model.fitted,
        placed=names,
    )


def _asked(wanted: Wanted, hosts: Hosts) -> tuple[Ints, Ints] | None:
    if wanted is None:
        return None
    return read_pairs(wanted, hosts) if isinstance(wanted, Source) else find_pairs(wanted, hosts)


def _pairs_with(sources: list[int], hosts: int) -> tuple[Ints, Ints] | None:
    """Each pair once. If they are too many to list, so are all pairs, which are then refused."""
    if len(sources) * hosts > MAX_MATRIX_HOSTS**2:
        return None
    ends, everyone = np.array(sources), np.arange(hosts)
    rows, targets = np.nonzero(~np.isin(everyone, ends) | (everyone > ends[:, None]))
    return ends[rows], targets


def stored_model(hosts: Hosts, arrays: Mapping[str, np.ndarray]) -> NamedModel:
    """From the arrays of a report."""
    keys = [key for key in arrays if key.startswith(MODEL_PREFIX)]
    own = {key.removeprefix(MODEL_PREFIX): arrays[key] for key in keys}
    return NamedModel.from_arrays(hosts, Links.from_arrays(len(hosts), arrays), own)


def new_host(model: NamedModel, typed: Mapping[str, float]) -> NewHost:
    """From its RTTs to some of the model's hosts, whose names are as people type them."""
    pings: dict[int, float] = {}
    for name, ms in typed.items():
        if (host := model.hosts.find(name)) in pings:
            raise InputError(f"Two names stand for “{model.names[host]}”. Write it one way.")
        pings[host] = ms
    hosts, name = len(model.names), "The new host"
    while model.hosts.matches(name):
        name += "′"
    grown = model.with_host(name, {model.names[host]: ms for host, ms in pings.items()})
    measured, best = np.full(hosts, np.nan), grown.fitted.next_probes(hosts)
    measured[list(pings)] = list(pings.values())
    found = grown.estimates(np.full(hosts, hosts), np.arange(hosts))
    return NewHost(measured, found, int(best[0]) if len(best) else None)

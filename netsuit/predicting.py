"""Runs the predictor for the library, the command line and the dashboard."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache, cached_property

import numpy as np

from netsuit.methods import from_location, planning, predictor
from netsuit.methods.filling import estimates_by, fill, find_method, fit, stored_predictor
from netsuit.methods.named_model import NamedModel
from netsuit.network.arrays import Ints
from netsuit.network.errors import InputError
from netsuit.network.estimates import Estimates, Intervals, from_matrices, no_estimates
from netsuit.network.hosts import Hosts
from netsuit.network.inspection import Reading
from netsuit.network.limits import MAX_MATRIX_HOSTS
from netsuit.network.links import Links
from netsuit.network.network import Network
from netsuit.network.options import Options
from netsuit.network.plans import Goal
from netsuit.numerics.blas import one_blas_thread
from netsuit.numerics.models import PlacesHosts
from netsuit.readers import Source
from netsuit.readers.requests import find_pairs, read_pairs
from netsuit.report.answers.new_host import NewHost
from netsuit.report.answers.unbuilt import why_untold
from netsuit.report.exports.completed import Completed

__all__ = [
    "NamedModel",
    "Prediction",
    "by_fitting",
    "by_placing",
    "new_host",
    "new_site",
    "stored_model",
]

Wanted = Source | Iterable[Sequence[str]] | None


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Prediction(Completed):
    """`placed` names the hosts that were added to a model, and `warnings` are about the input."""

    kept: Callable[[], NamedModel] = field(repr=False)
    placed: Sequence[str] = ()
    warnings: Sequence[str] = ()

    @cached_property
    def model(self) -> NamedModel:
        return self.kept()


def by_fitting(reading: Reading, method: str, options: Options, wanted: Wanted) -> Prediction:
    """The fit waits until it is needed, if the network is complete or too large to write out."""
    network, warnings = reading.network, [n.text for n in reading.inspection.notes if n.suspicious]
    links, hosts, sites = network.links, network.with_unbuilt, network.unbuilt_sites
    chosen, asked = find_method(method), _asked(wanted, hosts)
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

    def gaps(first: Ints, second: Ints) -> Intervals:
        return prepared()(first, second)

    def kept() -> NamedModel:
        if not isinstance(model := fitted(), PlacesHosts):
            raise InputError("Only the method netsuit has a model to keep.")
        named = NamedModel(network.hosts, model, (links,), network.absent)
        return named.with_locations(hosts.among(sites))

    if not network.unbuilt:
        return Prediction(hosts.names, links, gaps, asked, kept=kept, warnings=warnings)
    located = from_location.fit(hosts.locations, links, gaps, sites)
    estimates = from_location.with_sites(
        gaps, np.arange(len(hosts)) >= len(network), lambda: located
    )
    padded, unbuilt = links.padded(len(hosts)), located.unbuilt
    return Prediction(hosts.names, padded, estimates, asked, unbuilt, kept=kept, warnings=warnings)


def by_placing(
    model: NamedModel, pings: Network | None, wanted: Wanted, listed: Hosts | None = None
) -> Prediction:
    """Unless others are `wanted`, the pairs to list are those with a host that was added.

    The `listed` hosts bring their locations.
    """
    placed, before = [], len(model.hosts)
    if pings is not None:
        model = model.with_hosts(pings)
        numbers = model.hosts.numbers_of(pings.hosts)
        placed = [host for host in numbers if model.fitted.was_placed(host)]
        if not placed:
            raise InputError(
                "The model knows all these hosts well, so there is none to place. To learn from "
                "new measurements of them, fit a model to the old and the new files together."
            )
        listed = pings.with_unbuilt
    if listed:
        model = model.with_locations(listed)
    added = [*dict.fromkeys([*placed, *range(before, len(model.hosts))])]
    asked = _asked(wanted, model.hosts) or (_pairs_with(added, len(model.hosts)) if added else None)
    names = [model.names[host] for host in placed]
    return Prediction(
        model.names,
        model.links,
        model.estimates,
        asked,
        model.unbuilt if model.is_unbuilt.any() else None,
        kept=lambda: model,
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


def plan(network: Network, goal: Goal, most: int, seed: int) -> planning.Probes:
    """Up to `most` unmeasured pairs for each host to probe."""
    links = network.links
    if links.share == 1:
        raise InputError("Every pair has been measured, so there is nothing to plan.")
    with one_blas_thread():
        model = predictor.predict(links, seed)
        if goal == "nearest":
            return planning.for_nearest(
                links, model, network.senders, most, np.random.default_rng(seed)
            )
        pairs = predictor.plan_probes(links, model, most * links.hosts, seed)
    return planning.shared_out(*pairs, network.senders, most)


def stored_model(hosts: Hosts, arrays: Mapping[str, np.ndarray], absent: Hosts) -> NamedModel:
    """From the arrays of a report."""
    links = Links.from_arrays(len(hosts), arrays)
    return NamedModel.of(hosts, links, stored_predictor(arrays), absent)


def new_host(model: NamedModel, typed: Mapping[str, float]) -> NewHost:
    """From its RTTs to some of the model's hosts, whose names are as people type them."""
    pings: dict[int, float] = {}
    for name, ms in typed.items():
        if (host := model.hosts.find(name)) in pings:
            raise InputError(f"Two names stand for “{model.names[host]}”. Write it one way.")
        pings[host] = ms
    hosts, name = len(model.names), _free_name(model)
    grown = model.with_host(name, {model.names[host]: ms for host, ms in pings.items()})
    measured, best = np.full(hosts, np.nan), grown.fitted.next_probes(hosts)
    measured[list(pings)] = list(pings.values())
    found = grown.estimates(np.full(hosts, hosts), np.arange(hosts))
    return NewHost(measured, found, int(best[0]) if len(best) else None)


def new_site(model: NamedModel, latitude: float, longitude: float) -> NewHost:
    """From its location alone. Raises InputError where that cannot tell."""
    hosts = len(model.names)
    grown = model.with_site(_free_name(model), latitude, longitude)
    site = grown.unbuilt.among(np.array([hosts]))
    if not len(site.told):
        raise InputError(f"netsuit cannot tell from this location. {why_untold(site)}")
    found = grown.estimates(np.full(hosts, hosts), np.arange(hosts))
    return NewHost(np.full(hosts, np.nan), found, int(site.nearest[0]), site.test)


def _free_name(model: NamedModel) -> str:
    name = "The new host"
    while model.hosts.matches(name):
        name += "′"
    return name

"""From what the readers found to the network that analyses start from, and an account of it."""

from collections import Counter
from dataclasses import replace

import numpy as np

from netsuit.events.present import bring_up_to_date
from netsuit.network.combining import Combined, combine, series_of
from netsuit.network.errors import InputError
from netsuit.network.grouped import median
from netsuit.network.inspection import Input, Inspection, Note, Reading, counted, note
from netsuit.network.limits import MIN_HOSTS
from netsuit.network.network import Network
from netsuit.network.read_options import ReadOptions
from netsuit.network.warnings import warnings

_CORNER = 6
_STATISTICS = {"median": "median", "mean": "mean", "min": "minimum", "max": "maximum"}


def prepare(
    found: Input, options: ReadOptions, *, mesh: bool = True, present: bool = True
) -> Reading:
    """For a series, the links are those of the `present`, or else of all times together.

    The samples of `found` are numbered anew in place.
    """
    combined = combine(found.samples, len(found.hosts), options)
    network, pairs = _network(found, combined, mesh), combined.pairs
    notes = [*found.notes, *_combining_notes(combined, options)]
    notes += counted("Hosts with no measurement, dropped", network.silent.names)
    snapshots, time = found.snapshots, found.samples.time
    if snapshots and (series := series_of(found.samples, snapshots.times, len(network), options)):
        network = replace(network, series=series)
        notes.append(snapshots.note)
        if present:
            notes += bring_up_to_date(network.links, series, options.samples)
            pairs = network.links.between(series.first, series.second)
    else:
        found.samples.snapshot = None
        if time is not None and np.ptp(time) > 0:
            notes.append(note("Measurements of different times were combined into one snapshot."))

    size = len(network)
    corner = network.links.among(np.arange(min(size, _CORNER))).matrix
    inspection = Inspection(
        **found.facts,
        hosts=size,
        measured_pairs=len(pairs),
        measured_share=len(pairs) / (size * (size - 1) / 2),
        median_rtt_ms=median(pairs),
        min_rtt_ms=pairs.min(),
        max_rtt_ms=pairs.max(),
        asymmetry=combined.asymmetry,
        snapshots=len(network.series) if network.series else 1,
        notes=(*notes, *warnings(network, pairs)),
        groups=Counter(filter(None, network.groups)),
        corner_names=network.names[:_CORNER],
        corner_ms=np.where(np.isnan(corner), np.array(None), corner).tolist(),
    )
    return Reading(network, inspection)


def _network(found: Input, combined: Combined, mesh: bool) -> Network:
    links, has_rtts = combined.links, combined.links.degrees > 0
    if not has_rtts.any():
        raise InputError(
            "No RTT is left. Check the unit, leave out fewer hosts, or allow a larger RTT."
        )
    if mesh and (left := has_rtts.sum()) < MIN_HOSTS:
        raise InputError(f"Only {left} hosts have RTTs, and at least {MIN_HOSTS} are needed.")
    linked, silent = np.flatnonzero(has_rtts), np.flatnonzero(~has_rtts & ~found.excluded)
    hosts = found.hosts
    if not has_rtts.all():
        links, hosts = links.among(linked), hosts.among(linked)
        # The samples of hosts that were left out hold nothing, so any host can stand for those.
        numbers = np.zeros(len(has_rtts), np.int32)
        numbers[np.r_[linked, silent]] = np.arange(len(linked) + len(silent))
        found.samples.renumber(numbers)
    return Network(hosts, links.in_best_form(), None, found.samples, found.hosts.among(silent))


def _combining_notes(combined: Combined, options: ReadOptions) -> list[Note]:
    samples, directions = _STATISTICS[options.samples], _STATISTICS[options.directions]
    return [
        *counted(f"Repeated samples, combined by their {samples}", combined.repeated_samples),
        *counted(
            f"Pairs whose directions differ, combined by their {directions}",
            combined.differing_pairs,
        ),
        *counted("Pairs measured in one direction, used for both", combined.one_way_pairs),
    ]

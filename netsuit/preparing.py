"""From what the readers found to the network that analyses start from, and an account of it."""

from collections import Counter

import numpy as np

from netsuit.events.present import the_present
from netsuit.network.arrays import Bools, Ints, pair_keys
from netsuit.network.combining import Combined, combine
from netsuit.network.errors import InputError
from netsuit.network.grouped import median
from netsuit.network.history import History
from netsuit.network.hosts import Hosts
from netsuit.network.inspection import Input, Inspection, Note, Reading, counted, note
from netsuit.network.limits import MAX_UNBUILT, MIN_HOSTS
from netsuit.network.network import Network
from netsuit.network.read_options import ReadOptions
from netsuit.network.samples import Samples
from netsuit.network.series import Series
from netsuit.network.warnings import warnings

_CORNER = 6
_STATISTICS = {"median": "median", "mean": "mean", "min": "minimum", "max": "maximum"}
# One list that was cut into files, or one sweep, takes less than this.
_LEAST_SERIES_SECONDS = 3600
_PAUSE_RATIO = 3


def history(found: Input, options: ReadOptions, *, after: float = np.nan) -> History:
    """Its snapshots, or all of it as one. Unlike a network, that may have no RTT.

    A brief run that comes long `after` an earlier snapshot is one, as it would be in their series.
    """
    if found.snapshots:
        times = found.snapshots.times
        series = Series.of(found.samples, times, len(found.hosts), options.samples)
        recurs = len(series.rtt) > len(series.source) or not np.diff(series.starts).all()
        is_run = times[0] - after > _PAUSE_RATIO * (span := np.ptp(times))
        if options.snapshots or span >= _LEAST_SERIES_SECONDS or (recurs and not is_run):
            return History(found.hosts, series)
    found.samples.snapshot, times = None, np.array([found.began], float)
    return History(found.hosts, Series.of(found.samples, times, len(found.hosts), options.samples))


def prepare(found: Input, options: ReadOptions, *, mesh: bool = True) -> Reading:
    """For a series, the network is that of the present. The samples are numbered anew in place."""
    samples, notes, series = found.samples, [*found.notes], None
    gone = np.zeros(len(found.hosts), bool)
    if found.snapshots and len((past := history(found, options)).series) > 1:
        series = past.series
        samples, gone, told = _present(past, samples)
        notes += [found.snapshots.note, *told]
    elif samples.time is not None and np.ptp(samples.time) > 0:
        notes.append(note("Measurements of different times were combined into one snapshot."))
    combined = combine(samples, len(found.hosts), options)
    unmeasured = np.flatnonzero((combined.links.degrees == 0) & ~found.excluded & ~gone)
    blank, listed, told = _unbuilt(found, unmeasured)
    network, pairs = _network(found, combined, series, mesh, blank, listed), combined.pairs
    dropped = found.hosts.among(np.setdiff1d(unmeasured, blank)).names
    notes += _combining_notes(combined, options)
    notes += counted("Hosts with no measurement, dropped", dropped) + told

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
        located_hosts=len(network.hosts.located),
        notes=(*notes, *warnings(network, pairs)),
        groups=Counter(filter(None, network.groups)),
        corner_names=network.names[:_CORNER],
        corner_ms=np.where(np.isnan(corner), np.array(None), corner).tolist(),
    )
    return Reading(network, inspection)


def _present(past: History, samples: Samples) -> tuple[Samples, Bools, list[Note]]:
    """What describes the network now, and the hosts that are no longer part of it."""
    series, (gone, outdated, outage, dead_pairs) = past.series, the_present(past)
    ever = np.bincount(series.direction, series.rtt > 0, len(series.source)) > 0
    gone &= np.isin(np.arange(series.hosts), [series.source[ever], series.target[ever]])
    left = ever & ~gone[series.source] & ~gone[series.target]
    if gone.any() and len(np.union1d(series.source[left], series.target[left])) < MIN_HOSTS:
        gone, left, outage = np.zeros_like(gone), ever, True
    text = "Too little answers in the latest snapshot. This is the network as it last was."
    notes = [note(text, suspicious=True)] if outage else []
    what = "Pairs that no longer answer, described by their last RTTs"
    notes += counted(what, dead_pairs, suspicious=True)
    if gone.any() or outdated.any():
        samples = series.entries(left[series.direction] & ~outdated)
    names = past.hosts.among(np.flatnonzero(gone)).names
    changed = np.unique(series.direction[outdated])
    pairs = np.unique(pair_keys(series.source[changed], series.target[changed], series.hosts))
    notes += counted(
        "Hosts that were lost or have left, and so are left out", names, suspicious=True
    )
    notes += counted("Pairs with a lasting change, described by their RTTs since then", len(pairs))
    return samples, gone, notes


def _unbuilt(found: Input, unmeasured: Ints) -> tuple[Ints, Hosts, list[Note]]:
    """The sites that are not built yet: hosts whose RTTs are blank, and those that are only listed.

    A host that was pinged, even in vain or in an earlier snapshot, is down and not unbuilt.
    """
    blank, samples = np.intersect1d(unmeasured, found.hosts.located), found.samples
    if len(blank):
        pinged = samples.counts[0] > 0
        for end in samples.source, samples.target:
            blank = np.setdiff1d(blank, np.broadcast_to(end, pinged.shape)[pinged])
    names = found.hosts.among(blank).names + found.listed.names
    if len(names) > MAX_UNBUILT:
        what = f"Located hosts with no RTT, ignored as they are more than {MAX_UNBUILT:,}"
        return blank[:0], Hosts(), counted(what, names)
    what = "Hosts with a location and no RTT, taken for sites that are not built yet"
    return blank, found.listed, counted(what, names)


def _network(
    found: Input, combined: Combined, series: Series | None, mesh: bool, blank: Ints, listed: Hosts
) -> Network:
    links, has_rtts = combined.links, combined.links.degrees > 0
    if not has_rtts.any():
        raise InputError(
            "No RTT is left. Check the unit, leave out fewer hosts, or allow a larger RTT."
        )
    if mesh and (left := has_rtts.sum()) < MIN_HOSTS:
        raise InputError(f"Only {left} hosts have RTTs, and at least {MIN_HOSTS} are needed.")
    linked, silent = np.flatnonzero(has_rtts), np.flatnonzero(~has_rtts & ~found.excluded)
    hosts, silent = found.hosts, np.r_[blank, np.setdiff1d(silent, blank)]
    if not has_rtts.all():
        links, hosts = links.among(linked), hosts.among(linked)
    if not has_rtts.all() or listed:
        # The samples of hosts that were left out hold nothing, so any host can stand for those.
        numbers = np.zeros(len(has_rtts), np.int32)
        numbers[linked] = np.arange(len(linked))
        numbers[silent] = len(linked) + len(listed) + np.arange(len(silent))
        found.samples.renumber(numbers)
        series = series and series.renumbered(numbers, len(linked) + len(listed) + len(silent))
    others, unbuilt = Hosts(listed.rows + found.hosts.among(silent).rows), len(listed) + len(blank)
    return Network(hosts, links.in_best_form(), series, found.samples, others, unbuilt)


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

"""From snapshots to a series, and from that to the network as it is now."""

import numpy as np

from netsuit.events import detect
from netsuit.network.arrays import Bools
from netsuit.network.inspection import Note
from netsuit.network.links import LinkList, LinkMatrix, Links
from netsuit.network.read_options import ReadOptions
from netsuit.network.series import Series
from netsuit.readers.combining import combine, one_per_cell
from netsuit.readers.measurements import Measurements
from netsuit.readers.notes import counted
from netsuit.readers.snapshots import HOUR, Snapshots


def series_of(snapshots: Snapshots, kept: Bools, options: ReadOptions) -> Series | None:
    """`kept` marks the hosts that have a measurement."""
    hosts = np.flatnonzero(kept)

    def links_of(parts: list[Measurements]) -> LinkList:
        links = combine(parts, len(kept), options.samples, options.directions).links.listed()
        return links if len(hosts) == len(kept) else links.among(hosts)

    series = Series.of(len(hosts), map(links_of, snapshots.parts), snapshots.times)
    # One list that was cut into files, or one sweep, has no pair twice.
    is_series = len(series.rtt) > len(series.first) or np.ptp(series.times) >= HOUR
    return series if is_series or options.snapshots else None


def bring_up_to_date(links: Links, series: Series, statistic: str) -> list[Note]:
    """Links that changed for good forget their earlier RTTs, if they have later ones.

    `links` are changed in place. A list must be in the order of the series.
    """
    since = detect(series).since
    if not since.any():
        return []
    snapshot, link, rtt = series.history(since > 0)
    recent = snapshot >= since[link]
    now, _ = one_per_cell(len(since), link[recent], rtt[recent], statistic)
    changed = np.flatnonzero(now > 0)
    layer, first, second = links.layer, series.first[changed], series.second[changed]
    if isinstance(links, LinkMatrix):
        layer[first, second] = layer[second, first] = now[changed]
    else:
        layer[changed] = now[changed]
    what = "Pairs with a lasting change, described by their RTTs since then"
    return counted(what, len(changed))

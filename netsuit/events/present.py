"""The network as it is now."""

import numpy as np

from netsuit.events.detector import detect
from netsuit.network.combining import one_per_cell
from netsuit.network.inspection import Note, counted
from netsuit.network.links import LinkMatrix, Links
from netsuit.network.series import Series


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

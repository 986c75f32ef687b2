"""Where the hosts are, how their RTTs follow distance, and which locations cannot be right."""

from collections.abc import Iterator

import numpy as np

from netsuit.network.arrays import Ints
from netsuit.network.locations import LIGHT_MS_PER_KM
from netsuit.numerics.clusters import OUTLIER
from netsuit.report.answers import unbuilt
from netsuit.report.answers.unbuilt import kilometres
from netsuit.report.document.schema import (
    Axis,
    Block,
    KeyFigure,
    Plot,
    PlotSeries,
    Remark,
    Section,
    Style,
    Table,
)
from netsuit.report.document.words import (
    count,
    duration,
    host,
    hosts_named,
    number,
    percent,
    whole,
)
from netsuit.report.sections.shared import charts
from netsuit.studies.geography import DRAWN_LINKS, Geography, Routes

LIGHT = "Light in fibre needs 1 ms for each 100 km, there and back."
SWAPPED = "Latitude and longitude seem to be swapped, as the other way round few RTTs beat light."
NOT_CREDIBLE = (
    "So many RTTs beat light that the locations cannot be trusted. Check their columns, and the "
    "unit of the RTTs."
)
NO_LINE = "The located pairs are too few or too alike in length to tell how RTT follows distance."


def present(study: Geography) -> Section:
    misplaced, test = study.misplaced.worst.first, study.unbuilt.test
    sentences = [SWAPPED] * study.seem_swapped + [_trend(study)]
    if len(misplaced) and study.unbuilt.credible:
        sentences.append(_blame(misplaced))
    return Section(
        finding=" ".join(sentences),
        figures=tuple(_figures(study)),
        blocks=(_map(study), _scatter(study), _misplaced(study), _longest(study), _unbuilt(study)),
        summary={
            "located_hosts": study.located,
            "misplaced_hosts": len(misplaced),
            "unbuilt_sites": len(study.unbuilt.sites),
            "stretch_over_light": study.stretch,
            "location_median_error": test.median_error if test else None,
            "location_p90_error": test.p90_error if test else None,
        },
    )


def _trend(study: Geography) -> str:
    if not study.line:
        return NO_LINE if study.unbuilt.credible else NOT_CREDIBLE
    times = number(study.stretch, 2)
    return f"A typical RTT between cities is {times} times what light in fibre needs."


def _blame(hosts: Ints) -> str:
    wrong = "its location is" if len(hosts) == 1 else "their locations are"
    return f"The RTTs of {hosts_named(hosts)} beat light, so {wrong} probably wrong."


def _figures(study: Geography) -> Iterator[KeyFigure]:
    hosts = count(len(study.clusters.labels), "host")
    yield KeyFigure(label="Located", value=whole(study.located), hint=f"of {hosts}")
    yield KeyFigure(
        label="Misplaced", value=whole(len(study.misplaced.too_fast)), hint="their RTTs beat light"
    )
    if test := study.unbuilt.test:
        yield KeyFigure(
            label="Error from location",
            value=percent(test.median_error),
            hint="typical, with no ping",
        )


def _map(study: Geography) -> Plot:
    def dots(name: str, hosts: Ints, colour: int, style: Style = "solid") -> PlotSeries:
        north, east = study.locations[hosts].T
        return charts.series(name, east, north, colour, style, hosts=hosts)

    shown, misplaced, sites = study.shown, study.misplaced.worst.first, study.unbuilt.sites
    labels = study.clusters.labels[shown]
    present = sorted(set(labels.tolist()), key=lambda label: (label == OUTLIER, label))
    names = charts.cluster_names(study.clusters, present)
    series = [dots(name, shown[labels == at], at) for name, at in zip(names, present, strict=True)]
    series += [dots("Not built", sites, -1, "ring"), dots("Misplaced", misplaced, -1, "cross")]
    sentences = ["Each host has the colour of its cluster, which comes from RTTs alone."]
    if len(misplaced):
        marks = "A cross marks" if len(misplaced) == 1 else "Crosses mark"
        sentences.append(f"{marks} where the file puts {hosts_named(misplaced)}.")
    if nowhere := len(study.clusters.labels) - study.located:
        sentences.append(f"It leaves out {count(nowhere, 'host')} with no location.")
    if len(shown) < study.located:
        sentences.append(f"A random {len(shown):,} hosts are shown.")
    return charts.world_map("world-map", " ".join(sentences), [s for s in series if s.hosts])


def _scatter(study: Geography) -> Block:
    key, title, drawn, line = "rtt-by-distance", "RTT against distance", study.drawn, study.line
    if not len(drawn.km):
        return Remark(key=key, title=title, finding="No measured pair has both ends located.")
    ends = np.array([0, drawn.km.max()])
    wrong = np.isin([drawn.first, drawn.second], study.misplaced.worst.first).any(axis=0)
    series = [
        charts.series(name, drawn.km[own].round(), drawn.rtt[own], colour, "speck")
        for name, own, colour in (("Pairs", ~wrong, 0), ("With a misplaced host", wrong, 1))
        if own.any()
    ]
    series.append(charts.series("Light in fibre", ends, LIGHT_MS_PER_KM * ends, -1, "dot"))
    finding = _trend(study)
    if line:
        series.append(charts.series("Fitted line", ends, line.at(ends), 2, "dot"))
        finding = (
            f"The line starts at {duration(line.base_ms)}, and adds "
            f"{duration(1000 * line.ms_per_km)} for each 1,000 km."
        )
    return Plot(
        key=key,
        title=title,
        finding=finding
        + f" A random {DRAWN_LINKS:,} pairs are shown." * (len(wrong) == DRAWN_LINKS),
        method=f"Distances follow great circles. {LIGHT} The line has the least relative error, "
        "without the misplaced hosts.",
        mark="points",
        x=Axis(title="Distance (km)"),
        y=Axis(title="RTT (ms)", kind="ms"),
        series=tuple(series),
    )


def _km(routes: Routes) -> Ints:
    return routes.km.round().astype(int)


def _misplaced(study: Geography) -> Table:
    too_fast, worst, fastest = study.misplaced
    sentences = []
    if len(too_fast):
        sentences.append(
            f"{host(worst.first[0])} reaches {host(worst.second[0])} in {duration(worst.rtt[0])}, "
            f"where light needs {duration(LIGHT_MS_PER_KM * worst.km[0])}. No estimate rests on "
            "the location of a host in this table."
        )
    if study.undecided:
        sentences.append(
            f"Light is beaten on {count(study.undecided, 'single pair')}, with too little to tell "
            "which end is wrong."
        )
    none = "No RTT beats light." if len(study.drawn.km) else "No pair has both ends located."
    return Table.of(
        "misplaced",
        "Misplaced hosts",
        " ".join(sentences) or none,
        [
            ("Host", "host", worst.first),
            ("Pairs that beat light", "count", too_fast),
            ("Worst with", "host", worst.second),
            ("RTT", "ms", worst.rtt),
            ("Light needs", "ms", LIGHT_MS_PER_KM * worst.km),
            ("Nearest by RTT", "host", fastest.second),
            ("RTT to the nearest", "ms", fastest.rtt),
        ],
        f"{LIGHT} A pair beats it if that holds with its hosts 200 km closer. The host with the "
        "largest share of such pairs is blamed first, and needs two. An anycast address or a "
        "radio link can beat it too, and a wrong location need not.",
    )


def _longest(study: Geography) -> Block:
    key, title, routes = "longest-routes", "Longest for their distance", study.longest
    if not study.line or not len(routes.rtt):
        finding = "No pair lies above the line." if study.line else "There is no line to judge by."
        return Remark(key=key, title=title, finding=finding)
    usual = study.line.at(routes.km)
    return Table.of(
        key,
        title,
        f"{host(routes.first[0])} to {host(routes.second[0])} takes {duration(routes.rtt[0])} for "
        f"{kilometres(routes.km[0])}, where the line says {duration(usual[0])}.",
        [
            ("From", "host", routes.first),
            ("To", "host", routes.second),
            ("Distance (km)", "count", _km(routes)),
            ("RTT", "ms", routes.rtt),
            ("Above the line", "ms", routes.rtt - usual),
        ],
        "Each host's pair that lies furthest above the line, with no host more than twice.",
    )


def _unbuilt(study: Geography) -> Block:
    key, title, found = "unbuilt", "Sites that are not built yet", study.unbuilt
    finding = f"netsuit cannot tell a site's RTTs from its location. {unbuilt.why_untold(found)}"
    if test := found.test:
        finding = (
            f"{unbuilt.tested(test)} A straight line has {percent(test.line_median_error)} and "
            f"{percent(test.line_p90_error)}. A site needs a located host within "
            f"{kilometres(test.reach_km)}."
        )
    if not len(found.sites):
        hint = " To try one, add it to the file of hosts with its location." * bool(test)
        return Remark(key=key, title=title, finding=finding + hint, method=unbuilt.METHOD)
    return Table.of(
        key,
        title,
        finding,
        [
            ("Site", "host", found.sites),
            (
                "Nearest located host",
                "host",
                tuple(int(h) if h >= 0 else None for h in found.nearest),
            ),
            ("Distance (km)", "count", found.km.round()),
            (
                "Its RTTs",
                "text",
                np.where(np.isin(found.sites, found.told), "estimated", "cannot tell"),
            ),
        ],
        unbuilt.METHOD,
    )

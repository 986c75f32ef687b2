"""The coordinates of every method, with their heights and LAT terms, for use elsewhere."""

import numpy as np

from netsuit.network.arrays import widened
from netsuit.report.document.schema import Columns, Section, Table
from netsuit.report.document.words import count
from netsuit.report.sections.shared import charts
from netsuit.studies.positions import SERF_DIMENSION, Fit, Positions


def present(study: Positions) -> Section:
    return Section(
        finding=f"The coordinates of {count(len(study.fits), 'method')} are ready to download, "
        f"with heights and LAT terms. They have {count(study.dimension, 'dimension')}, which you "
        f"can change if you analyse again. Vivaldi always has {SERF_DIMENSION}, as in Consul."
        + charts.DISCONNECTED
        * study.is_disconnected,
        blocks=(_coordinates(study.fits), _errors(study.fits)),
    )


def _coordinates(fits: list[Fit]) -> Table:
    models = [fit.coordinates for fit in fits]
    hosts, width = len(models[0].points), max(model.points.shape[1] for model in models)
    points = np.vstack([widened(model.points, width) for model in models])
    columns: Columns = [
        ("Host", "host", np.tile(np.arange(hosts), len(fits))),
        ("Method", "text", np.repeat([fit.label for fit in fits], hosts)),
        ("Height", "ms", np.concatenate([model.heights for model in models])),
        ("Adjustment", "ms", np.concatenate([model.adjustments for model in models])),
        ("LAT", "ms", np.concatenate([fit.lat_terms for fit in fits])),
        *((f"x{axis + 1}", "ms", values) for axis, values in enumerate(points.T)),
    ]
    return Table.of(
        "all-coordinates",
        "Coordinates, heights and LAT terms",
        "Take two hosts of one method. Their RTT is the straight-line distance, plus both heights, "
        "plus both adjustments. For LAT, then add both LAT terms. Skip either of the last two "
        "steps if its result is not positive.",
        columns,
        "What a method lacks is 0: only Vivaldi has adjustments. A host that a method could not "
        "place has no row.",
        order=np.flatnonzero(~np.isnan(points[:, 0])),
    )


def _errors(fits: list[Fit]) -> Table:
    errors = {"": [fit.plain for fit in fits], " with LAT": [fit.with_lat for fit in fits]}
    columns: Columns = [("Method", "text", [fit.label for fit in fits])]
    for suffix, rows in errors.items():
        columns += [
            (f"Stress{suffix}", "number", [row.stress for row in rows]),
            (f"Median error{suffix}", "share", [row.percentiles[50] for row in rows]),
            (f"p90 error{suffix}", "share", [row.percentiles[90] for row in rows]),
        ]
    return Table.of(
        "coordinate-errors",
        "Errors of these coordinates",
        "The download gives these errors on the measured pairs. Most methods were fitted to those, "
        "so choose a method under Methods, which tests them on unseen pairs.",
        columns,
        f"{charts.STRESS} {charts.RELATIVE_ERROR} Vivaldi's are from one run.",
    )

"""Reads the files of a report. The readers are imported on demand, as only workers need them."""

import numpy as np

from analyses import files
from analyses.models import Report, Upload
from analyses.results import Results
from netsuit.network.errors import AmbiguousInputError, InputError
from netsuit.network.history import History
from netsuit.network.inspection import Input, Reading
from netsuit.network.read_options import ReadOptions
from netsuit.network.series import Series


class OutageError(InputError):
    """Too few replies for a report, which is news to its network."""


def _input(report: Report, options: ReadOptions, *, outage: bool) -> Input:
    from netsuit import readers

    def source(upload: Upload) -> readers.Source:
        return readers.Source(upload.name, files.local_path(upload.path))

    sources = [source(upload) for upload in report.dataset.uploads.filter(holds_rtts=True)]
    hosts = source(report.hosts_file) if report.hosts_file else None
    return readers.read(sources, options, hosts, outage=outage)


def read(report: Report) -> Reading:
    from netsuit.preparing import prepare

    options = ReadOptions(**report.read_options)
    try:
        return prepare(_input(report, options, outage=False), options)
    except AmbiguousInputError:
        raise
    except InputError as refusal:
        try:
            outage(report)
        except InputError:
            raise refusal from None
        raise OutageError(str(refusal)) from None


def outage(report: Report) -> History:
    from netsuit.preparing import history

    options = ReadOptions(**report.read_options)
    return history(_input(report, options, outage=True), options)


def stored(results: Results) -> History:
    """As `outage` would give it, without reading the files again."""
    network, measured_at = results.network, results.inspection.measured_at
    history, samples = network.history, network.samples
    if network.series:
        return history
    if samples and (statistic := ReadOptions(**results.report.read_options).samples) != "median":
        series = Series.of(samples, history.series.times, len(history.hosts), statistic)
        history = History(history.hosts, series)
    if not measured_at:
        return history
    # A night has the same moment alone as in a series: the one at which it began.
    times = samples.time if samples else None
    return history.dated(measured_at.timestamp() if times is None else float(np.nanmin(times)))

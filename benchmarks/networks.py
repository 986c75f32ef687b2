"""A network's pages and uploads, at 10,000 snapshots beside 100. Each snapshot has a report."""

from collections.abc import Callable
from contextlib import ExitStack
from functools import partial
from itertools import count

import numpy as np
import polars as pl

from benchmarks.bench import Bench, row, seconds
from tests.events.worlds import add, quiet
from tests.services import Visitor, manage, serving, wait_for

HOSTS, SIZES = 20, (10_000, 100)
# Each copy has the rows of the first report, and none of its files.
COPY_REPORTS = """
import uuid
from django.db import transaction
report = Report.objects.get()
dataset, rows = report.dataset, [report.uploads.get(), *report.jobs.all()]
with transaction.atomic():
    for snapshot in Snapshot.objects.filter(report=None):
        dataset.pk, report.pk = uuid.uuid4(), uuid.uuid4()
        report.dataset, report.moment, report.first_moment = dataset, *[snapshot.moment] * 2
        for row in rows:
            row.pk, row.report_id, row.dataset_id = None, report.pk, dataset.pk
        for row in dataset, report, rows[0]:
            row.save(force_insert=True)
        Job.objects.bulk_create(rows[1:])
        Snapshot.objects.filter(pk=snapshot.pk).update(report=report)
"""


def _hours(stack: np.ndarray, first: int) -> dict[str, bytes]:
    hour, source, target = np.nonzero(stack > 0)
    columns = {"time": 1_700_000_000 + 3600 * (first + hour), "source": source, "target": target}
    table = pl.DataFrame(columns | {"rtt_ms": stack[stack > 0]})
    return {"files": table.write_csv(float_precision=3).encode()}


def _steps(bench: Bench, size: int, stack: ExitStack) -> dict[str, Callable[[], object]]:
    (folder := bench.folder / f"network-{size}").mkdir()
    server = stack.enter_context(serving(folder))
    visitor, rtt = Visitor(server.link), quiet(size + 2 * bench.repeats, HOSTS, seed=bench.seed)
    add(rtt[size - 10 :], [3], 30)
    api, route = visitor.api(), f"{server.url}/api/v1/networks/mesh"

    def upload(first: int, hours: int = 1) -> None:
        api.post(f"{route}/snapshots", files=_hours(rtt[first : first + hours], first))
        wait_for(lambda: api.get(f"{route}?limit=0").json()["state"] == "done", "it", 3600, 0.02)

    reports = f"{server.url}/api/v1/reports"
    visitor.finish(api.post(reports, {"network": "mesh"}, files=_hours(rtt[:1], 0)).json()["url"])
    row(f"Taking {size:,} snapshots at once", seconds(partial(upload, 1, size - 1)))
    manage(server.env, "shell", "--verbosity", 0, "-c", COPY_REPORTS)
    page, hours = f"{server.url}/networks/mesh/", count(size)
    requests = {
        "The network's page": partial(visitor.get, page),
        "The home page": partial(visitor.get, server.url),
        "Its API route": partial(api.get, route),
        "Its metrics": partial(api.get, f"{route}/metrics"),
        "Look up, a host": partial(visitor.get, f"{page}lookup/?host=3"),
        "Look up, a pair": partial(visitor.get, f"{page}lookup/?host=3&other=4"),
    }
    steps = {name: lambda get=get: get().raise_for_status() for name, get in requests.items()}
    return steps | {"An upload, until its events": lambda: upload(next(hours))}


def networks(bench: Bench) -> None:
    with ExitStack() as stack:
        many, few = (_steps(bench, size, stack) for size in SIZES)
        for name in many:
            ours, theirs = bench.best(many[name], few[name])
            row(f"{name}, {SIZES[0]:,} snapshots", ours, f"{SIZES[1]} snapshots", theirs)

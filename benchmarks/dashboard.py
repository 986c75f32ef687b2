"""The dashboard in a real browser, and its pages and downloads over HTTP."""

import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path

from playwright.sync_api import Page, sync_playwright

from benchmarks.bench import Bench, process, row, seconds
from benchmarks.numerics import ANALYZE_CORE
from netsuit.report.registry import CORE, GRADES
from tests.browser.conftest import QUIET
from tests.browser.steps import wait_until_drawn
from tests.services import Service, manage, serving

# Each copy has the jobs of the first report, and none of its files.
COPY_REPORTS = """
import uuid
report = Report.objects.earliest("created")
jobs = list(report.jobs.all())
for _ in range({} - Report.objects.count()):
    report.pk = uuid.uuid4()
    report.save(force_insert=True)
    for job in jobs:
        job.pk, job.report = None, report
    Job.objects.bulk_create(jobs)
"""
PATHS = (
    "",
    "analysis/methods/",
    "lookup/?a=0&b=1",
    "clustering/rtt-heatmap/zoom.json?top=0&bottom=240&left=0&right=240",
    "embedding/coordinates.csv",
    "report.json",
    "report.html",
    "full-matrix.csv",
    "full-pairs.csv",
)


@contextmanager
def dashboard(bench: Bench) -> Iterator[tuple[Service, Page]]:
    shutil.rmtree(bench.folder / "data", ignore_errors=True)
    with serving(bench.folder) as server, sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=QUIET)
        page = browser.new_page(viewport={"width": 1400, "height": 900})
        page.set_default_timeout(3_600_000)
        page.goto(server.link)
        yield server, page


def upload(page: Page, path: Path, keys: tuple[str, ...] = CORE) -> None:
    """From choosing the file until the page lists these analyses as done."""
    page.set_input_files("input[name=files]", path)
    page.get_by_role("button", name="Analyse", exact=True).click()
    for key in keys:
        page.locator(f"#contents [href$='/{key}/']:not(:has(.dot))").wait_for(state="attached")


def finished(server: Service, page: Page, path: Path) -> str:
    page.goto(server.url)
    upload(page, path)
    wait_until_drawn(page)
    return page.url


def browser(bench: Bench) -> None:
    with dashboard(bench) as (server, page):
        for hosts in (500, 2500):
            path, times = bench.matrix(hosts), {CORE: [], (GRADES,): []}
            for _ in range(bench.repeats):
                for keys, taken in times.items():
                    page.goto(server.url)
                    taken.append(seconds(partial(upload, page, path, keys)))
                    wait_until_drawn(page)
            core, grades = map(min, times.values())
            (command,) = bench.best(partial(process, *ANALYZE_CORE, path))
            row(f"Upload to core report, {hosts:,} hosts", core, "command line", command)
            row(f"Upload to final grades, {hosts:,} hosts", grades, "core report", core)


def drawing(bench: Bench) -> None:
    with dashboard(bench) as (server, page):

        def draw(url: str) -> None:
            page.goto(url)
            wait_until_drawn(page)

        large, small = (finished(server, page, bench.matrix(hosts)) for hosts in (10_000, 500))
        ours, theirs = bench.best(partial(draw, large), partial(draw, small))
        size = len(page.request.get(large).body()) / 1e6
        row(f"Drawing a report of 10,000 hosts, {size:.2f} MB", ours, "500 hosts", theirs)


def each_page(bench: Bench) -> None:
    with dashboard(bench) as (server, page):
        for hosts in (250, 2500):
            url = finished(server, page, bench.matrix(hosts))
            for path in PATHS:
                (took,) = bench.best(partial(page.request.get, url + path))
                row(f"GET {path.partition('?')[0] or 'report'}, {hosts:,} hosts", took)
        for reports in (100, 1000):
            manage(server.env, "shell", "-c", COPY_REPORTS.format(reports))
            row(f"Home, {reports:,} reports", *bench.best(partial(page.request.get, server.url)))

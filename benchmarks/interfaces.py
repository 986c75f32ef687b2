"""Each feature through the library, the command line, the API and the browser.

The server answers from a stored report. The library and the command line start from the file, or
from a saved model to add a host.
"""

import re
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import requests
from playwright.sync_api import Page

import netsuit
from benchmarks.bench import Bench, process, seconds
from benchmarks.changes import write_series
from benchmarks.dashboard import dashboard, finished, upload
from netsuit.report.registry import CHANGES
from tests.browser.steps import wait_until_drawn
from tests.services import NETSUIT, Service

# The hosts of a network with 32 probes each, and of a series of complete snapshots.
SIZES, SNAPSHOTS = ((60, 60), (2000, 500)), 10
PINGS = {"1": 20.0, "2": 90.0, "3": 150.0}


class Api:
    def __init__(self, server: Service, page: Page) -> None:
        page.goto(f"{server.url}/account/")
        page.locator("form[action$='tokens/'] [name=name]").fill("benchmark")
        page.keyboard.press("Enter")
        self._url, self._session = f"{server.url}/api/v1/reports", requests.Session()
        self._session.trust_env = False
        self._session.headers["Authorization"] = f"Bearer {page.input_value('input[readonly]')}"

    def call(self, method: str, path: str, **content: Any) -> Any:
        response = self._session.request(method, self._url + path, **content)
        response.raise_for_status()
        return response.json()

    def wait(self, report: str, job: str = "") -> None:
        """For one job, or for all."""
        while (found := self.call("GET", report))["state"] == "running":
            if any((each["key"], each["state"]) == (job, "done") for each in found["jobs"]):
                return
            time.sleep(0.1)

    def upload(self, path: Path, job: str = "") -> str:
        report = "/" + self.call("POST", "", files={"files": path.read_bytes()})["id"]
        self.wait(report, job)
        return report

    def place(self, report: str, key: str, count: int) -> None:
        self.call("POST", f"{report}/placement", json={key: count})
        self.wait(report)
        self.call("GET", f"{report}/placement/{key}")

    def wait_until_idle(self) -> None:
        for report in self.call("GET", ""):
            self.wait(f"/{report['id']}")


def _place_in(page: Page, url: str, key: str, count: int) -> None:
    page.goto(f"{url}placement/{key}/")
    page.fill(f"[name={key}]", str(count))
    with page.expect_navigation():
        page.get_by_role("button", name="Find the best").click()
    wait_until_drawn(page)


def _add_host_in(page: Page, url: str) -> None:
    page.goto(f"{url}add-host/")
    page.fill("#pings", "\n".join(f"{host} {ms}" for host, ms in PINGS.items()))
    page.get_by_role("button", name="Estimate").click()
    page.get_by_role("button", name="Download as CSV").wait_for()


def _changes_in(server: Service, page: Page, path: Path) -> None:
    page.goto(server.url)
    upload(page, path, (CHANGES,))


def interfaces(bench: Bench) -> None:
    command = partial(process, NETSUIT)
    model, pings = bench.folder / "model.npz", bench.folder / "pings.csv"
    pings.write_text("source,target,rtt_ms\n" + "".join(f"new,{h},{t}\n" for h, t in PINGS.items()))
    print("\n| Seconds | Hosts | Library | Command line | API | Browser |\n" + "|---" * 6 + "|")
    with dashboard(bench) as (server, page):
        api = Api(server, page)

        def compare(feature: str, hosts: int, *ways: Callable[[], Any]) -> None:
            def alone(way: Callable[[], Any]) -> float:
                api.wait_until_idle()
                return seconds(way)

            least = (min(alone(way) for _ in range(bench.repeats)) for way in ways)
            print(f"| {feature} | {hosts:,} |", *(f"{took:.2g} |" for took in least), flush=True)

        for hosts, series_hosts in SIZES:
            path, series = bench.probes(hosts), write_series(bench, series_hosts, SNAPSHOTS)
            url = finished(server, page, path)
            report = "/" + re.findall("[^/]+", url)[-1]
            netsuit.predict(path).model.save(model)
            compare(
                "Whole report",
                hosts,
                partial(netsuit.analyze, path),
                partial(command, "analyze", path),
                partial(api.upload, path),
                partial(finished, server, page, path),
            )
            for key, count in ("sites", 5), ("replicas", 3):
                compare(
                    f"{count} {key}",
                    hosts,
                    partial(netsuit.place, path, **{key: count}),
                    partial(command, "place", path, f"--{key}", count),
                    partial(api.place, report, key, count),
                    partial(_place_in, page, url, key, count),
                )
            compare(
                "Adding a host",
                hosts,
                lambda: list(netsuit.predict(pings, model=model).pairs_csv()),
                partial(command, "predict", pings, "--model", model),
                partial(api.call, "POST", f"{report}/new-host", json={"pings": PINGS}),
                partial(_add_host_in, page, url),
            )
            compare(
                f"Changes in {SNAPSHOTS} snapshots",
                series_hosts,
                partial(netsuit.changes, series),
                partial(command, "changes", series),
                partial(api.upload, series, CHANGES),
                partial(_changes_in, server, page, series),
            )

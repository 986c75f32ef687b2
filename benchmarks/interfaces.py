"""Each feature through the library, the command line, the API and the browser.

The server answers from a stored report. The library and the command line start from the file, or
from a saved model to add a host, or from a finished report to export it.
"""

import re
import shutil
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import requests
from playwright.sync_api import Page

import netsuit
from benchmarks.bench import Bench, process, seconds
from benchmarks.changes import write_series
from benchmarks.dashboard import dashboard, finished, upload
from netsuit.report.registry import CHANGES
from tests.browser.steps import wait_until_drawn
from tests.services import NETSUIT, Service

# Of a network with 32 probes each, and of a series of complete snapshots.
HOSTS, SERIES_HOSTS, SNAPSHOTS = 2000, 500, 10
PINGS_MS = 20.0, 90.0, 150.0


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


def _add_host_in(page: Page, url: str, pings: dict[str, float]) -> None:
    page.goto(f"{url}add-host/")
    page.fill("#pings", "\n".join(f"{host} {ms}" for host, ms in pings.items()))
    page.get_by_role("button", name="Estimate").click()
    page.get_by_role("button", name="Download as CSV").wait_for()


def _changes_in(server: Service, page: Page, path: Path) -> None:
    page.goto(server.url)
    upload(page, path, (CHANGES,))


def _typical(rtt: np.ndarray) -> np.ndarray:
    return np.full(rtt.shape, np.nanmedian(rtt))


def _features(
    bench: Bench, path: Path, server: Service, page: Page, api: Api
) -> dict[str, list[Callable[[], Any] | None]]:
    """Each through the library, the command line, the API and the browser, where it has them."""
    command, url = partial(process, NETSUIT), finished(server, page, path)
    report, analysed = "/" + re.findall("[^/]+", url)[-1], netsuit.analyze(path)
    model, pings, saved, splits = (
        bench.folder / name for name in ("model", "pings", "json", "splits")
    )
    fitted = netsuit.predict(path)
    fitted.model.save(model)
    typed = dict(zip(fitted.names, PINGS_MS, strict=False))
    pings.write_text("source,target,rtt_ms\n" + "".join(f"new,{h},{t}\n" for h, t in typed.items()))
    saved.write_text(analysed.to_json())
    shutil.rmtree(splits, ignore_errors=True)
    splits.mkdir()
    for name, rtt in netsuit.splits(path).items():
        np.savetxt(splits / name, _typical(rtt), "%.3f", ",")

    def placing(key: str, count: int) -> list[Callable[[], Any] | None]:
        return [
            partial(netsuit.place, path, **{key: count}),
            partial(command, "place", path, f"--{key}", count),
            partial(api.place, report, key, count),
            partial(_place_in, page, url, key, count),
        ]

    def download(name: str) -> Callable[[], Any]:
        return lambda: page.request.get(url + name, fail_on_status_code=True)

    return {
        "Whole report": [
            partial(netsuit.analyze, path),
            partial(command, "analyze", path),
            partial(api.upload, path),
            partial(finished, server, page, path),
        ],
        "5 sites": placing("sites", 5),
        "3 replicas": placing("replicas", 3),
        "Adding a host": [
            lambda: list(netsuit.predict(pings, model=model).pairs_csv()),
            partial(command, "predict", pings, "--model", model),
            partial(api.call, "POST", f"{report}/new-host", json={"pings": typed}),
            partial(_add_host_in, page, url, typed),
        ],
        "The full matrix": [
            lambda: list(netsuit.predict(path).matrix_csv()),
            partial(command, "predict", path, "--out", bench.folder / "filled.csv"),
            None,
            download("full-matrix.csv"),
        ],
        "A table": [
            partial(analysed.table, "leaderboard"),
            partial(command, "export", saved, "leaderboard", "--out", bench.folder / "table.tex"),
            partial(api.call, "GET", f"{report}/results"),
            download("methods/leaderboard.csv"),
        ],
        "The offline page": [
            partial(netsuit.to_html, analysed),
            None,
            None,
            download("report.html"),
        ],
        "A method of your own": [
            partial(netsuit.analyze, path, only="methods", methods={"Typical": _typical}),
            partial(command, "analyze", path, "--only", "methods", "--estimates", splits),
            None,
            None,
        ],
    }


def interfaces(bench: Bench) -> None:
    print("\n| Seconds | Input | Library | Command line | API | Browser |\n" + "|---" * 6 + "|")
    with dashboard(bench) as (server, page):
        api = Api(server, page)

        def alone(way: Callable[[], Any]) -> float:
            api.wait_until_idle()
            return seconds(way)

        def compare(feature: str, path: Path, ways: list[Callable[[], Any] | None]) -> None:
            least = (way and min(alone(way) for _ in range(bench.repeats)) for way in ways)
            cells = (f"{took:.2g} |" if took else "|" for took in least)
            print(f"| {feature} | {path.name} |", *cells, flush=True)

        for path in *bench.matrices, bench.probes(HOSTS):
            for feature, ways in _features(bench, path, server, page, api).items():
                compare(feature, path, ways)
        series = write_series(bench, SERIES_HOSTS, SNAPSHOTS)
        watching: list[Callable[[], Any] | None] = [
            partial(netsuit.changes, series),
            partial(process, NETSUIT, "changes", series),
            partial(api.upload, series, CHANGES),
            partial(_changes_in, server, page, series),
        ]
        compare("Changes", series, watching)

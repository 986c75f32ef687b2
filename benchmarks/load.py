"""One user's wait while others load the server, beside the same wait on a quiet server."""

import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial

from benchmarks.bench import Bench, row, seconds
from tests.services import Service, Visitor, new_user, request_head, serving, stalled, wait_for

STALLED = 50
PAGE_VIEWS = 20


@contextmanager
def _server(bench: Bench) -> Iterator[tuple[Service, Visitor]]:
    shutil.rmtree(bench.folder / "data", ignore_errors=True)
    with serving(bench.folder) as server:
        yield server, Visitor(server.link)


def stalled_clients(bench: Bench) -> None:
    with _server(bench) as (server, visitor):
        visitor.finish(url := visitor.begin(bench.matrix(1000).read_bytes()))
        pairs = f"{url.removeprefix(server.url)}full-pairs.csv"
        requests = {
            "downloads": request_head("GET", pairs, Cookie=visitor.cookie),
            "requests for Plotly": request_head("GET", "/static/plotly/plotly.min.js") * 8,
        }

        def view() -> None:
            for _ in range(PAGE_VIEWS):
                visitor.get(url).raise_for_status()

        for what, request in requests.items():
            (alone,) = bench.best(view)
            with stalled(server, request, STALLED):
                (loaded,) = bench.best(view)
            work = f"Report page beside {STALLED} stalled {what}"
            row(work, loaded / PAGE_VIEWS, "alone", alone / PAGE_VIEWS)


def taking_turns(bench: Bench) -> None:
    """Beside the others' first jobs, and then beside their longest jobs. The worst run counts."""
    small, large = (bench.matrix(hosts).read_bytes() for hosts in (40, 1000))
    with _server(bench) as (server, busy):
        newcomer = Visitor(new_user(server, "newcomer"))

        def report() -> None:
            newcomer.finish(newcomer.begin(small))

        report()
        (alone,) = bench.best(report)
        urls = [busy.begin(large) for _ in range(10)]
        early = seconds(report)
        wait_for(partial(_is_running, busy, urls, "methods"), "the longest job")
        loaded = max(early, seconds(report))
        row("Report of 40 hosts beside another user's ten of 1,000", loaded, "alone", alone)


def _is_running(visitor: Visitor, urls: list[str], key: str) -> bool:
    return any(visitor.states(url)[key] == "running" for url in urls)

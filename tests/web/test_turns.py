"""Heavy requests wait for each other, and light ones pass them."""

import threading
from concurrent.futures import ThreadPoolExecutor

import pytest
from django.test import Client

from analyses import results, turns
from tests.services import wait_for

REQUESTS = 24


class Taken:
    """Heavy turns that others hold until `free` is set."""

    def __init__(self):
        self.free, self.waiting = threading.Event(), []

    def __enter__(self):
        self.waiting.append(threading.current_thread())
        self.free.wait()

    def __exit__(self, *_):
        pass


@pytest.mark.parametrize("path", ["add-host/", "model.npz", "report.json", "full-pairs.csv"])
def test_light_requests_pass_any_number_of_heavy_ones(client, finished, monkeypatch, path):
    url = finished.get_absolute_url()
    monkeypatch.setattr(turns, "HEAVY", taken := Taken())
    monkeypatch.setattr(results, "HEAVY_BYTES", 0)

    def heavy():
        (own := Client()).cookies.update(client.cookies)
        if path == "add-host/":
            return own.post(url + path, {"pings": "asia-01 12", "download": ""}).getvalue()
        return own.get(url + path).getvalue()

    with ThreadPoolExecutor(REQUESTS) as pool:
        answers = [pool.submit(heavy) for _ in range(REQUESTS)]
        try:
            wait_for(lambda: len(taken.waiting) == REQUESTS, "all of them to wait", 60)
            for light in "/health/database/", "/", url, f"{url}status.json", f"{url}lookup/?a=0":
                assert client.get(light).status_code == 200
            assert not any(answer.done() for answer in answers)
        finally:
            taken.free.set()
    assert {len(answer.result()) for answer in answers} == {len(heavy())}

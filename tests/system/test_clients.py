"""Clients that are slow, greedy or gone harm nobody else."""

import re
import socket
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path

import psutil
import pytest
import requests
from urllib3 import encode_multipart_formdata

from netsuit.network.limits import MIB
from netsuit.site.queues import QUEUES
from tests import services
from tests.networks import csv_bytes
from tests.services import Gate, Visitor, request_head, stalled, wait_for
from tests.system.steps import begin_a_long_job

TIMEOUT_SECONDS = 8
MULTIPART = "multipart/form-data; boundary=part"
FILE_HEAD = b'--part\r\nContent-Disposition: form-data; name="files"; filename="a"\r\n\r\n'


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    folder = tmp_path_factory.mktemp("clients")
    with services.serving(folder, gated=True, client_timeout_seconds=TIMEOUT_SECONDS) as server:
        yield server
    assert "Traceback" not in server.log.read_text()


@pytest.fixture(scope="module")
def visitor(server):
    return Visitor(server.link)


def still_served(server, clients):
    ports = {client.getsockname()[1] for client in clients}
    open_ones = psutil.Process(server.process.pid).net_connections()
    return sum(bool(each.raddr) and each.raddr.port in ports for each in open_ones)


def test_stalled_clients_block_nobody_and_are_dropped(server, visitor):
    # Long names make the download larger than the kernel's buffers, with few hosts.
    url = visitor.upload(csv_bytes(300, names=[f"{'host-' * 20}{at}" for at in range(300)]))
    Gate(server, url, "methods")  # It would only take time.
    visitor.start(url)
    wait_for(lambda: visitor.states(url)["gaps"] == "done", "the full matrix")
    visitor.submit(f"{url}cancel/")
    pairs = f"{url.removeprefix(server.url)}full-pairs.csv"
    upload = {"Cookie": visitor.cookie, "Content_Type": MULTIPART, "Content_Length": 99 * MIB}
    with (
        stalled(server, request_head("GET", pairs, Cookie=visitor.cookie), 10) as downloads,
        stalled(server, request_head("GET", "/static/plotly/plotly.min.js") * 8, 50) as scripts,
        stalled(server, request_head("POST", "/upload/", **upload) + FILE_HEAD, 10) as uploads,
        stalled(server, b"GET / HT", 10) as beginners,
    ):
        clients = [*downloads, *scripts, *uploads, *beginners]
        assert requests.get(f"{server.url}/health/database/").ok
        assert visitor.get(url).ok
        assert still_served(server, clients) == len(clients)
        wait_for(lambda: not still_served(server, clients), "them to be dropped", 60)


@pytest.mark.parametrize("path", ["/api/v1/reports", "/sign-in/", "/upload/", "/static/icon.svg"])
@pytest.mark.parametrize("chunked", [False, True])
def test_a_strangers_gigabyte_is_refused_unread(server, path, chunked):
    framing = {"Transfer_Encoding": "chunked"} if chunked else {"Content_Length": 1024 * MIB}
    claims = {"Cookie": f"netsuit_csrf={'a' * 32}", "Authorization": "Bearer wrong"}
    head = request_head("POST", path, Content_Type=MULTIPART, **claims, **framing)
    with stalled(server, head + b"40000000\r\n" * chunked + FILE_HEAD, 1) as (client,):
        with pytest.raises(ConnectionError):
            client.sendall(bytes(32 * MIB))
        assert re.match(rb"HTTP/1.1 4(01|05|11) ", client.recv(100))


def test_an_upload_spools_in_the_data_folder_and_counts_only_if_whole(server, visitor):
    fields = [("csrfmiddlewaretoken", visitor.cookies["netsuit_csrf"])]
    fields += [("files", ("broken-off.csv", csv_bytes())), ("files", ("b.csv", bytes(4 * MIB)))]
    body, kind = encode_multipart_formdata(fields)
    headers = {"Cookie": visitor.cookie, "Content_Type": kind, "Content_Length": len(body)}
    scratch = Path(server.env["NETSUIT_DATA_DIR"], "scratch")

    def spooled():
        with suppress(FileNotFoundError):
            return sum(file.stat().st_size for file in scratch.glob("*.csv"))

    with stalled(server, request_head("POST", "/upload/", **headers) + body[:-MIB], 1) as (client,):
        wait_for(lambda: (spooled() or 0) > 2 * MIB, "the upload to be spooled", 30)
        client.shutdown(socket.SHUT_WR)
        assert client.recv(100).startswith(b"HTTP/1.1 400 ")
    assert "broken-off" not in visitor.get(server.url).text
    wait_for(lambda: spooled() == 0, "the spool to be removed", 30)


def test_neither_a_head_nor_an_unread_body_puts_a_connection_out_of_step(server):
    health = request_head("GET", "/health/database/")
    refused = request_head("POST", "/static/icon.svg", Content_Length=len(health)) + health
    with stalled(server, request_head("HEAD", "/sign-in/") + health + refused, 1) as (client,):
        answers = client.makefile("rb").read()
    assert re.findall(rb"HTTP/1.1 (\d+)", answers) == [b"200", b"200", b"405"]
    assert b"<html" not in answers


def test_twenty_readers_during_an_analysis_get_no_error(server, visitor):
    url = begin_a_long_job(server, visitor)
    pages = [f"{url}status.json", url, server.url, f"{url}lookup/?a=0&b=1"] * 2

    def read(_):
        return [requests.get(page, cookies=visitor.cookies) for page in pages]

    with ThreadPoolExecutor(20) as readers:
        visits = list(readers.map(read, range(20)))
    assert {response.status_code for visit in visits for response in visit} == {200}
    assert all(visit[0].json()["active"] for visit in visits)
    assert "failed" not in visitor.states(url).values()
    visitor.submit(f"{url}cancel/")


def test_a_small_report_overtakes_another_users_many(server, visitor):
    newcomer = Visitor(services.new_user(server, "newcomer"))
    many = [visitor.upload(csv_bytes(12, seed)) for seed in range(6)]
    gates = [Gate(server, url, "grades") for url in many]
    for url in many:
        visitor.start(url)

    def held():
        return sum(bool(gate.worker()) for gate in gates)

    wait_for(lambda: held() == QUEUES["small"].shared, "the many to take their share of workers")
    assert newcomer.finish(newcomer.begin(csv_bytes(12)))["summary"]["hosts"] == 12
    assert held() == QUEUES["small"].shared
    assert not any(visitor.states(url).get("methods") == "done" for url in many)
    for url in many:
        visitor.submit(f"{url}cancel/")

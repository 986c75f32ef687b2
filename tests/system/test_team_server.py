"""A team server as the manual sets it up: nginx with TLS, PostgreSQL, Redis and a worker."""

import hashlib
import random
import re
import subprocess
from contextlib import ExitStack
from types import SimpleNamespace

import pytest
import requests
from requests.adapters import HTTPAdapter

from netsuit.network.limits import MIB
from tests import services
from tests.networks import csv_bytes
from tests.services import PASSWORD, Visitor, alive, wait_for, worker_processes
from tests.system.steps import begin_a_long_job


@pytest.fixture(scope="module")
def team(tmp_path_factory):
    folder, port = tmp_path_factory.mktemp("team"), services.free_port()
    trusted, url = str(services.certificate(folder)), f"https://localhost:{port}"
    with ExitStack() as stack:
        enter = stack.enter_context
        redis, postgres = enter(services.redis(folder)), enter(services.postgres("a/b?c#d@e"))
        settings = {"url": url, "redis_url": redis.url, "database_url": postgres.url, "gated": True}
        web = enter(services.web(folder, **settings))
        worker = enter(services.worker(folder, **settings))
        enter(services.nginx(folder, port, web))
        owner, files = Visitor(web.link, trusted), folder / "data/files"
        servers = {"web": web, "worker": worker, "postgres": postgres}
        yield SimpleNamespace(url=url, trusted=trusted, owner=owner, files=files, **servers)
    assert "Traceback" not in web.log.read_text() + worker.log.read_text()


class From(HTTPAdapter):
    def __init__(self, address):
        super().__init__()
        self.init_poolmanager(1, 1, source_address=(address, 0))


def test_cookies_are_secure_and_plain_http_is_sent_to_https(team):
    cookies = {cookie.name: cookie.secure for cookie in team.owner.cookies}
    assert cookies == {"netsuit_session": True, "netsuit_csrf": True}
    assert "max-age" in team.owner.get(team.url).headers["Strict-Transport-Security"]
    plain = requests.get(f"{team.web.url}/sign-in/", allow_redirects=False)
    assert plain.headers["Location"].startswith("https://")
    assert (
        requests.get(f"{team.web.url}/health/database/", allow_redirects=False).status_code == 200
    )


def test_wrong_passwords_lock_out_one_address_whatever_it_claims_to_be(team):
    def sign_in(address, password, claimed):
        visitor = Visitor(team.url, team.trusted)
        visitor.mount("https://", From(address))
        form = {"username": "ada", "password": password}
        form["csrfmiddlewaretoken"] = visitor.cookies["netsuit_csrf"]
        headers = {"X-Forwarded-For": claimed}
        return visitor.post(visitor.home, form, headers=headers, allow_redirects=False).status_code

    services.new_user(team.web, "ada", password=PASSWORD)
    for _ in range(5):
        sign_in("127.0.0.2", "wrong", claimed="127.0.0.3")
    assert sign_in("127.0.0.2", PASSWORD, claimed="127.0.0.4") == 429
    assert sign_in("127.0.0.3", PASSWORD, claimed="127.0.0.2") == 302


def test_a_large_upload_arrives_whole_unless_it_is_a_strangers(team):
    content = random.Random(0).randbytes(100 * MIB)
    url = team.owner.submit(f"{team.url}/upload/", files={"files": content})
    (link,) = set(re.findall(r'href="([^"]+/files/\d+/)"', team.owner.get(f"{url}manage/").text))
    stored = team.owner.get(team.url + link).content
    assert hashlib.sha256(stored).digest() == hashlib.sha256(content).digest()
    team.owner.submit(f"{url}delete/")

    stranger = Visitor(team.url, team.trusted)
    assert stranger.post(f"{team.url}/api/v1/reports", files={"files": content}).status_code == 401


def test_a_backup_restores_on_another_server(team, tmp_path):
    report = team.owner.finish(url := team.owner.begin(csv_bytes(12)))
    pg_dump = [services.postgres_program("pg_dump"), *team.postgres.client, "-Fc", "netsuit"]
    dump = subprocess.check_output(pg_dump)
    files = subprocess.check_output(["tar", "-C", team.files.parent, "-c", "files"])

    (tmp_path / "data").mkdir()
    with services.postgres() as postgres:
        pg_restore = [services.postgres_program("pg_restore"), *postgres.client, "-d", "netsuit"]
        subprocess.run(pg_restore, input=dump, check=True)
        subprocess.run(["tar", "-C", tmp_path / "data", "-x"], input=files, check=True)
        with services.web(tmp_path, database_url=postgres.url) as server:
            assert Visitor(server.link).finish(url.replace(team.url, server.url)) == report


@pytest.mark.parametrize("action", ["cancel", "delete"])
def test_a_running_job_is_stopped(team, action):
    owner, before = team.owner, set(team.files.glob("*/*"))
    url = begin_a_long_job(team.web, owner)
    workers = worker_processes(team.worker, "small")
    owner.submit(f"{url}{action}/")
    wait_for(lambda: len(alive(workers)) < len(workers), "its process to end", 30)

    if action == "cancel":
        assert owner.states(url).items() >= {"lat": "done", "methods": "cancelled"}.items()
        owner.submit(f"{url}retry/")
        wait_for(lambda: owner.states(url)["methods"] == "running", "it to run again")
        owner.submit(f"{url}cancel/")
    else:
        assert owner.get(url).status_code == 404
        wait_for(lambda: set(team.files.glob("*/*")) <= before, "its files to go", 30)
        assert owner.finish(owner.begin(csv_bytes(12)))["summary"]["hosts"] == 12

import resource
import signal
import stat
import subprocess
import sys
import sysconfig
import venv
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack

import psutil
import requests
from redis import Redis

from tests import services
from tests.needs import ROOT
from tests.networks import csv_bytes
from tests.services import Visitor, alive, serving, wait_for


def test_jobs_run_through_real_redis_and_ctrl_c_stops_everything(tmp_path):
    with services.redis(tmp_path) as redis, serving(tmp_path, redis_url=redis.url) as server:
        visitor = Visitor(server.link)
        assert visitor.finish(url := visitor.begin(csv_bytes(12)))["summary"]["hosts"] == 12
        assert visitor.get(f"{url}full-pairs.csv").ok  # Polars brings its own handler for Ctrl-C.
        assert Redis.from_url(redis.url).info("commandstats")["cmdstat_lpush"]["calls"] >= 5
        assert not (tmp_path / "data/broker.sqlite3").exists()

        family = psutil.Process(server.process.pid).children(recursive=True)
        assert server.stop(signal.SIGINT) == 0
        wait_for(lambda: not alive(family), "the workers to stop", 10)


def test_defaults_are_safe_and_a_killed_server_leaves_no_worker(tmp_path):
    with serving(tmp_path) as server:
        process = psutil.Process(server.process.pid)
        listens = [c.laddr.ip for c in process.net_connections() if c.status == "LISTEN"]
        assert listens == ["127.0.0.1"]
        assert stat.S_IMODE((tmp_path / "data").stat().st_mode) == 0o700
        assert stat.S_IMODE((tmp_path / "data/secret-key").stat().st_mode) == 0o600
        stranger = Visitor(server.url)
        assert "/sign-in/" in stranger.home
        assert "DEBUG" not in stranger.get(f"{server.url}/nope").text

        command = [services.NETSUIT, "serve", "--port", str(server.port)]
        second = subprocess.run(command, env=server.env, capture_output=True, text=True)
        assert "Choose another with --port" in second.stderr

        family = process.children(recursive=True)
        server.stop(signal.SIGKILL)
        wait_for(lambda: not alive(family), "the workers to stop", 30)


def test_an_installed_wheel_runs_a_job_outside_the_checkout(tmp_path, monkeypatch):
    build = [sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", tmp_path]
    subprocess.run(build, cwd=ROOT, check=True, capture_output=True)
    # A new environment, which borrows the dependencies but not the link to the checkout.
    venv.create(tmp_path / "venv")
    python = tmp_path / "venv/bin/python"
    install = ["install", "--no-deps", "--no-index", next(tmp_path.glob("*.whl"))]
    subprocess.run([sys.executable, "-m", "pip", "--python", python, *install], check=True)
    (site,) = tmp_path.glob("venv/lib/*/site-packages")
    (site / "dependencies.pth").write_text(sysconfig.get_path("purelib"))
    monkeypatch.setattr(services, "NETSUIT", python.with_name("netsuit"))
    monkeypatch.delenv("PYTHONPATH", raising=False)

    with serving(tmp_path) as server:
        visitor = Visitor(server.link)
        for asset in ("netsuit.css", "plotly/plotly.min.js"):
            assert visitor.get(f"{server.url}/static/{asset}").ok
        draft = visitor.upload(csv_bytes())
        wait_for(lambda: visitor.states(draft) == {"read": "done"}, "the job")
        assert len(visitor.get(f"{draft}report.json").json()["hosts"]) == 24
        assert str(site) in services.manage(server.env, "findstatic", "netsuit.css")


def test_two_servers_start_together_on_a_new_folder_with_an_awkward_name(tmp_path):
    folder = tmp_path / "what? 100%20; #1"
    folder.mkdir()
    with ExitStack() as stack, ThreadPoolExecutor() as pool:
        first, second = pool.map(stack.enter_context, [serving(folder), serving(folder)])
        visitor = Visitor(first.link)
        draft = visitor.upload(csv_bytes())
        wait_for(lambda: visitor.states(draft) == {"read": "done"}, "the job")
        assert visitor.get(draft.replace(first.url, second.url)).ok
        assert list(tmp_path.iterdir()) == [folder]
        assert "Traceback" not in first.log.read_text() + second.log.read_text()


def test_a_new_sign_in_link_has_the_servers_port(tmp_path):
    with services.web(tmp_path) as web:
        assert requests.get(f"{web.url}/health/database/").ok  # It has finished starting.
        assert services.manage(web.env, "signin_link").startswith(f"{web.url}/sign-in/")


def test_more_files_than_the_usual_limit_on_open_ones(tmp_path):
    def usual_limit():
        resource.setrlimit(
            resource.RLIMIT_NOFILE, (1024, resource.getrlimit(resource.RLIMIT_NOFILE)[1])
        )

    port, env = services.free_port(), services.environment(tmp_path)
    services.manage(env, "migrate")
    command = [services.NETSUIT, "web", "--port", port]
    with services.Service(command, tmp_path, port, env=env, preexec_fn=usual_limit) as web:
        visitor = Visitor(services.manage(env, "signin_link", "--port", port).strip())
        files = [("files", (f"{number}.csv", csv_bytes())) for number in range(1100)]
        with ThreadPoolExecutor() as pool:
            upload = pool.submit(visitor.submit, f"{visitor.home}upload/", files=files)
            while not upload.done():
                assert requests.get(f"{visitor.home}health/database/").ok
        assert "/reports/" in upload.result()
        assert web.process.poll() is None

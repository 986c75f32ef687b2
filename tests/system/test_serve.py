import os
import resource
import shutil
import signal
import stat
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import psutil
import pytest
import requests
from redis import Redis

from tests import services
from tests.needs import ROOT
from tests.networks import csv_bytes
from tests.services import Visitor, serving, wait_for


def alive(processes):
    _, left = psutil.wait_procs(processes, timeout=0)
    return [each for each in left if each.status() != psutil.STATUS_ZOMBIE]


def test_jobs_run_through_real_redis_and_ctrl_c_stops_everything(tmp_path):
    with services.redis(tmp_path) as redis, serving(tmp_path, redis_url=redis.url) as server:
        visitor = Visitor(server.link)
        assert visitor.finish(visitor.begin(csv_bytes()))["summary"]["hosts"] == 24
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


def test_a_built_wheel_serves_outside_the_checkout(tmp_path):
    build = [sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", tmp_path]
    subprocess.run(build, cwd=ROOT, check=True, capture_output=True)
    shutil.unpack_archive(next(tmp_path.glob("*.whl")), tmp_path / "site", "zip")

    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("PYTHONPATH", str(tmp_path / "site"))
        with serving(tmp_path) as server:
            visitor = Visitor(server.link)
            for asset in ("netsuit.css", "plotly/plotly.min.js"):
                assert visitor.get(f"{server.url}/static/{asset}").ok
            find = [services.NETSUIT, "manage", "findstatic", "netsuit.css"]
            assert str(tmp_path) in subprocess.check_output(find, env=server.env, text=True)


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


def test_a_stuck_large_job_holds_up_no_small_one_and_a_running_job_can_be_cancelled(tmp_path):
    def states(url):
        return {job["key"]: job["state"] for job in visitor.get(f"{url}status.json").json()["jobs"]}

    with serving(tmp_path) as server:
        visitor, parent = Visitor(server.link), psutil.Process(server.process.pid)
        large_lane = next(child for child in parent.children() if child.cmdline()[-1] == "large")
        os.killpg(large_lane.pid, signal.SIGSTOP)
        large, small = visitor.begin(csv_bytes(1001)), visitor.begin(csv_bytes(200))
        wait_for(lambda: states(small)["methods"] == "running", "the small report")
        assert (states(large)["read"], states(large)["suitability"]) == ("done", "queued")

        family = parent.children(recursive=True)
        visitor.submit(f"{small}cancel/")
        wait_for(lambda: len(alive(family)) < len(family), "the job's process to end", 30)
        assert (states(small)["lat"], states(small)["methods"]) == ("done", "cancelled")
        assert visitor.finish(visitor.begin(csv_bytes(12)))["summary"]["hosts"] == 12

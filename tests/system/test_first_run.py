"""A hardened container that has compiled nothing yet."""

import json
import subprocess
import sys

import psutil
import pytest

from tests import services
from tests.needs import need_read_only
from tests.networks import csv_bytes, csv_with_gaps
from tests.services import NETSUIT, Visitor, alive, wait_for, worker_processes

PREDICT = "import netsuit; print(netsuit.predict('rtt.csv', method='classical').rtt.shape)"


@pytest.fixture(autouse=True)
def no_chosen_folder(monkeypatch):
    for name in "NUMBA_CACHE_DIR", "NETSUIT_DATA_DIR":
        monkeypatch.delenv(name, raising=False)


def run(*command, **options):
    done = subprocess.run(command, capture_output=True, text=True, **options)
    assert done.returncode == 0, done.stderr
    return done


def test_the_command_line_and_the_library_run_with_nowhere_to_write(tmp_path, monkeypatch):
    hardened = need_read_only()
    monkeypatch.chdir(tmp_path)
    (tmp_path / "rtt.csv").write_bytes(csv_with_gaps(list("abcdefghijkl")))

    printed = run(*hardened, NETSUIT, "predict", "rtt.csv", "--method", "classical", "--out", "-")
    assert len(printed.stdout.splitlines()) == 13
    assert printed.stderr.count("Compiling") == printed.stderr.count("set NUMBA_CACHE_DIR") == 1
    printed = run(*hardened, sys.executable, "-c", PREDICT)
    assert (printed.stdout, printed.stderr) == ("(12, 12)\n", "")


def test_kernels_are_compiled_once_for_the_command_line_and_the_server(tmp_path):
    """In one test, as compiling is slow."""
    (data := tmp_path / "data").mkdir()
    (tmp_path / "rtt.csv").write_bytes(content := csv_with_gaps([f"h{i}" for i in range(30)]))
    hardened = need_read_only(but=data)

    def kernels():
        return {path: path.stat().st_mtime_ns for path in data.glob("kernels-*/*/*.nbc")}

    command = [*hardened, NETSUIT, "analyze", tmp_path / "rtt.csv", "--json", "-"]
    first, cached = (run(*command, env=services.environment(tmp_path)) for _ in range(2))
    assert json.loads(first.stdout) == json.loads(cached.stdout)
    assert [each.stderr.count("netsuit: Compiling") for each in (first, cached)] == [1, 0]
    assert (of_analyses := kernels())

    with services.serving(tmp_path, within=hardened) as server:
        [warm_up] = worker_processes(server, "warm-up")
        visitor = Visitor(server.link)
        warm_up.suspend()
        wait_for(lambda: warm_up.status() == psutil.STATUS_STOPPED, "it to stop")
        draft = visitor.upload(csv_bytes())
        wait_for(lambda: visitor.states(draft) == {"read": "done"}, "a job")
        warm_up.resume()
        wait_for(lambda: not alive([warm_up]), "the kernels", 600)
        assert (compiled := kernels()).items() > of_analyses.items()

        url = visitor.begin(content)
        visitor.finish(url)
        assert "answer=" in visitor.submit(f"{url}add-host/", {"pings": "h1 10\nh2 20"})
        visitor.api().post(
            f"{url.replace('/reports', '/api/v1/reports')}placement", json={"sites": 2}
        ).raise_for_status()
        assert "sites" in visitor.finish(url)["sections"]
        assert kernels() == compiled
    assert "Traceback" not in server.log.read_text()

    with services.serving(tmp_path, within=hardened) as server:
        assert worker_processes(server, "warm-up") == []

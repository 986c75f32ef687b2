"""Series from the real tools, as the manual has them."""

import os
import re
import subprocess
import time

import numpy as np
import requests

import netsuit
from tests.events.worlds import add, quiet
from tests.needs import ROOT, need_program
from tests.services import NETSUIT, Service, free_port, wait_for

STEP = 60


def recipe(page, containing):
    scripts = re.findall(r"```sh\n(.*?)```", (ROOT / "docs" / page).read_text(), re.S)
    [script] = [script for script in scripts if containing in script]
    return script


def test_a_range_from_a_real_prometheus(tmp_path):
    stack, now = quiet(30, 6), int(time.time())
    add(stack[20:], [2], 30)
    lines = [
        f'probe_icmp_duration_seconds{{phase="rtt",source="h{i}",instance="h{j}"}} '
        f"{rtt / 1000} {now - (len(stack) - snapshot) * STEP + i}\n"
        for i, j in np.argwhere(stack[0] > 0)
        for snapshot, rtt in enumerate(stack[:, i, j])
    ]
    (tmp_path / "samples.txt").write_text("".join(lines) + "# EOF\n")
    (tmp_path / "prometheus.yml").write_text("")
    fill = [need_program("promtool"), "tsdb", "create-blocks-from", "openmetrics", "samples.txt"]
    subprocess.run(fill, cwd=tmp_path, check=True, capture_output=True)
    address = f"127.0.0.1:{(port := free_port())}"
    command = [need_program("prometheus"), "--config.file=prometheus.yml"]
    command += ["--storage.tsdb.path=data", f"--web.listen-address={address}"]
    with Service(command, tmp_path, port):
        wait_for(lambda: requests.get(f"http://{address}/-/ready").ok, "Prometheus")
        query = {
            "query": "probe_icmp_duration_seconds",
            "start": now - 3600,
            "end": now,
            "step": STEP,
        }
        answer = requests.get(f"http://{address}/api/v1/query_range", query)
        (tmp_path / "range.json").write_bytes(answer.content)
        raw = recipe("measuring.md", "[10m]'\nnetsuit analyze rtt.json\n").splitlines()[0]
        raw = raw.replace("localhost:9090", address).replace("[10m]", "[1h]")
        subprocess.run(raw, shell=True, cwd=tmp_path, check=True, capture_output=True)

    for name in "range.json", "rtt.json":
        events = netsuit.changes(tmp_path / name).events
        assert [(e.kind, e.hosts, e.lasts) for e in events] == [("host-slower", ["h2"], True)]
        assert abs(events[0].at.timestamp() - (now - 10 * STEP)) <= STEP


def test_the_cron_recipe_is_silent_until_a_host_is_lost(tmp_path):
    """Loopback addresses are the hosts, and `ssh` runs fping from one of them, in less time."""
    hosts = [f"127.0.0.{number}" for number in range(1, 6)]
    (tmp_path / "hosts.txt").write_text("\n".join(hosts) + "\n")
    (tmp_path / "ssh").write_text(
        '#!/bin/sh\n[ "$1" = "$DOWN" ] && exit 255\n'
        f'fping() {{ grep -vx "$DOWN" | {need_program("fping")} "$@" -p 20 -t 20 -S "$source"; }}\n'
        'source=$1; eval "$2"\n'
    )
    (tmp_path / "ssh").chmod(0o755)

    def night(down=""):
        time.sleep(1)
        env = os.environ | {
            "PATH": f"{tmp_path}:{NETSUIT.parent}:{os.environ['PATH']}",
            "DOWN": down,
        }
        script = ["sh", "-c", recipe("changes.md", "--fail-on-ms")]
        run = subprocess.run(script, cwd=tmp_path, env=env, capture_output=True, text=True)
        return run.returncode, run.stdout + run.stderr

    assert night() == night() == night(down=hosts[2]) == (0, "")
    status, mail = night(down=hosts[2])
    assert status == 1
    assert f"{hosts[2]} lost all of its pairs" in mail
    assert mail.count("\n") == 1

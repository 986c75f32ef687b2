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


def on_loopback(folder, hosts):
    """Runs a script with an `ssh` that runs fping from a loopback address, in less time."""
    (folder / "hosts.txt").write_text("".join(f"127.0.0.{n}\n" for n in range(1, hosts + 1)))
    (folder / "ssh").write_text(
        '#!/bin/sh\n[ "$1" = "$DOWN" ] && echo "ssh: No route to host" >&2 && exit 255\n'
        'source=$1; shift 2; mkdir -p sessions; touch "sessions/$source"\n'
        "ls sessions | wc -l >> at-once\n"
        f'grep -vx "$DOWN" | {need_program("fping")} "$@" -p 20 -t 20 -i 1 -S "$source"\n'
        'rm "sessions/$source"\n'
    )
    (folder / "ssh").chmod(0o755)

    def run(script, down=""):
        env = os.environ | {"PATH": f"{folder}:{NETSUIT.parent}:{os.environ['PATH']}", "DOWN": down}
        ran = subprocess.run(
            ["sh", "-c", script], cwd=folder, env=env, capture_output=True, text=True
        )
        return ran.returncode, ran.stdout + ran.stderr

    return run


def test_the_fping_recipe_follows_its_plan_with_few_sessions(tmp_path):
    status, output = on_loopback(tmp_path, 45)(recipe("measuring.md", "xargs"))
    assert status == 0, output
    network = netsuit.read(sorted((tmp_path / "rtt").iterdir())).network
    assert network.links.degrees.tolist() == [40] * 45
    assert max(map(int, (tmp_path / "at-once").read_text().split())) <= 32


def test_the_cron_recipe_is_silent_until_a_host_is_lost(tmp_path):
    run = on_loopback(tmp_path, 5)
    run("netsuit plan hosts.txt --out plan.csv")

    def night(down=""):
        time.sleep(1)  # A night's folder is named after its second.
        return run(recipe("changes.md", "--fail-on-ms"), down)

    assert night() == night() == night(down="127.0.0.3") == (0, "")
    status, mail = night(down="127.0.0.3")
    assert (status, mail.count("\n")) == (1, 1)
    assert "127.0.0.3 lost all of its pairs" in mail

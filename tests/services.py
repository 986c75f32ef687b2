"""Real servers on loopback, as child processes of the tests."""

import os
import re
import signal
import socket
import subprocess
import sys
import time
from contextlib import contextmanager
from pathlib import Path

import requests

from tests.needs import need_program

NETSUIT = Path(sys.executable).with_name("netsuit")


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as server:
        return server.getsockname()[1]


def wait_for(condition, what, seconds=180):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, f"timed out waiting for {what}"
        time.sleep(0.1)
    return result


def listening(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


class Service:
    def __init__(self, command, folder, port=None, stop=signal.SIGINT, **popen):
        self.command, self.port, self.signal = list(map(str, command)), port, stop
        self.popen = popen | {"cwd": folder}
        self.log = Path(folder, f"{Path(command[0]).name}-{time.monotonic_ns()}.log")

    def start(self):
        with self.log.open("a") as log:
            self.process = subprocess.Popen(self.command, stdout=log, stderr=log, **self.popen)
        if self.port:
            wait_for(lambda: listening(self.port) or self.process.poll() is not None, self.command)
            assert self.process.poll() is None, self.log.read_text()
        return self

    def stop(self, how=None):
        self.process.send_signal(how or self.signal)
        return self.process.wait(30)

    def __enter__(self):
        return self.start()

    def __exit__(self, *_):
        self.stop()
        print(self.log.read_text()[-4000:])


def environment(folder, **variables):
    inherited = {k: v for k, v in os.environ.items() if k != "DJANGO_SETTINGS_MODULE"}
    settings = {f"NETSUIT_{name.upper()}": str(value) for name, value in variables.items()}
    return inherited | {"NETSUIT_DATA_DIR": str(folder / "data")} | settings


def redis(folder):
    port = free_port()
    command = [need_program("redis-server"), "--bind", "127.0.0.1", "--port", port, "--save", ""]
    service = Service(command, folder, port)
    service.url = f"redis://127.0.0.1:{port}/0"
    return service


@contextmanager
def serving(folder, program=NETSUIT, **variables):
    port, env = free_port(), environment(folder, **variables)
    with Service([program, "serve", "--port", port], folder, port, env=env) as service:
        printed = wait_for(lambda: re.search(r"http://\S+", service.log.read_text()), "the link")
        service.url, service.link, service.env = f"http://127.0.0.1:{port}", printed[0], env
        yield service


class Visitor(requests.Session):
    """Uses the pages as a browser without scripts would."""

    def __init__(self, sign_in_link):
        super().__init__()
        self.trust_env = False
        self.home = self.get(sign_in_link).url

    def submit(self, url, data=(), files=None):
        token = {"csrfmiddlewaretoken": self.cookies["netsuit_csrf"]}
        response = self.post(url, token | dict(data), files=files)
        response.raise_for_status()
        return response.url

    def begin(self, content):
        url = self.submit(f"{self.home}upload/", files={"files": ("rtt.csv", content)})
        return self.submit(f"{url}configure/", {"start": ""})

    def finish(self, url):
        wait_for(lambda: not self.get(f"{url}status.json").json()["active"], "the jobs")
        jobs = self.get(f"{url}status.json").json()["jobs"]
        assert [job for job in jobs if job["state"] != "done"] == []
        return self.get(f"{url}report.json").json()

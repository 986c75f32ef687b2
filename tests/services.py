"""Real servers on loopback, as child processes of the tests."""

import json
import os
import re
import shutil
import signal
import socket
import subprocess
import sys
import tempfile
import threading
import time
from contextlib import ExitStack, contextmanager, suppress
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path
from types import SimpleNamespace

import boto3
import psutil
import requests

from tests.needs import ROOT, need_program

NETSUIT = Path(sys.executable).with_name("netsuit")
NEW_USER = """
from analyses.accounts import sign_in_link
print(sign_in_link(User.objects.create_user({name!r}, **{fields!r}), {url!r}))
"""
PASSWORD = "correct horse battery"
NGINX = """
daemon off; master_process off; pid nginx.pid; error_log stderr; events {{}}
http {{
  client_body_temp_path .; proxy_temp_path .;
  fastcgi_temp_path .; uwsgi_temp_path .; scgi_temp_path .;
  {server}
}}"""


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as server:
        return server.getsockname()[1]


def wait_for(condition, what, seconds=180, pause=0.1):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, f"timed out waiting for {what}"
        time.sleep(pause)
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

    def __exit__(self, error, *_):
        self.stop()
        if error:
            print(self.log.read_text()[-4000:])


def environment(folder, *, gated=False, **variables):
    """If `gated`, its jobs can be held at a `Gate`."""
    inherited = {k: v for k, v in os.environ.items() if k != "DJANGO_SETTINGS_MODULE"}
    settings = {f"NETSUIT_{name.upper()}": str(value) for name, value in variables.items()}
    own = {"NETSUIT_DATA_DIR": str(folder / "data"), "AWS_EC2_METADATA_DISABLED": "true"}
    if gated:
        (folder / "gates").mkdir(exist_ok=True)
        own |= {"DJANGO_SETTINGS_MODULE": "tests.gated_settings", "PYTHONPATH": str(ROOT)}
        own["TEST_GATES"] = str(folder / "gates")
    return inherited | own | settings


class Gate:
    """Keeps a job of a report running, once it has `begun` or `written` its files, until opened."""

    def __init__(self, server, url, key, moment="begun"):
        report = re.search(r"/reports/([^/]+)/", url)[1]
        self.file = Path(server.env["TEST_GATES"], f"{report}-{key}-{moment}")
        self.file.touch()

    def worker(self):
        """The process that waits here, if any."""
        with suppress(ValueError, psutil.NoSuchProcess):
            process = psutil.Process(int(self.file.read_text().partition("\n")[0]))
            return process if process.status() != psutil.STATUS_ZOMBIE else None

    def open(self):
        self.file.unlink()


def manage(env, *arguments):
    return subprocess.check_output([NETSUIT, "manage", *map(str, arguments)], env=env, text=True)


def new_user(server, name, **fields):
    """A link that signs them in."""
    script = NEW_USER.format(name=name, fields=fields, url=server.url)
    return manage(server.env, "shell", "--verbosity", 0, "-c", script).strip()


def certificate(folder):
    """Self-signed, for localhost. The key is beside it."""
    command = [
        need_program("openssl"), "req", "-x509", "-newkey", "rsa:2048", "-nodes", "-days", "1",
        "-subj", "/CN=localhost", "-addext", "subjectAltName=DNS:localhost",
        "-keyout", "netsuit.key", "-out", "netsuit.pem",
    ]  # fmt: skip
    subprocess.run(command, cwd=folder, check=True, capture_output=True)
    return folder / "netsuit.pem"


def nginx(folder, port, web):
    """The proxy of docs/deployment.md, with the `certificate` in `folder`."""
    server = re.search(r"```nginx\n(.*?)```", (ROOT / "docs/deployment.md").read_text(), re.S)[1]
    local = {"443": f"127.0.0.1:{port}", "8000": web.port, "/etc/ssl/private": folder}
    server = re.sub("|".join(local), lambda found: str(local[found[0]]), server)
    (folder / "nginx.conf").write_text(NGINX.format(server=server))
    program = need_program("nginx", "/usr/sbin/nginx")
    return Service([program, "-p", folder, "-c", "nginx.conf", "-e", "stderr"], folder, port)


def redis(folder, *options, port_option="--port"):
    port = free_port()
    command = [need_program("redis-server"), "--bind", "127.0.0.1", "--save", "", *options]
    service = Service([*command, port_option, port], folder, port)
    service.url = f"redis://127.0.0.1:{port}/0"
    return service


def postgres_program(name):
    debian = sorted(Path("/usr/lib/postgresql").glob(f"*/bin/{name}"), reverse=True)
    return need_program(*map(str, debian), name)


@contextmanager
def postgres(password="for-this-test"):
    # PostgreSQL refuses to run as root, and its own user cannot enter pytest's folders.
    user = "postgres" if os.geteuid() == 0 else None
    port, initdb = free_port(), postgres_program("initdb")
    with tempfile.TemporaryDirectory() as folder:
        shutil.chown(folder, user or os.geteuid())
        Path(folder, "password").write_text(password)
        setup = [initdb, "-D", "data", "-U", "netsuit", "-E", "UTF8", "--no-sync"]
        setup += ["--auth-local=trust", "--auth-host=scram-sha-256", "--pwfile=password"]
        subprocess.run(setup, cwd=folder, user=user, check=True, capture_output=True)
        command = [postgres_program("postgres"), "-D", "data", "-p", port, "-k", folder, "-F"]
        with Service(command, folder, port, user=user) as service:
            service.client = ["-h", folder, "-p", str(port), "-U", "netsuit"]
            create = [postgres_program("createdb"), *service.client, "netsuit"]
            wait_for(
                lambda: not subprocess.run(create, capture_output=True).returncode, "PostgreSQL"
            )
            service.url = f"postgres://netsuit:{password}@127.0.0.1:{port}/netsuit"
            yield service


@contextmanager
def s3(folder):
    """SeaweedFS with one bucket."""
    keys = {"accessKey": "netsuit", "secretKey": "for-this-test"}
    identity = {"name": "netsuit", "credentials": [keys], "actions": ["Admin", "Read", "Write"]}
    (folder / "s3.json").write_text(json.dumps({"identities": [identity]}))
    ports = {
        f"{part}.port{kind}": free_port()
        for part in ("master", "volume", "filer", "s3")
        for kind in ("", ".grpc")
    }
    command = [
        need_program("weed"), "server", "-s3", "-s3.config=s3.json", "-dir=.", "-ip=127.0.0.1",
        "-ip.bind=127.0.0.1", "-master.volumeSizeLimitMB=64", "-master.telemetry=false",
        "-s3.port.iceberg=0", *(f"-{name}={port}" for name, port in ports.items()),
    ]  # fmt: skip
    with Service(command, folder, ports["s3.port"], stop=signal.SIGKILL) as service:
        endpoint = f"http://127.0.0.1:{service.port}"
        service.bucket = boto3.resource(
            "s3",
            endpoint_url=endpoint,
            region_name="us-east-1",
            aws_access_key_id=keys["accessKey"],
            aws_secret_access_key=keys["secretKey"],
        ).create_bucket(Bucket="netsuit")
        service.variables = {
            "s3_bucket": "netsuit",
            "s3_endpoint": endpoint,
            "s3_access_key": keys["accessKey"],
            "s3_secret_key": keys["secretKey"],
        }
        yield service


def _monitor(names, folder, *options):
    """A program of the Prometheus family."""
    address = f"127.0.0.1:{(port := free_port())}"
    command = [need_program(*names), f"--web.listen-address={address}", *options]
    service = Service(command, folder, port)
    service.address, service.url = address, f"http://{address}"
    return service


def prometheus(folder, config, *options):
    (folder / "prometheus.yml").write_text(json.dumps(config))
    options = "--config.file=prometheus.yml", "--storage.tsdb.path=data", *options
    return _monitor(["prometheus"], folder, *options)


def alertmanager(folder, webhook):
    """It tells the `webhook` at once when an alert begins or ends."""
    route = {"receiver": "test", "group_by": ["..."], "group_wait": "0s", "group_interval": "100ms"}
    receivers = [{"name": "test", "webhook_configs": [{"url": webhook}]}]
    (folder / "alertmanager.yml").write_text(json.dumps({"route": route, "receivers": receivers}))
    options = "--config.file=alertmanager.yml", "--storage.path=alerts", "--cluster.listen-address="
    return _monitor(["prometheus-alertmanager", "alertmanager"], folder, *options)


def node_exporter(folder):
    """It exports only the `*.prom` files of `folder`."""
    options = "--collector.disable-defaults", "--web.disable-exporter-metrics"
    options += "--collector.textfile", f"--collector.textfile.directory={folder}"
    return _monitor(["prometheus-node-exporter", "node_exporter"], folder, *options)


@contextmanager
def alert_receiver():
    """A webhook at `url`, which lists the `alerts` that Alertmanager has sent."""
    alerts = []

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            body = self.rfile.read(int(self.headers["Content-Length"]))
            alerts.extend(json.loads(body)["alerts"])
            self.send_response(200)
            self.end_headers()

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        try:
            yield SimpleNamespace(url=f"http://127.0.0.1:{server.server_port}/", alerts=alerts)
        finally:
            server.shutdown()


def web(folder, **variables):
    port, env = free_port(), environment(folder, **variables)
    manage(env, "migrate")
    service = Service([NETSUIT, "web", "--port", port], folder, port, env=env)
    service.url, service.env = f"http://127.0.0.1:{port}", env
    service.link = manage(env, "signin_link", "--port", port).strip()
    return service


def worker(folder, **variables):
    folder.mkdir(exist_ok=True)
    return Service([NETSUIT, "worker"], folder, env=environment(folder, **variables))


@contextmanager
def serving(folder, *, within=(), **variables):
    port, env = free_port(), environment(folder, **variables)
    with Service([*within, NETSUIT, "serve", "--port", port], folder, port, env=env) as service:
        printed = wait_for(lambda: re.search(r"http://\S+", service.log.read_text()), "the link")
        service.url, service.link, service.env = f"http://127.0.0.1:{port}", printed[0], env
        yield service


def worker_processes(service, queue):
    children = psutil.Process(service.process.pid).children()
    return [child for child in alive(children) if child.cmdline()[-1:] == [queue]]


def alive(processes):
    def lives(process):
        with suppress(psutil.NoSuchProcess):
            return process.is_running() and process.status() != psutil.STATUS_ZOMBIE

    return list(filter(lives, processes))


@contextmanager
def stalled(server, request, clients):
    """Connections that send `request`, and then neither send nor read."""
    with ExitStack() as stack:
        connections = [stack.enter_context(socket.socket()) for _ in range(clients)]
        for connection in connections:
            connection.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 4096)
            connection.connect(("127.0.0.1", server.port))
            connection.sendall(request)
        yield connections


def request_head(method, path, **headers):
    lines = [f"{name.replace('_', '-')}: {value}" for name, value in headers.items()]
    return "\r\n".join([f"{method} {path} HTTP/1.1", "Host: localhost", *lines, "", ""]).encode()


class Visitor(requests.Session):
    """Uses the pages as a browser without scripts would."""

    def __init__(self, sign_in_link, verify=True):
        super().__init__()
        self.trust_env, self.verify = False, verify
        self.home = self.get(sign_in_link).url
        self.headers["Referer"] = self.home

    @property
    def cookie(self):
        return "; ".join(f"{name}={value}" for name, value in self.cookies.items())

    def submit(self, url, data=(), files=None):
        token = {"csrfmiddlewaretoken": self.cookies["netsuit_csrf"]}
        response = self.post(url, token | dict(data), files=files)
        response.raise_for_status()
        return response.url

    def api(self):
        """A client with a new API token of theirs."""
        data = {"name": "test", "csrfmiddlewaretoken": self.cookies["netsuit_csrf"]}
        page = self.post(f"{self.home}account/tokens/", data).text
        client = requests.Session()
        client.trust_env, client.verify = False, self.verify
        client.token = re.search(r'readonly value="([^"]+)"', page)[1]
        client.headers["Authorization"] = f"Bearer {client.token}"
        return client

    def upload(self, content):
        return self.submit(f"{self.home}upload/", files={"files": ("rtt.csv", content)})

    def start(self, url):
        return self.submit(f"{url}configure/", {"start": ""})

    def begin(self, content):
        return self.start(self.upload(content))

    def states(self, url):
        return {job["key"]: job["state"] for job in self.get(f"{url}status.json").json()["jobs"]}

    def finish(self, url, seconds=180):
        wait_for(lambda: not self.get(f"{url}status.json").json()["active"], "the jobs", seconds)
        jobs = self.get(f"{url}status.json").json()["jobs"]
        assert [job for job in jobs if job["state"] != "done"] == []
        return self.get(f"{url}report.json").json()

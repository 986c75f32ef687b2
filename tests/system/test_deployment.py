import json
import re
import shutil
import subprocess
import sys
from contextlib import ExitStack
from http.server import BaseHTTPRequestHandler, HTTPServer
from threading import Thread

import pytest
import requests
import yaml

from tests import services
from tests.needs import ROOT, need_program
from tests.networks import csv_bytes
from tests.services import NETSUIT, Service, Visitor, manage, wait_for

ENV_FILE = {
    "NETSUIT_URL": "https://netsuit.example.com",
    "NETSUIT_SECRET_KEY": "Yx3vK8qWn1Lr6TzB0cJm5HsD9fGa2UeP7oNi4wQkXbVtRyMlZ-test",
    "POSTGRES_PASSWORD": "for/this+test@%41=",
}


def compose_config(folder, variables):
    shutil.copy(ROOT / "docker-compose.yml", folder)
    (folder / ".env").write_text("".join(f"{name}={value}\n" for name, value in variables.items()))
    command = [need_program("docker-compose"), "config"]
    return subprocess.run(command, cwd=folder, capture_output=True, text=True)


@pytest.mark.parametrize("secret", ["NETSUIT_SECRET_KEY", "POSTGRES_PASSWORD"])
def test_compose_has_no_default_secret(tmp_path, secret):
    config = compose_config(tmp_path, {k: v for k, v in ENV_FILE.items() if k != secret})
    assert config.returncode
    assert secret in config.stderr


def test_djangos_deployment_checks_pass_behind_tls(tmp_path):
    env = services.environment(tmp_path) | ENV_FILE
    assert "no issues" in manage(env, "check", "--deploy", "--fail-level", "WARNING")


def test_every_setting_is_documented():
    def variables(path):
        return set(re.findall(r"NETSUIT_[A-Z0-9_]+", (ROOT / path).read_text()))

    assert variables("netsuit/site/settings.py") == variables("docs/deployment.md")


def test_the_commands_of_the_compose_file_serve_the_documented_nightly_upload(tmp_path):
    """Containers become processes: each service's name and port become a port on loopback."""
    web_port, redis_port = services.free_port(), services.free_port()
    config = compose_config(tmp_path, ENV_FILE | {"NETSUIT_URL": "http://127.0.0.1:8000"})
    with ExitStack() as stack:
        postgres = stack.enter_context(services.postgres(ENV_FILE["POSTGRES_PASSWORD"]))
        local = {
            "8000": web_port,
            "6379": redis_port,
            "5432": postgres.port,
            "0.0.0.0": "127.0.0.1",
        }
        text = re.sub(r"(postgres|redis)(?=:\d)", "127.0.0.1", config.stdout)
        text = re.sub(r"\b(8000|6379|5432|0\.0\.0\.0)\b", lambda found: str(local[found[0]]), text)
        compose = yaml.safe_load(text)["services"]
        env = services.environment(tmp_path) | compose["web"]["environment"]
        programs = {
            "netsuit": NETSUIT,
            "python": sys.executable,
            "pg_isready": services.postgres_program("pg_isready"),
        }

        def located(command):
            return [programs.get(command[0]) or need_program(command[0]), *command[1:]]

        def healthy(name):
            check = located(compose[name]["healthcheck"]["test"][1:])
            return subprocess.run(check, env=env, capture_output=True).returncode == 0

        def up(name):
            assert not healthy(name)
            service = stack.enter_context(
                Service(located(compose[name]["command"]), tmp_path, env=env)
            )
            wait_for(lambda: healthy(name), name)
            return service

        def health():
            response = requests.get(f"{env['NETSUIT_URL']}/health/")
            assert response.ok == all(response.json().values())
            return response.json()

        assert healthy("postgres")
        subprocess.run(
            located(compose["migrate"]["command"]), env=env, check=True, capture_output=True
        )
        up("web")
        assert health() == {"database": True, "broker": False, "workers": False}
        up("redis")
        up("worker")
        assert health() == {"database": True, "broker": True, "workers": True}

        visitor = Visitor(manage(env, "signin_link").strip())
        data = {"name": "cron", "csrfmiddlewaretoken": visitor.cookies["netsuit_csrf"]}
        page = visitor.post(f"{visitor.home}account/tokens/", data).text
        env["NETSUIT_TOKEN"] = re.search(r'readonly value="([^"]+)"', page)[1]
        script = re.search(r"```sh\n(#!/bin/sh.*?)```", (ROOT / "docs/api.md").read_text(), re.S)[1]
        (tmp_path / "rtt.csv").write_bytes(csv_bytes(12))
        need_program("jq"), need_program("curl")
        link = subprocess.check_output(
            ["sh", "-c", script], cwd=tmp_path, env=env, text=True
        ).split()[-1]
        assert json.loads((tmp_path / "report.json").read_text())["summary"]["hosts"] == 12
        assert "What to do" in requests.get(link).text
        assert "A network with 1 report" in visitor.get(f"{visitor.home}networks/mesh/").text


def test_a_redis_certificate_is_verified(tmp_path):
    trusted = services.certificate(tmp_path)
    tls = ["--tls-cert-file", trusted, "--tls-key-file", trusted.with_suffix(".key")]
    tls += ["--tls-auth-clients", "no", "--port", 0, "--requirepass", "a/b"]

    def connects(host, query="", **variables):
        url = f"rediss://:a/b@{host}:{redis.port}/0{query}"
        env = services.environment(tmp_path, redis_url=url) | variables
        check = "from analyses.health import works; print(works('broker'))"
        return manage(env, "shell", "--verbosity", 0, "-c", check) == "True\n"

    with services.redis(tmp_path, *tls, port_option="--tls-port") as redis:
        assert not connects("localhost")
        assert connects("localhost", f"?ssl_ca_certs={trusted}")
        assert not connects("127.0.0.1", f"?ssl_ca_certs={trusted}")
        assert not connects("127.0.0.1", SSL_CERT_FILE=str(trusted))


def test_another_s3_server_is_sent_no_checksums_of_amazons(tmp_path):
    headers = []

    class Bucket(BaseHTTPRequestHandler):
        def do_PUT(self):
            headers.extend(name.lower() for name in self.headers)
            self.rfile.read(int(self.headers["Content-Length"]))
            self.send_response(200)
            self.end_headers()

    with HTTPServer(("127.0.0.1", 0), Bucket) as bucket:
        Thread(target=bucket.handle_request, daemon=True).start()
        endpoint = f"http://127.0.0.1:{bucket.server_port}"
        keys = {"s3_access_key": "netsuit", "s3_secret_key": "for-this-test"}
        env = services.environment(tmp_path, s3_bucket="netsuit", s3_endpoint=endpoint, **keys)
        manage(env, "shell", "-c", "from analyses import files; files.save_text('a', 'b')")
    assert "authorization" in headers
    assert [name for name in headers if "checksum" in name] == []


def test_workers_with_no_shared_disk_use_s3(tmp_path):
    with ExitStack() as stack:
        redis, postgres, s3 = map(
            stack.enter_context,
            (services.redis(tmp_path), services.postgres(), services.s3(tmp_path)),
        )
        settings = s3.variables | {"redis_url": redis.url, "database_url": postgres.url}
        web = stack.enter_context(services.web(tmp_path, **settings))
        stack.enter_context(services.worker(tmp_path / "elsewhere", **settings))
        visitor = Visitor(web.link)
        url = visitor.begin(csv_bytes(12))

        assert visitor.finish(url)["summary"]["hosts"] == 12
        assert "takes" in visitor.get(f"{url}lookup/?a=0&b=1").text
        assert visitor.get(f"{url}files/1/").content == csv_bytes(12)
        assert not list(tmp_path.glob("**/data/files"))
        assert len(list(s3.bucket.objects.all())) > 11
        visitor.submit(f"{url}delete/")
        assert list(s3.bucket.objects.all()) == []

"""Starts the web server and the workers."""

import os
import resource
import signal
import sys
from contextlib import suppress
from typing import Any

import click
import django
from django.core.management import call_command, execute_from_command_line
from waitress import create_server

from netsuit.limits import MAX_FILES, MAX_UPLOAD_BYTES
from netsuit.supervisor import workers

LOOPBACK = "127.0.0.1"
FORM_OVERHEAD_BYTES = 16 * 2**20


def _use_settings() -> None:
    # The variable may well name the settings of another project that the user works on.
    if not os.environ.get("DJANGO_SETTINGS_MODULE", "").startswith(("netsuit", "tests")):
        os.environ["DJANGO_SETTINGS_MODULE"] = "netsuit.settings"


def manage(arguments: list[str]) -> None:
    _use_settings()
    execute_from_command_line(arguments)


def _start_django() -> None:
    _use_settings()
    django.setup()
    # Django keeps each file of an upload open, and there may be one for every host.
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    wanted = 2 * MAX_FILES if hard == resource.RLIM_INFINITY else hard
    with suppress(ValueError):
        resource.setrlimit(resource.RLIMIT_NOFILE, (max(soft, wanted), hard))
    for stop in (signal.SIGINT, signal.SIGTERM):
        signal.signal(stop, lambda *_: sys.exit(0))


def _web_server(host: str, port: int) -> Any:
    from netsuit.wsgi import application

    try:
        return create_server(
            application,
            host=host,
            port=port,
            threads=8,
            # Each browser keeps six open, and at the limit newcomers wait for minutes.
            connection_limit=2000,
            asyncore_use_poll=True,
            max_request_body_size=MAX_UPLOAD_BYTES + FORM_OVERHEAD_BYTES,
            # Django reads the proxy's headers, and only where the settings say there is one.
            clear_untrusted_proxy_headers=False,
        )
    except OSError as error:
        raise click.ClickException(
            f"Cannot listen on port {port}: {error.strerror}. Choose another with --port."
        ) from None


def serve(port: int) -> None:
    """Everything on one machine, for one person, with nothing to set up."""
    _start_django()
    from analyses import accounts, broker

    server = _web_server(LOOPBACK, port)
    call_command("migrate", verbosity=0)
    broker.prepare()
    link = accounts.sign_in_link(accounts.local_owner(), f"http://{LOOPBACK}:{port}")
    with workers():
        click.echo(f"netsuit is running. Sign in with this one-time link:\n\n  {link}\n")
        click.echo("Press Ctrl-C to stop.")
        server.run()


def web(host: str, port: int) -> None:
    _start_django()
    server = _web_server(host, port)
    click.echo(f"netsuit is listening on {host}:{port}.")
    server.run()


def worker() -> None:
    _start_django()
    from analyses import broker

    broker.prepare()
    with workers():
        signal.pause()

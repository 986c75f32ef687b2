"""Starts the web server and the workers."""

import os
import resource
import signal
import sys
from contextlib import suppress
from threading import Thread

import click
import django
from django.conf import settings
from django.core.management import call_command, execute_from_command_line

from netsuit.network.limits import MAX_FILES
from netsuit.site.supervisor import workers

LOOPBACK = "127.0.0.1"


def _use_settings() -> None:
    # The variable may well name the settings of another project that the user works on.
    if not os.environ.get("DJANGO_SETTINGS_MODULE", "").startswith(("netsuit", "tests")):
        os.environ["DJANGO_SETTINGS_MODULE"] = "netsuit.site.settings"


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


def _listen(host: str, port: int) -> Thread:
    from analyses import disk
    from netsuit.site import webserver

    try:
        server = webserver.listen(host, port)
    except OSError as error:
        raise click.ClickException(
            f"Cannot listen on port {port}. Choose another with --port.\n{error}"
        ) from None
    disk.keep_reserve()
    settings.PORT_FILE.write_text(str(port))
    return server


def _run(server: Thread) -> None:
    server.start()
    # Once Polars is imported, Ctrl-C no longer interrupts a wait that has no timeout.
    while server.is_alive():
        server.join(0.2)


def serve(port: int) -> None:
    """Everything on one machine, for one person, with nothing to set up."""
    _start_django()
    from analyses import accounts, broker, files

    server = _listen(LOOPBACK, port)
    with files.locked("set-up"):
        call_command("migrate", verbosity=0)
        broker.prepare()
        link = accounts.sign_in_link(accounts.local_owner(), f"http://{LOOPBACK}:{port}")
    with workers():
        click.echo(f"netsuit is running. Sign in with this one-time link:\n\n  {link}\n")
        click.echo("Press Ctrl-C to stop.")
        _run(server)


def web(host: str, port: int) -> None:
    _start_django()
    server = _listen(host, port)
    click.echo(f"netsuit is listening on {host}:{port}.")
    _run(server)


def worker() -> None:
    _start_django()
    from analyses import broker, files

    with files.locked("set-up"):
        broker.prepare()
    with workers():
        signal.pause()

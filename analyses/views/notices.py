"""Messages for the next page."""

from collections.abc import Iterator
from contextlib import contextmanager

from django.conf import settings
from django.contrib import messages
from django.http import HttpRequest

from netsuit.network.errors import InputError


@contextmanager
def refusals(request: HttpRequest) -> Iterator[None]:
    """Shows an `InputError` as a message, and carries on after the block."""
    try:
        yield
    except InputError as error:
        messages.error(request, str(error))


def show_once(request: HttpRequest, secret: str) -> None:
    messages.success(request, secret, extra_tags="secret")


def public_url(request: HttpRequest, path: str = "") -> str:
    return (settings.PUBLIC_URL or request.build_absolute_uri("/").rstrip("/")) + path

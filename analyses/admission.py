"""What a request passes before any view: its body is received or refused, then it waits its turn.

A slow client keeps only its own thread. Whether it is sending or receiving, it holds no turn and
no database connection. Here too are a client's address, and the headers that every page gets.
"""

from collections.abc import Callable
from http import HTTPStatus
from ipaddress import ip_address

from django.conf import settings
from django.db import OperationalError
from django.http import HttpRequest, HttpResponse, JsonResponse, UnreadablePostError
from django.shortcuts import render

from analyses import disk
from analyses.api import TokenAuth
from analyses.turns import turn

Handler = Callable[[HttpRequest], HttpResponse]

REFUSALS = {
    HTTPStatus.BAD_REQUEST: "The upload broke off, and none of it was kept. Send it again.",
    HTTPStatus.UNAUTHORIZED: "Sign in or send a valid token, then upload it again.",
    HTTPStatus.LENGTH_REQUIRED: "Send the request with a Content-Length, and not in chunks.",
    HTTPStatus.INSUFFICIENT_STORAGE: disk.FULL,
}


class Admission:
    def __init__(self, handler: Handler) -> None:
        self.handler = handler

    def __call__(self, request: HttpRequest) -> HttpResponse:
        disk.keep_reserve()
        refusal = _receive(request)
        with turn():
            return _refuse(request, refusal) if refusal else self.handler(request)

    def process_exception(self, request: HttpRequest, error: Exception) -> HttpResponse | None:
        if isinstance(error, OperationalError) and not disk.has_room():
            return _refuse(request, HTTPStatus.INSUFFICIENT_STORAGE)
        return None


def _receive(request: HttpRequest) -> HTTPStatus | None:
    """Read the body, or give the reason not to. Nothing of a stranger's reaches the disk."""
    if "Transfer-Encoding" in request.headers:
        return HTTPStatus.LENGTH_REQUIRED
    length = int(request.headers.get("Content-Length") or 0)
    if length > settings.FILE_UPLOAD_MAX_MEMORY_SIZE:
        with turn():
            if not (request.user.is_authenticated or TokenAuth()(request)):
                return HTTPStatus.UNAUTHORIZED
        if not disk.has_room(length):
            return HTTPStatus.INSUFFICIENT_STORAGE
    try:
        _ = request.FILES if request.content_type == "multipart/form-data" else request.body
    except OSError as error:
        for handler in request.upload_handlers:
            handler.upload_interrupted()
        if error.errno in disk.FULL_ERRORS:
            return HTTPStatus.INSUFFICIENT_STORAGE
        if isinstance(error, UnreadablePostError):
            return HTTPStatus.BAD_REQUEST
        raise
    return None


def _refuse(request: HttpRequest, status: HTTPStatus) -> HttpResponse:
    answer = {"detail": REFUSALS[status]}
    if "text/html" in request.headers.get("Accept", ""):
        return render(request, "refused.html", answer, status=status)
    return JsonResponse(answer, status=status)


def keep_private(handler: Handler) -> Handler:
    """No page belongs in a cache or a search engine: each is private, or has a secret address."""

    def middleware(request: HttpRequest) -> HttpResponse:
        response = handler(request)
        response["Cache-Control"] = "private, no-store"
        response["X-Robots-Tag"] = "noindex, nofollow, noarchive"
        return response

    return middleware


def client_address(request: HttpRequest) -> str:
    """Each proxy appends the address that it saw. What stands before those is the client's word."""
    peer = request.META.get("REMOTE_ADDR", "")
    hops = [*request.headers.get("X-Forwarded-For", "").split(","), peer]
    try:
        return str(ip_address(hops[-1 - settings.PROXIES].strip()))
    except IndexError, ValueError:
        return peer

"""Cheroot, set up so that no client can make another wait.

It hands a request on before its body has come, so Django can refuse one unread. Each client has a
thread, and `analyses/admission.py` lets only a few of those work at a time.
"""

import time
from contextlib import suppress
from multiprocessing.pool import ThreadPool
from threading import Thread
from typing import Any

from cheroot import wsgi
from cheroot.server import KnownLengthRFile
from django.conf import settings
from django.core.wsgi import get_wsgi_application

from netsuit.network.limits import MAX_UPLOAD_BYTES, MIB

# Requests in progress, stalled ones included. Later ones wait for these to end or time out.
MAX_CLIENTS = 500
MAX_HEADER_BYTES = MIB // 4
FORM_OVERHEAD_BYTES = 16 * MIB
LINGER_BYTES = 16 * MIB
LINGER_SECONDS = 0.25
CHUNK_BYTES = MIB // 16


class WholeBody(KnownLengthRFile):
    """Django would take a broken-off upload for a whole one with fewer files."""

    def read(self, size: int | None = None) -> bytes:
        expected = self.remaining if size is None else min(size, self.remaining)
        data = super().read(size)
        if len(data) < expected:
            raise ConnectionAbortedError("The request ended early.")
        return data


class Gateway(wsgi.Gateway_10):
    def get_environ(self) -> Any:
        request = self.req
        # In WSGI, a client's X_Forwarded_For would pass for the proxy's X-Forwarded-For.
        request.inheaders = {k: v for k, v in request.inheaders.items() if b"_" not in k}
        length = int(request.inheaders.get(b"Content-Length", 0))
        request.rfile = WholeBody(request.conn.rfile, max(0, length))
        return super().get_environ()

    def start_response(self, *args: Any, **kwargs: Any) -> Any:
        """To keep the connection, Cheroot would read a refused body of any size into memory."""
        if self.req.rfile.remaining or self.req.chunked_read:
            self.req.close_connection = True
        return super().start_response(*args, **kwargs)

    def respond(self) -> None:
        """Closing on unread data resets the connection, so a refused client gets time to listen."""
        super().respond()
        if self.req.rfile.remaining > LINGER_BYTES:
            time.sleep(LINGER_SECONDS)  # nginx listens only once it cannot send.
        with suppress(OSError):
            for _ in range(LINGER_BYTES // CHUNK_BYTES):
                if not self.req.rfile.read(CHUNK_BYTES):
                    break

    def write(self, chunk: bytes) -> None:
        if self.req.method != b"HEAD":
            super().write(chunk)


def listen(host: str, port: int) -> Thread:
    """Take the port, and return a thread that will answer on it. None of it delays an exit."""
    server = wsgi.Server(
        (host, port),
        get_wsgi_application(),
        numthreads=MAX_CLIENTS,
        request_queue_size=MAX_CLIENTS,
        timeout=settings.CLIENT_TIMEOUT_SECONDS,
    )
    server.gateway = Gateway
    server.keep_alive_conn_limit = MAX_CLIENTS
    server.max_request_header_size = MAX_HEADER_BYTES
    server.max_request_body_size = MAX_UPLOAD_BYTES + FORM_OVERHEAD_BYTES
    # Cheroot's threads are daemons only if a daemon starts them.
    with ThreadPool(1) as daemon:
        daemon.apply(server.prepare)
    return Thread(target=server.serve, daemon=True)

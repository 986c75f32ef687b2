"""Who is asking, when a proxy asks for them."""

from ipaddress import ip_address

from django.conf import settings
from django.http import HttpRequest


def client_address(request: HttpRequest) -> str:
    """Each proxy appends the address that it saw. What stands before those is the client's word."""
    peer = request.META.get("REMOTE_ADDR", "")
    hops = [*request.headers.get("X-Forwarded-For", "").split(","), peer]
    try:
        return str(ip_address(hops[-1 - settings.PROXIES].strip()))
    except (IndexError, ValueError):
        return peer

from collections.abc import Callable

from django.http import HttpRequest, HttpResponse

Handler = Callable[[HttpRequest], HttpResponse]


def keep_private(handler: Handler) -> Handler:
    """No page belongs in a cache or a search engine: each is private, or has a secret address."""

    def middleware(request: HttpRequest) -> HttpResponse:
        response = handler(request)
        response["Cache-Control"] = "private, no-store"
        response["X-Robots-Tag"] = "noindex, nofollow, noarchive"
        return response

    return middleware

"""What the views that change something share: forms, confirmations and messages."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import wraps
from typing import Any

from django.conf import settings
from django.contrib import messages
from django.http import HttpRequest, HttpResponse, HttpResponseBase, QueryDict
from django.shortcuts import redirect, render
from django.views.decorators.http import require_POST

from analyses.access import View
from netsuit.network.errors import InputError


def submitted(request: HttpRequest) -> QueryDict | None:
    """The data to bind a form to. A POST binds it even if it is empty."""
    return request.POST if request.method == "POST" else None


def action(page: str) -> Callable[[View], View]:
    """For a view that takes the POST of a form on `page`, and has no page of its own.

    Browsers also GET its address, as after signing in again. That leads back to the form.
    """

    def decorate(view: View) -> View:
        @wraps(view)
        def posted(request: HttpRequest, *args: Any, **kwargs: Any) -> HttpResponseBase:
            if request.method not in ("GET", "HEAD"):
                return require_POST(view)(request, *args, **kwargs)
            address = request.resolver_match.kwargs if request.resolver_match else {}
            return redirect(
                page, **{k: address[k] for k in ("report_id", "team_id", "name") if k in address}
            )

        return posted

    return decorate


def confirmation(
    request: HttpRequest, question: str, losses: Sequence[str], button: str, back: str
) -> HttpResponse | None:
    """A page that names the `losses` and sends the form again. None if they are accepted or nil."""
    if "confirmed" in request.POST or not losses:
        return None
    context = {"question": question, "losses": losses, "button": button, "back": back}
    return render(request, "confirm.html", context | {"fields": list(request.POST.items())})


@contextmanager
def refusals(request: HttpRequest) -> Iterator[None]:
    """Shows an `InputError` as a message, and carries on after the block.

    A form with something to fill in needs `forms.refusing`, and to be shown again.
    """
    try:
        yield
    except InputError as error:
        messages.error(request, str(error))


def show_once(request: HttpRequest, secret: str) -> None:
    messages.success(request, secret, extra_tags="secret")


def public_url(request: HttpRequest, path: str = "") -> str:
    return (settings.PUBLIC_URL or request.build_absolute_uri("/").rstrip("/")) + path

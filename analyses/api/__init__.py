"""The JSON API. docs/api.md shows it in use, and /api/v1/openapi.json describes it."""

from collections.abc import Callable
from typing import Any

from django.contrib.auth.decorators import login_not_required
from django.contrib.auth.models import User
from django.core.exceptions import PermissionDenied
from django.http import Http404, HttpRequest, HttpResponse
from ninja import NinjaAPI
from ninja.security import HttpBearer

from analyses.api import networks, reports
from analyses.models import ApiToken
from analyses.quotas import QuotaError
from netsuit.network.errors import InputError


class TokenAuth(HttpBearer):
    def authenticate(self, request: HttpRequest, token: str) -> User | None:
        holders = User.objects.filter(api_tokens__digest=ApiToken.digest_of(token), is_active=True)
        if user := holders.first():
            request.user = user
        return user


api = NinjaAPI(title="netsuit", version="1", auth=TokenAuth(), docs_url=None, urls_namespace="api")
ERROR_STATUSES = {InputError: 400, PermissionDenied: 403, Http404: 404, QuotaError: 429}


def _answer_with(status: int) -> Callable[[HttpRequest, Any], HttpResponse]:
    details = {403: "Your role does not allow this.", 404: "Not found."}
    return lambda request, error: api.create_response(
        request, {"detail": details.get(status, str(error))}, status=status
    )


for kind, status in ERROR_STATUSES.items():
    api.add_exception_handler(kind, _answer_with(status))
api.add_router("/reports", reports.router)
api.add_router("/networks", networks.router)


def urls() -> tuple[list[Any], str, str]:
    """Tokens guard these routes, not the session."""
    patterns, app_name, namespace = api.urls
    for pattern in patterns:
        pattern.callback = login_not_required(pattern.callback)  # type: ignore[type-var]
    return patterns, app_name, namespace

from django.contrib.auth.decorators import login_not_required
from django.http import HttpRequest, JsonResponse
from django.views.decorators.http import require_safe

from analyses.health import CHECKS, works


@login_not_required
@require_safe
def health(request: HttpRequest, part: str = "") -> JsonResponse:
    working = {name: works(name) for name in CHECKS if part in ("", name)}
    return JsonResponse(working, status=200 if all(working.values()) else 503)

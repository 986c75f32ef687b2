from django.contrib import messages
from django.contrib.auth import login
from django.contrib.auth.decorators import login_not_required
from django.contrib.auth.models import User
from django.db import transaction
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.views.decorators.http import require_GET

from analyses.accounts import sign_in_tokens


@login_not_required
@require_GET
@transaction.atomic
def use_sign_in_link(request: HttpRequest, user_id: int, token: str) -> HttpResponse:
    user = User.objects.select_for_update().filter(pk=user_id, is_active=True).first()
    if sign_in_tokens.check_token(user, token):
        login(request, user, "django.contrib.auth.backends.ModelBackend")
    elif request.user != user:
        messages.error(request, "That link has been used, or has expired.")
    return redirect("home")

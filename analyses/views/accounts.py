"""Signing in and up, passwords and API tokens."""

from typing import Any

from axes.utils import reset as lift_lockout
from django.conf import settings
from django.contrib import messages
from django.contrib.auth import login, logout, update_session_auth_hash
from django.contrib.auth.decorators import login_not_required
from django.contrib.auth.forms import PasswordChangeForm, SetPasswordForm, UserCreationForm
from django.contrib.auth.models import User
from django.contrib.auth.views import LoginView, PasswordResetConfirmView
from django.db import transaction
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse_lazy
from django.views.decorators.debug import sensitive_post_parameters
from django.views.decorators.http import require_GET, require_http_methods, require_safe

from analyses import quotas, teams
from analyses.access import SignedInRequest
from analyses.accounts import reset_tokens, sign_in_tokens
from analyses.forms import TokenForm
from analyses.models import ApiToken, Invitation
from analyses.views.posting import action, show_once, submitted

BACKEND = "django.contrib.auth.backends.ModelBackend"


class SignIn(LoginView):
    template_name = "accounts/sign_in.html"

    def get_context_data(self, **context: Any) -> dict[str, Any]:
        return super().get_context_data(open_sign_up=settings.OPEN_SIGN_UP, **context)


@login_not_required
@action("home")
def sign_out(request: HttpRequest) -> HttpResponse:
    logout(request)
    messages.success(request, "You are signed out.")
    return redirect(settings.LOGOUT_REDIRECT_URL)


class ResetPassword(PasswordResetConfirmView):
    template_name = "accounts/password.html"
    token_generator = reset_tokens
    success_url = reverse_lazy("sign-in")

    def form_valid(self, form: SetPasswordForm[User]) -> HttpResponse:
        lift_lockout(username=form.user.username)
        messages.success(self.request, f"The password of {form.user} is set. Sign in with it.")
        return super().form_valid(form)


@login_not_required
@require_GET
@transaction.atomic
def use_sign_in_link(request: HttpRequest, user_id: int, token: str) -> HttpResponse:
    user = User.objects.select_for_update().filter(pk=user_id, is_active=True).first()
    if sign_in_tokens.check_token(user, token):
        login(request, user, BACKEND)
    elif request.user != user:
        messages.error(request, "That link has been used, or has expired.")
    return redirect("home")


@login_not_required
@sensitive_post_parameters()
@require_http_methods(["GET", "POST"])
@transaction.atomic
def join(request: HttpRequest, token: str = "") -> HttpResponse:
    """Create an account, or bring one, and join the invitation's team."""
    if not token and not settings.OPEN_SIGN_UP:
        raise Http404
    invitations = teams.open_invitations().select_for_update(of=["self"])
    invitation = invitations.filter(digest=Invitation.digest_of(token)).first()
    if token and not invitation:
        return render(request, "accounts/spent_invitation.html", status=404)
    user = request.user
    if invitation and isinstance(user, User) and not teams.adds_rights(invitation, user):
        messages.info(request, f"{user} already has all that this invitation gives. It is unused.")
        return redirect("home")
    form: UserCreationForm[User] = UserCreationForm(submitted(request))
    if not user.is_authenticated and form.is_valid():
        login(request, user := form.save(), BACKEND)
    if not (form.is_bound and isinstance(user, User)):
        return render(request, "accounts/join.html", {"form": form, "invitation": invitation})
    welcome = f"Welcome, {user}."
    if invitation:
        teams.accept(invitation, user)
        if invitation.team:
            welcome += f" Your role in {invitation.team} is {invitation.role}."
    messages.success(request, welcome)
    return redirect("home")


@require_safe
def account(request: SignedInRequest) -> HttpResponse:
    return _account_page(request, TokenForm())


def _account_page(request: SignedInRequest, form: TokenForm) -> HttpResponse:
    user = request.user
    context = {
        "form": form,
        "tokens": user.api_tokens.all(),
        "links": user.links.select_related("report__team"),
        "stored": quotas.stored_bytes(user),
        "allowed": settings.USER_MAX_BYTES,
    }
    return render(request, "accounts/account.html", context, status=400 if form.errors else 200)


@sensitive_post_parameters()
@require_http_methods(["GET", "POST"])
def password(request: SignedInRequest) -> HttpResponse:
    # The local owner starts with no password.
    kind = PasswordChangeForm if request.user.has_usable_password() else SetPasswordForm
    form = kind(request.user, submitted(request))
    if form.is_valid():
        update_session_auth_hash(request, form.save())
        messages.success(request, "Your password is set. Your other sessions have ended.")
        return redirect("account")
    return render(request, "accounts/password.html", {"form": form})


@action("account")
def create_token(request: SignedInRequest) -> HttpResponse:
    form = TokenForm(request.POST)
    if not form.is_valid():
        return _account_page(request, form)
    show_once(request, ApiToken.issue(user=request.user, **form.cleaned_data))
    return redirect("account")


@action("account")
def revoke_token(request: SignedInRequest, token_id: int) -> HttpResponse:
    token = get_object_or_404(request.user.api_tokens, pk=token_id)
    token.delete()
    messages.success(request, f"The token “{token}” no longer works.")
    return redirect("account")

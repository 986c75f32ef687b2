"""Teams for their members, and accounts for the server's administrators."""

from django.contrib import messages
from django.contrib.auth.models import User
from django.contrib.auth.tokens import default_token_generator
from django.core.exceptions import PermissionDenied
from django.db import transaction
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse
from django.utils.http import urlsafe_base64_encode
from django.views.decorators.http import require_POST, require_safe

from analyses import teams
from analyses.access import SignedInRequest
from analyses.forms import RoleForm, TeamForm
from analyses.models import Invitation, Role, Team
from analyses.views.notices import public_url, refusals, show_once


def _as_administrator(request: SignedInRequest) -> None:
    if not request.user.is_superuser:
        raise PermissionDenied


def _invite(request: SignedInRequest, team: Team | None = None, role: str = Role.VIEWER) -> None:
    token = Invitation.issue(sender=request.user, team=team, role=role)
    show_once(request, public_url(request, reverse("invitation", args=[token])))


@require_safe
def overview(request: SignedInRequest) -> HttpResponse:
    user = request.user
    context: dict[str, object] = {"memberships": user.memberships.select_related("team")}
    if user.is_superuser:
        context["people"] = User.objects.order_by("username")
        context["invitations"] = teams.open_invitations().filter(team=None)
    return render(request, "teams/overview.html", context)


@require_POST
@transaction.atomic
def create(request: SignedInRequest) -> HttpResponse:
    # Team owners can invite newcomers, so anyone making teams would open the server to all.
    _as_administrator(request)
    form = TeamForm(request.POST)
    if not form.is_valid():
        messages.error(request, str(form.errors["name"][0]))
        return redirect("teams")
    team = form.save()
    team.memberships.create(user=request.user, role=Role.OWNER)
    return redirect(team)


@require_safe
def team(request: SignedInRequest, team_id: int) -> HttpResponse:
    found = teams.find_team(request.user, team_id)
    context = {
        "team": found,
        "owns": teams.owns(request.user, found),
        "roles": Role.choices,
        "memberships": found.memberships.select_related("user"),
        "invitations": teams.open_invitations().filter(team=found),
    }
    return render(request, "teams/team.html", context)


@require_POST
def invite(request: SignedInRequest, team_id: int) -> HttpResponse:
    found, form = teams.find_team(request.user, team_id, to_change=True), RoleForm(request.POST)
    if form.is_valid():
        _invite(request, found, form.cleaned_data["role"])
    return redirect(found)


@require_POST
def member(request: SignedInRequest, team_id: int, user_id: int) -> HttpResponse:
    """Change a role, or remove a member. Anyone may remove themselves."""
    removing = "remove" in request.POST
    leaving = removing and user_id == request.user.pk
    found, form = (
        teams.find_team(request.user, team_id, to_change=not leaving),
        RoleForm(request.POST),
    )
    membership = get_object_or_404(found.memberships, user=get_object_or_404(User, pk=user_id))
    with refusals(request):
        if removing or form.is_valid():
            teams.set_role(membership, None if removing else Role(form.cleaned_data["role"]))
    return redirect("teams" if leaving else found)


@require_POST
def delete(request: SignedInRequest, team_id: int) -> HttpResponse:
    found = teams.find_team(request.user, team_id, to_change=True)
    if found.reports.exists():
        messages.error(request, "Move or delete the team's reports first.")
        return redirect(found)
    found.delete()
    return redirect("teams")


@require_POST
def withdraw(request: SignedInRequest, invitation_id: int) -> HttpResponse:
    invitation = get_object_or_404(Invitation, pk=invitation_id)
    if invitation.team_id:
        teams.find_team(request.user, invitation.team_id, to_change=True)
    else:
        _as_administrator(request)
    invitation.delete()
    return redirect(invitation.team or "teams")


@require_POST
def invite_newcomer(request: SignedInRequest) -> HttpResponse:
    _as_administrator(request)
    _invite(request)
    return redirect("teams")


@require_POST
def person(request: SignedInRequest, user_id: int) -> HttpResponse:
    """Make a password reset link, or suspend or restore an account."""
    _as_administrator(request)
    user = get_object_or_404(User.objects.exclude(pk=request.user.pk), pk=user_id)
    if "active" in request.POST:
        teams.set_active(user, request.user, active=request.POST["active"] == "yes")
    else:
        parts = (
            urlsafe_base64_encode(str(user.pk).encode()),
            default_token_generator.make_token(user),
        )
        show_once(request, public_url(request, reverse("reset", args=parts)))
    return redirect("teams")

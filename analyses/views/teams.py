"""Teams for their members, and accounts for the server's administrators."""

from django.contrib import messages
from django.contrib.auth.models import User
from django.core.exceptions import PermissionDenied
from django.db import transaction
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse
from django.views.decorators.http import require_safe

from analyses import access, accounts, teams
from analyses.access import SignedInRequest
from analyses.forms import RoleForm, TeamForm
from analyses.models import Invitation, Membership, Role, Team
from analyses.views.listing import listing_context
from analyses.views.posting import action, confirmation, public_url, refusals, show_once


def _as_administrator(request: SignedInRequest) -> None:
    if not request.user.is_superuser:
        raise PermissionDenied


def _invite(request: SignedInRequest, team: Team | None = None, role: str = Role.VIEWER) -> None:
    token = Invitation.issue(sender=request.user, team=team, role=role)
    show_once(request, public_url(request, reverse("invitation", args=[token])))


@require_safe
def overview(request: SignedInRequest) -> HttpResponse:
    return _overview_page(request, TeamForm())


def _overview_page(request: SignedInRequest, form: TeamForm) -> HttpResponse:
    user = request.user
    context = {"form": form, "memberships": user.memberships.select_related("team")}
    if user.is_superuser:
        context["people"] = User.objects.order_by("username")
        context["invitations"] = teams.open_invitations().filter(team=None)
    return render(request, "teams/overview.html", context, status=400 if form.errors else 200)


@action("teams")
@transaction.atomic
def create(request: SignedInRequest) -> HttpResponse:
    # Team owners can invite newcomers, so anyone making teams would open the server to all.
    _as_administrator(request)
    form = TeamForm(request.POST)
    if not form.is_valid():
        return _overview_page(request, form)
    team = form.save()
    team.memberships.create(user=request.user, role=Role.OWNER)
    messages.success(request, f"Created {team}. You are its owner.")
    return redirect(team)


@require_safe
def team(request: SignedInRequest, team_id: int) -> HttpResponse:
    found = teams.find_team(request.user, team_id)
    networks, reports = access.visible_networks(request.user), access.visible_reports(request.user)
    context = listing_context(request, networks.filter(team=found), reports.filter(team=found))
    context |= {
        "team": found,
        "owns": teams.owns(request.user, found),
        "roles": Role.choices,
        "memberships": found.memberships.select_related("user"),
        "invitations": teams.open_invitations().filter(team=found),
    }
    return render(request, "teams/team.html", context)


@action("team")
def invite(request: SignedInRequest, team_id: int) -> HttpResponse:
    found, form = teams.find_team(request.user, team_id, to_change=True), RoleForm(request.POST)
    if form.is_valid():
        _invite(request, found, form.cleaned_data["role"])
    return redirect(found)


@action("team")
def member(request: SignedInRequest, team_id: int, user_id: int) -> HttpResponse:
    """Change a role, or remove a member. Anyone may remove themselves."""
    removing, form = "remove" in request.POST, RoleForm(request.POST)
    leaving = removing and user_id == request.user.pk
    found = teams.find_team(request.user, team_id, to_change=not leaving)
    membership = get_object_or_404(found.memberships, user=get_object_or_404(User, pk=user_id))
    with refusals(request):
        if removing:
            return _remove(request, membership)
        if form.is_valid():
            return _set_role(request, membership, Role(form.cleaned_data["role"]))
    return redirect(found)


def _remove(request: SignedInRequest, membership: Membership) -> HttpResponse:
    team, user = membership.team, membership.user
    leaving, losses = user == request.user, teams.removal_losses(membership)
    question = f"Leave {team}?" if leaving else f"Remove {user} from {team}?"
    button = "Leave" if leaving else "Remove"
    if page := confirmation(request, question, losses, button, team.get_absolute_url()):
        return page
    teams.remove(membership)
    messages.success(request, f"{user} is no longer in {team}.")
    return redirect("teams" if leaving else team)


def _set_role(request: SignedInRequest, membership: Membership, role: Role) -> HttpResponse:
    team, user = membership.team, membership.user
    question, losses = (
        f"Change the role of {user} to {role}?",
        teams.demotion_losses(membership, role),
    )
    if page := confirmation(request, question, losses, "Change it", team.get_absolute_url()):
        return page
    teams.set_role(membership, role)
    messages.success(request, f"The role of {user} is now {role}.")
    return redirect(team)


@action("team")
def delete(request: SignedInRequest, team_id: int) -> HttpResponse:
    found = teams.find_team(request.user, team_id, to_change=True)
    if found.reports.exists() or found.networks.exists():
        messages.error(request, "Move or delete the team's reports and networks first.")
        return redirect(found)
    found.delete()
    messages.success(request, f"Deleted {found}.")
    return redirect("teams")


@action("teams")
def withdraw(request: SignedInRequest, invitation_id: int) -> HttpResponse:
    invitation = get_object_or_404(Invitation, pk=invitation_id)
    if invitation.team_id:
        teams.find_team(request.user, invitation.team_id, to_change=True)
    else:
        _as_administrator(request)
    invitation.delete()
    messages.success(request, "The invitation no longer works.")
    return redirect(invitation.team or "teams")


@action("teams")
def invite_newcomer(request: SignedInRequest) -> HttpResponse:
    _as_administrator(request)
    _invite(request)
    return redirect("teams")


@action("teams")
def person(request: SignedInRequest, user_id: int) -> HttpResponse:
    """Make a password reset link, or suspend or restore an account."""
    _as_administrator(request)
    user = get_object_or_404(User.objects.exclude(pk=request.user.pk), pk=user_id)
    if request.POST.get("active") == "yes":
        teams.set_active(user, request.user, active=True)
        messages.success(request, f"{user} can sign in again.")
    elif "active" in request.POST:
        losses = teams.suspension_losses(user)
        if page := confirmation(request, f"Suspend {user}?", losses, "Suspend", reverse("teams")):
            return page
        teams.set_active(user, request.user, active=False)
        messages.success(request, f"{user} is suspended.")
    elif user.is_active:
        messages.success(request, f"This link sets the password of {user}. It replaces any other.")
        show_once(request, public_url(request, accounts.new_reset_path(user)))
    else:
        messages.error(request, f"{user} is suspended. Restore the account first.")
    return redirect("teams")

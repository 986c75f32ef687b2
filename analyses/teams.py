"""Joining and leaving teams, and who may change them."""

from django.contrib.auth.models import User
from django.core.exceptions import PermissionDenied
from django.db import transaction
from django.db.models import QuerySet
from django.shortcuts import get_object_or_404
from django.utils import timezone

from analyses.access import teams_of
from analyses.models import Invitation, Membership, Role, Team, Upload
from netsuit.errors import InputError


def find_team(user: User, team_id: int, *, to_change: bool = False) -> Team:
    team = get_object_or_404(teams_of(user), pk=team_id)
    if to_change and not owns(user, team):
        raise PermissionDenied
    return team


def owns(user: User, team: Team) -> bool:
    return team.memberships.filter(user=user, role=Role.OWNER).exists()


def open_invitations() -> QuerySet[Invitation]:
    return Invitation.objects.filter(expires__gt=timezone.now())


def accept(invitation: Invitation, user: User) -> None:
    """A member keeps the role that they have."""
    if invitation.team:
        invitation.team.memberships.get_or_create(user=user, defaults={"role": invitation.role})
    invitation.delete()


def _other_owner(team: Team, user: User) -> User | None:
    owners = User.objects.filter(memberships__team=team, memberships__role=Role.OWNER)
    return owners.filter(is_active=True).exclude(pk=user.pk).order_by("pk").first()


@transaction.atomic
def set_role(membership: Membership, role: Role | None) -> None:
    """With no role, they leave. Links and invitations end with the right to make them."""
    team, user = Team.objects.select_for_update().get(pk=membership.team_id), membership.user
    if role != Role.OWNER:
        heir = _other_owner(team, user)
        if not heir:
            raise InputError("A team needs an owner. Make someone else one first.")
        user.invitations.filter(team=team).delete()
        if role != Role.EDITOR:
            user.links.filter(report__team=team).delete()
            # They can no longer delete these, so they should not count against their limits.
            Upload.objects.filter(owner=user, dataset__reports__team=team).update(owner=heir)
            team.reports.filter(owner=user).update(owner=heir)
    if role is None:
        membership.delete()
    else:
        team.memberships.filter(user=user).update(role=role)


@transaction.atomic
def set_active(user: User, administrator: User, *, active: bool) -> None:
    """Suspending an account also ends what it gave out. Teams that it alone owned pass on."""
    user.is_active = active
    user.save(update_fields=["is_active"])
    if not active:
        for given in (user.links, user.invitations, user.api_tokens):
            given.all().delete()
        for team in teams_of(user, [Role.OWNER]):
            if not _other_owner(team, user):
                team.memberships.update_or_create(user=administrator, defaults={"role": Role.OWNER})

"""Joining and leaving teams, and who may change them."""

from typing import Any

from django.contrib.auth.models import User
from django.core.exceptions import PermissionDenied
from django.db import transaction
from django.db.models import F, Q, QuerySet
from django.shortcuts import get_object_or_404
from django.utils import timezone

from analyses import accounts
from analyses.access import teams_of
from analyses.models import Invitation, Membership, Role, Snapshot, Team, Upload
from netsuit.network.errors import InputError
from netsuit.report.document.words import count, listing


def find_team(user: User, team_id: int, *, to_change: bool = False) -> Team:
    team = get_object_or_404(teams_of(user), pk=team_id)
    if to_change and not owns(user, team):
        raise PermissionDenied
    return team


def owns(user: User, team: Team) -> bool:
    return team.memberships.filter(user=user, role=Role.OWNER).exists()


def open_invitations() -> QuerySet[Invitation]:
    """One to a team is open only while its sender owns the team."""
    by_owner = Q(team__memberships__user=F("sender"), team__memberships__role=Role.OWNER)
    return Invitation.objects.filter(Q(team=None) | by_owner, expires__gt=timezone.now())


def adds_rights(invitation: Invitation, user: User) -> bool:
    """Whether someone who has an account would gain by it."""
    held = user.memberships.filter(team=invitation.team).first()
    return bool(invitation.team) and (not held or Role(invitation.role).outranks(held.role))


def accept(invitation: Invitation, user: User) -> None:
    if invitation.team:
        invitation.team.memberships.update_or_create(user=user, defaults={"role": invitation.role})
    invitation.delete()


def _other_owner(team: Team, user: User) -> User | None:
    owners = User.objects.filter(memberships__team=team, memberships__role=Role.OWNER)
    return owners.filter(is_active=True).exclude(pk=user.pk).order_by("pk").first()


def _heir(team: Team, user: User) -> User:
    if heir := _other_owner(team, user):
        return heir
    raise InputError("A team needs an owner. Make someone else one first.")


def _lock(team_id: int) -> Team:
    """So that two owners cannot step down at once."""
    return Team.objects.select_for_update().get(pk=team_id)


def _counted(sentence: str, **rows: QuerySet[Any]) -> list[str]:
    """The `sentence` with a list such as "2 share links and 1 invitation", if there are any."""
    found = [count(len(each), noun.replace("_", " ")) for noun, each in rows.items() if each]
    return [sentence.replace("{}", listing(found), 1)] if found else []


def demotion_losses(membership: Membership, role: Role) -> list[str]:
    team, user = membership.team, membership.user
    if not Role(membership.role).outranks(role):
        return []
    _heir(team, user)
    links = user.links.filter(report__team=team)
    rights = ["manage members"] if membership.role == Role.OWNER else []
    rights += ["analyse", "share", "delete reports"] if role == Role.VIEWER else []
    return [
        f"{user} will lose the right to {listing(rights)}.",
        *_counted(
            "This pauses {} that they made.",
            share_link=links if role == Role.VIEWER else links.none(),
            invitation=open_invitations().filter(sender=user, team=team),
        ),
        "Nothing is deleted. An owner can give the role back, and all is then as before.",
    ]


@transaction.atomic
def set_role(membership: Membership, role: Role) -> None:
    """Links and invitations follow their maker's role, so a demotion can be undone."""
    team = _lock(membership.team_id)
    if role != Role.OWNER:
        _heir(team, membership.user)
    team.memberships.filter(pk=membership.pk).update(role=role)


def removal_losses(membership: Membership) -> list[str]:
    team, user = membership.team, membership.user
    heir = _heir(team, user)
    return [
        f"{user} will lose access to all reports of {team}, and need an invitation to return.",
        *_counted(
            "This ends {} that they made, for good.",
            share_link=user.links.filter(report__team=team),
            invitation=open_invitations().filter(sender=user, team=team),
        ),
        *_counted(
            f"{{}} of theirs will pass to {heir}.",
            report=team.reports.filter(owner=user),
            network=team.networks.filter(owner=user),
        ),
    ]


@transaction.atomic
def remove(membership: Membership) -> None:
    team, user = _lock(membership.team_id), membership.user
    heir = _heir(team, user)
    user.invitations.filter(team=team).delete()
    user.links.filter(report__team=team).delete()
    # They can no longer delete these, so they should not count against their limits.
    Upload.objects.filter(owner=user, dataset__reports__team=team).update(owner=heir)
    for rows in team.networks, team.reports, Snapshot.objects.filter(network__team=team):
        rows.filter(owner=user).update(owner=heir)
    membership.delete()


def _owned_alone(user: User) -> list[Team]:
    return [team for team in teams_of(user, [Role.OWNER]) if not _other_owner(team, user)]


def suspension_losses(user: User) -> list[str]:
    return [
        f"{user} will be signed out everywhere, and cannot sign in until you restore the account.",
        *_counted(
            "This ends {} that they made, for good.",
            share_link=user.links.all(),
            API_token=user.api_tokens.all(),
            invitation=open_invitations().filter(sender=user),
        ),
        *(
            f"You will become an owner of {team}, which has no other."
            for team in _owned_alone(user)
        ),
    ]


@transaction.atomic
def set_active(user: User, administrator: User, *, active: bool) -> None:
    """Suspending an account also ends what it gave out. Teams that it alone owned pass on."""
    if user.is_active == active:
        return
    user.is_active = active
    user.save(update_fields=["is_active"])
    accounts.end_sessions(user)
    accounts.end_one_time_links(user)
    if not active:
        for given in (user.links, user.invitations, user.api_tokens):
            given.all().delete()
        for team in _owned_alone(user):
            team.memberships.update_or_create(user=administrator, defaults={"role": Role.OWNER})

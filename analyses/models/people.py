import hashlib
import secrets
from datetime import datetime, timedelta
from typing import Any

from django.conf import settings
from django.db import models
from django.urls import reverse
from django.utils import timezone

INVITATION_DAYS = 7


def new_token() -> str:
    return secrets.token_urlsafe(24)


class Team(models.Model):
    name = models.CharField(max_length=80, unique=True)

    class Meta:
        ordering = ["name"]

    def __str__(self) -> str:
        return self.name

    def get_absolute_url(self) -> str:
        return reverse("team", args=[self.pk])


class Role(models.TextChoices):
    """From the fewest rights to the most."""

    VIEWER = "viewer"
    EDITOR = "editor"
    OWNER = "owner"

    def outranks(self, other: str) -> bool:
        return Role.values.index(self) > Role.values.index(other)


WRITERS = (Role.EDITOR, Role.OWNER)


class Membership(models.Model):
    team = models.ForeignKey(Team, models.CASCADE, related_name="memberships")
    user = models.ForeignKey(settings.AUTH_USER_MODEL, models.CASCADE, related_name="memberships")
    role = models.CharField(max_length=10, choices=Role)

    class Meta:
        ordering = ["id"]
        constraints = [models.UniqueConstraint(fields=["team", "user"], name="one_role_a_team")]

    def __str__(self) -> str:
        return f"{self.user} in {self.team}"


class Secret(models.Model):
    """A token that is shown once. Only its hash is kept."""

    digest = models.CharField(max_length=64, unique=True)
    created = models.DateTimeField(default=timezone.now)

    class Meta:
        abstract = True
        ordering = ["-created"]

    @staticmethod
    def digest_of(token: str) -> str:
        return hashlib.sha256(token.encode()).hexdigest()

    @classmethod
    def issue(cls, **fields: Any) -> str:
        token = new_token()
        cls(digest=cls.digest_of(token), **fields).save()
        return token


def invitation_expiry() -> datetime:
    return timezone.now() + timedelta(days=INVITATION_DAYS)


class Invitation(Secret):
    """Lets one person create an account, or join a team, or both. Using it deletes the row."""

    sender = models.ForeignKey(settings.AUTH_USER_MODEL, models.CASCADE, related_name="invitations")
    team = models.ForeignKey(Team, models.CASCADE, null=True, related_name="invitations")
    role = models.CharField(max_length=10, choices=Role, default=Role.VIEWER)
    expires = models.DateTimeField(default=invitation_expiry)

    def __str__(self) -> str:
        return f"Invitation from {self.sender}"


class ApiToken(Secret):
    user = models.ForeignKey(settings.AUTH_USER_MODEL, models.CASCADE, related_name="api_tokens")
    name = models.CharField(max_length=80)

    def __str__(self) -> str:
        return self.name

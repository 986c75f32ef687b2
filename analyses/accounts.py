"""The local owner, one-time links that sign a user in or reset a password, and ending sessions."""

from django.conf import settings
from django.contrib.auth import SESSION_KEY
from django.contrib.auth.hashers import make_password
from django.contrib.auth.models import User
from django.contrib.auth.tokens import PasswordResetTokenGenerator
from django.contrib.sessions.models import Session
from django.urls import reverse
from django.utils import timezone
from django.utils.http import urlsafe_base64_encode

OWNER = "owner"


class OneTimeTokens(PasswordResetTokenGenerator):
    """A token covers the password and the time of the last sign-in, so using it ends it."""

    def __init__(self, purpose: str) -> None:
        super().__init__()
        self.key_salt = f"netsuit.{purpose}"

    def _make_hash_value(self, user: User, timestamp: int) -> str:
        return f"{user.pk}{user.password}{user.last_login}{timestamp}"


sign_in_tokens, reset_tokens = OneTimeTokens("sign-in"), OneTimeTokens("reset")


def local_owner() -> User:
    defaults = {"is_superuser": True, "password": make_password(None)}
    return User.objects.get_or_create(username=OWNER, defaults=defaults)[0]


def sign_in_link(user: User, local_url: str = "") -> str:
    path = reverse("sign-in-link", args=[user.pk, sign_in_tokens.make_token(user)])
    return (settings.PUBLIC_URL or local_url) + path


def new_reset_path(user: User) -> str:
    """Only the newest link works."""
    end_one_time_links(user)
    encoded_id = urlsafe_base64_encode(str(user.pk).encode())
    return reverse("reset", args=[encoded_id, reset_tokens.make_token(user)])


def end_one_time_links(user: User) -> None:
    """Tokens are not stored, so this changes what they cover, as a sign-in would."""
    user.last_login = timezone.now()
    user.save(update_fields=["last_login"])


def end_sessions(user: User) -> None:
    for session in Session.objects.filter(expire_date__gt=timezone.now()):
        if session.get_decoded().get(SESSION_KEY) == str(user.pk):
            session.delete()

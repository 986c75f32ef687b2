"""The local owner, and one-time links that sign a user in."""

from django.conf import settings
from django.contrib.auth.hashers import make_password
from django.contrib.auth.models import User
from django.contrib.auth.tokens import PasswordResetTokenGenerator
from django.urls import reverse

OWNER = "owner"


class SignInTokens(PasswordResetTokenGenerator):
    """A token covers the time of the last sign-in, so using it ends it."""

    key_salt = "netsuit.sign-in"

    def _make_hash_value(self, user: User, timestamp: int) -> str:
        return f"{user.pk}{user.password}{user.last_login}{timestamp}"


sign_in_tokens = SignInTokens()


def local_owner() -> User:
    defaults = {"is_superuser": True, "password": make_password(None)}
    return User.objects.get_or_create(username=OWNER, defaults=defaults)[0]


def sign_in_link(user: User, local_url: str = "") -> str:
    path = reverse("sign-in-link", args=[user.pk, sign_in_tokens.make_token(user)])
    return (settings.PUBLIC_URL or local_url) + path

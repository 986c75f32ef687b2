"""Django and Celery settings. The defaults are safe; docs/deployment.md lists the variables."""

import os
import re
import secrets
import sqlite3
import ssl
import tempfile
from contextlib import suppress
from datetime import timedelta
from functools import partial
from pathlib import Path
from typing import Any
from urllib.parse import quote, urlsplit

import environ
from django.conf import global_settings
from django.utils.csp import CSP
from platformdirs import user_data_path

from netsuit.network.limits import MAX_FILES
from netsuit.report.pages.assets import PLOTLY_DIR, STATIC_DIR, TEMPLATES_DIR

env = environ.Env()

DATA_DIR = Path(env.str("NETSUIT_DATA_DIR", "") or user_data_path("netsuit")).expanduser().resolve()
SCRATCH_DIR = DATA_DIR / "scratch"
PORT_FILE = DATA_DIR / "port"
DATA_DIR.mkdir(mode=0o700, parents=True, exist_ok=True)
SCRATCH_DIR.mkdir(mode=0o700, exist_ok=True)
try:
    tempfile.gettempdir()
except FileNotFoundError:  # As in a hardened container. Some readers need one.
    tempfile.tempdir = str(SCRATCH_DIR)


def _generated_secret() -> str:
    path = DATA_DIR / "secret-key"
    if not path.exists():
        # Linking is atomic, so processes that start together agree on one whole key.
        with tempfile.NamedTemporaryFile("w", dir=SCRATCH_DIR) as draft, suppress(FileExistsError):
            draft.write(secrets.token_urlsafe(50))
            draft.flush()
            os.link(draft.name, path)
    return path.read_text()


def _service_url(variable: str) -> str:
    """Generated passwords hold characters such as `/`, which must be escaped in a URL."""
    password = re.compile(r"^([^:]+://[^:]*:)(.*)(?=@)")
    return password.sub(lambda found: found[1] + quote(found[2], "%"), env.str(variable, ""))


SECRET_KEY = env.str("NETSUIT_SECRET_KEY", "") or _generated_secret()
DEBUG = env.bool("NETSUIT_DEBUG", False)
PUBLIC_URL = env.str("NETSUIT_URL", "").rstrip("/")
ALLOWED_HOSTS = ["localhost", "127.0.0.1", "[::1]", *filter(None, [urlsplit(PUBLIC_URL).hostname])]
CSRF_TRUSTED_ORIGINS = [PUBLIC_URL] if PUBLIC_URL else []
if PUBLIC_URL.startswith("https://"):
    SECURE_PROXY_SSL_HEADER = ("HTTP_X_FORWARDED_PROTO", "https")
    SECURE_SSL_REDIRECT = SESSION_COOKIE_SECURE = CSRF_COOKIE_SECURE = True
    SECURE_REDIRECT_EXEMPT = [r"^health/"]
    SECURE_HSTS_SECONDS = 365 * 24 * 3600
    SECURE_HSTS_INCLUDE_SUBDOMAINS = True
    # Preloading binds a whole domain for years, which is not for one app to decide.
    SILENCED_SYSTEM_CHECKS = ["security.W021"]
# netsuit speaks no TLS itself, so an https address means at least one proxy.
PROXIES = env.int("NETSUIT_PROXIES", int(PUBLIC_URL.startswith("https://")))
CLIENT_TIMEOUT_SECONDS = env.int("NETSUIT_CLIENT_TIMEOUT_SECONDS", 30)

INSTALLED_APPS = [
    "analyses",
    "axes",
    "django.contrib.auth",
    "django.contrib.contenttypes",
    "django.contrib.messages",
    "django.contrib.sessions",
    "django.contrib.staticfiles",
]
MIDDLEWARE = [
    "django.middleware.security.SecurityMiddleware",
    "whitenoise.middleware.WhiteNoiseMiddleware",
    "django.middleware.csp.ContentSecurityPolicyMiddleware",
    "analyses.admission.keep_private",
    "django.contrib.sessions.middleware.SessionMiddleware",
    "django.middleware.common.CommonMiddleware",
    "django.middleware.csrf.CsrfViewMiddleware",
    "django.contrib.auth.middleware.AuthenticationMiddleware",
    "analyses.access.SignInRequired",
    "django.contrib.messages.middleware.MessageMiddleware",
    "django.middleware.clickjacking.XFrameOptionsMiddleware",
    "analyses.admission.Admission",
    "axes.middleware.AxesMiddleware",
]
ROOT_URLCONF = "analyses.urls"
TEMPLATES = [
    {
        "BACKEND": "django.template.backends.django.DjangoTemplates",
        "DIRS": [TEMPLATES_DIR],
        "APP_DIRS": True,
        "OPTIONS": {
            "builtins": ["netsuit.report.pages.assets"],
            "context_processors": [
                "django.template.context_processors.request",
                "django.contrib.auth.context_processors.auth",
                "django.contrib.messages.context_processors.messages",
            ],
        },
    }
]
TIME_ZONE = "UTC"
USE_I18N = False

DATABASES: dict[str, dict[str, Any]] = {
    "default": env.db_url_config(url)
    if (url := _service_url("NETSUIT_DATABASE_URL"))
    else {"ENGINE": "django.db.backends.sqlite3", "NAME": DATA_DIR / "netsuit.sqlite3"}
}
if DATABASES["default"]["ENGINE"].endswith("sqlite3"):
    # Without IMMEDIATE, a reader that starts to write fails at once instead of waiting its turn.
    DATABASES["default"]["OPTIONS"] = {
        "transaction_mode": "IMMEDIATE",
        "timeout": 30,
        # There may be no temporary folder.
        "init_command": "PRAGMA journal_mode=WAL; PRAGMA temp_store=MEMORY",
    }

STATIC_URL = "/static/"
STATICFILES_DIRS = [STATIC_DIR, ("plotly", PLOTLY_DIR)]
WHITENOISE_USE_FINDERS = True
MEDIA_ROOT = DATA_DIR / "files"
FILE_UPLOAD_TEMP_DIR = SCRATCH_DIR
FILE_UPLOAD_PERMISSIONS = 0o600
FILE_UPLOAD_DIRECTORY_PERMISSIONS = 0o700
DATA_UPLOAD_MAX_NUMBER_FILES = MAX_FILES + 2
STORAGES = global_settings.STORAGES | {"default": {"BACKEND": "analyses.disk.Storage"}}
if bucket := env.str("NETSUIT_S3_BUCKET", ""):
    from botocore.config import Config

    STORAGES["default"] = {"BACKEND": "storages.backends.s3.S3Storage"}
    AWS_STORAGE_BUCKET_NAME = bucket
    AWS_S3_ENDPOINT_URL = env.str("NETSUIT_S3_ENDPOINT", "") or None
    AWS_S3_ACCESS_KEY_ID = env.str("NETSUIT_S3_ACCESS_KEY", "") or None
    AWS_S3_SECRET_ACCESS_KEY = env.str("NETSUIT_S3_SECRET_KEY", "") or None
    AWS_S3_MAX_MEMORY_SIZE = 16 * 2**20
    if AWS_S3_ENDPOINT_URL:
        # Many servers other than Amazon's refuse the checksums that boto3 adds by default.
        AWS_S3_CLIENT_CONFIG = Config(
            request_checksum_calculation="when_required",
            response_checksum_validation="when_required",
        )

AUTHENTICATION_BACKENDS = [
    "axes.backends.AxesStandaloneBackend",
    "django.contrib.auth.backends.ModelBackend",
]
AUTH_PASSWORD_VALIDATORS = [
    {"NAME": f"django.contrib.auth.password_validation.{name}Validator"}
    for name in ("UserAttributeSimilarity", "MinimumLength", "CommonPassword", "NumericPassword")
]
AXES_FAILURE_LIMIT = 5
AXES_COOLOFF_TIME = timedelta(minutes=15)
AXES_CLIENT_IP_CALLABLE = "analyses.admission.client_address"
# An office has one address, so the address alone would lock out the whole team.
AXES_LOCKOUT_PARAMETERS = [["username", "ip_address"]]
AXES_RESET_ON_SUCCESS = True
AXES_RESET_COOL_OFF_ON_FAILURE_DURING_LOCKOUT = False
AXES_DISABLE_ACCESS_LOG = True
AXES_LOCKOUT_TEMPLATE = "accounts/locked.html"
OPEN_SIGN_UP = env.bool("NETSUIT_OPEN_SIGN_UP", False)

LOGIN_URL = "sign-in"
LOGIN_REDIRECT_URL = "home"
LOGOUT_REDIRECT_URL = "sign-in"
# Cookies ignore ports, so Django's default names would clash with other apps on localhost.
SESSION_COOKIE_NAME = "netsuit_session"
CSRF_COOKIE_NAME = "netsuit_csrf"
CSRF_COOKIE_HTTPONLY = True
MESSAGE_STORAGE = "django.contrib.messages.storage.session.SessionStorage"
SECURE_CSP = {
    "default-src": [CSP.NONE],
    "script-src": [CSP.SELF],
    "connect-src": [CSP.SELF],
    # Plotly styles its elements inline, and paints heatmaps into data URLs.
    "style-src": [CSP.SELF, CSP.UNSAFE_INLINE],
    "img-src": [CSP.SELF, "data:", "blob:"],
    "base-uri": [CSP.NONE],
    "form-action": [CSP.SELF],
    "frame-ancestors": [CSP.NONE],
}

LOGGING = {
    "version": 1,
    "disable_existing_loggers": False,
    "formatters": {"plain": {"format": "%(asctime)s %(levelname)s %(name)s: %(message)s"}},
    "handlers": {"stderr": {"class": "logging.StreamHandler", "formatter": "plain"}},
    "root": {"handlers": ["stderr"], "level": "WARNING"},
    "loggers": {
        # Its warnings quote the paths of refused requests, and paths hold tokens.
        "django.request": {"level": "ERROR"},
    },
}

JOB_LEASE_SECONDS = env.float("NETSUIT_JOB_LEASE_SECONDS", 30)
JOB_TIME_LIMIT_SECONDS = env.float("NETSUIT_JOB_TIME_LIMIT_SECONDS", 3600)
JOB_MAX_TRIES = env.int("NETSUIT_JOB_MAX_TRIES", 4)
USER_MAX_JOBS = env.int("NETSUIT_USER_MAX_JOBS", 120)
USER_MAX_BYTES = int(env.float("NETSUIT_USER_MAX_GIB", 50) * 2**30)

REDIS_URL = _service_url("NETSUIT_REDIS_URL")
EMBEDDED_BROKER = DATA_DIR / "broker.sqlite3"
if REDIS_URL:
    CELERY_BROKER_URL = REDIS_URL
    CELERY_BROKER_TRANSPORT_OPTIONS: dict[str, Any] = {
        "socket_connect_timeout": 2,
        "socket_timeout": 10,
        "max_retries": 0,
    }
    if REDIS_URL.startswith("rediss://"):
        CELERY_BROKER_USE_SSL = {"ssl_cert_reqs": ssl.CERT_REQUIRED}
else:
    # Not every path can be written in this URL, so `creator` opens the file.
    CELERY_BROKER_URL = "sqla+sqlite:///embedded"
    CELERY_BROKER_TRANSPORT_OPTIONS = {
        "creator": partial(sqlite3.connect, EMBEDDED_BROKER, timeout=30, check_same_thread=False)
    }
CELERY_BROKER_CONNECTION_MAX_RETRIES = None
CELERY_TASK_IGNORE_RESULT = True
CELERY_TASK_PUBLISH_RETRY = False
CELERY_WORKER_ENABLE_REMOTE_CONTROL = False
CELERY_WORKER_HIJACK_ROOT_LOGGER = False

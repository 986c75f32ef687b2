"""The real settings, in a throwaway data folder and untouched by the developer's environment."""

import atexit
import os
import shutil
import tempfile

for name in [name for name in os.environ if name.startswith("NETSUIT_")]:
    if name != "NETSUIT_TEST_EVERYTHING":
        del os.environ[name]
os.environ["NETSUIT_DATA_DIR"] = tempfile.mkdtemp(prefix="netsuit-tests-")
atexit.register(shutil.rmtree, os.environ["NETSUIT_DATA_DIR"], ignore_errors=True)

from netsuit.site.settings import *  # noqa: E402, F403
from netsuit.site.settings import DATA_DIR, DATABASES  # noqa: E402

# A file, because lease threads open connections of their own.
DATABASES["default"]["TEST"] = {"NAME": DATA_DIR / "test.sqlite3"}
DATABASES["default"]["OPTIONS"]["init_command"] += "; PRAGMA synchronous=OFF"
PASSWORD_HASHERS = ["django.contrib.auth.hashers.MD5PasswordHasher"]

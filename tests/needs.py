"""Things that a fresh clone may lack. Their absence skips a test, except in CI."""

import os
import shutil
import subprocess
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parent.parent


def missing(what):
    if os.environ.get("NETSUIT_TEST_EVERYTHING"):
        pytest.fail(f"needs {what}", pytrace=False)
    pytest.skip(f"needs {what}")


def need_program(*names):
    for name in names:
        if path := shutil.which(name):
            return path
    return missing(f"{names[0]} on PATH")


def need_small_disk(folder):
    """The start of a command for which `folder` is an empty disk of 64 MiB."""
    mount = 'mount -t tmpfs -o size=64m tmpfs "$0" && exec "$@"'
    prefix = [need_program("unshare"), "--map-root-user", "--mount", "sh", "-c", mount, folder]
    refused = subprocess.run([*prefix, "true"], capture_output=True).returncode
    return missing("the right to mount in a namespace") if refused else prefix


def need_shared():
    folder = ROOT.parent / "shared"
    return folder if (folder / "data").is_dir() else missing("real measurements in ../shared")

"""Things that a fresh clone may lack. Their absence skips a test, except in CI."""

import os
import shlex
import shutil
import subprocess
import tempfile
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


def _need_mounts(script, folder):
    prefix = [need_program("unshare"), "--map-root-user", "--mount"]
    prefix += ["sh", "-ec", f'{script}; exec "$@"', folder]
    refused = subprocess.run([*prefix, "true"], capture_output=True).returncode
    return missing("the right to mount in a namespace") if refused else prefix


def need_small_disk(folder):
    """The start of a command for which `folder` is an empty disk of 64 MiB."""
    return _need_mounts('mount -t tmpfs -o size=64m tmpfs "$0"', folder)


def need_read_only(but=""):
    """The start of a command that can write to neither the code, its home nor temporary folders."""
    folders = {ROOT, Path.home(), Path(tempfile.gettempdir()), Path("/var/tmp")}
    script = [
        "unset XDG_CACHE_HOME",
        '[ -z "$0" ] || mount --bind "$0" "$0"',
        *(
            f"mount --rbind {folder} {folder}; mount -o remount,bind,ro {folder}"
            for folder in map(shlex.quote, sorted(map(str, folders)))
        ),
        'cd "$PWD"',
    ]
    return _need_mounts("; ".join(script), but)


def need_shared():
    folder = ROOT.parent / "shared"
    return folder if (folder / "data").is_dir() else missing("real measurements in ../shared")

"""Things that a fresh clone may lack. Their absence skips a test, except in CI."""

import os
import shutil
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


def need_shared():
    folder = ROOT.parent / "shared"
    return folder if (folder / "data").is_dir() else missing("real measurements in ../shared")

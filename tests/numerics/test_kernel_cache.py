import fcntl
import os
import subprocess
import sys

import pytest

from netsuit.numerics import kernel_cache

find_folder = kernel_cache.folder.__wrapped__

USE_A_KERNEL = """
import numba
from netsuit.numerics.parallel import kernel

@kernel
def double(number):
    return 2 * number

assert not numba.config.CACHE_DIR
print("ready", flush=True)
input()
print(double(21), len(double.stats.cache_misses))
"""


@pytest.fixture
def temporary(tmp_path, monkeypatch):
    """The only candidate that is left, in a folder like /tmp."""
    for name in "NUMBA_CACHE_DIR", "NETSUIT_DATA_DIR":
        monkeypatch.delenv(name, raising=False)
    (tmp_path / "file").touch()
    for name in "HOME", "XDG_CACHE_HOME":
        monkeypatch.setenv(name, str(tmp_path / "file"))
    monkeypatch.setenv("TMPDIR", str(tmp_path))
    tmp_path.chmod(0o1777)
    # pytest's own folders are private, and so is all that lies below them.
    monkeypatch.setattr(type(tmp_path), "parents", property(lambda path: [path.parent]))
    return tmp_path / f"netsuit-{os.geteuid()}-{kernel_cache.sources_digest()}"


def test_without_a_home_kernels_go_to_the_data_folder_or_a_temporary_one(temporary, monkeypatch):
    assert find_folder() == temporary
    monkeypatch.setenv("NETSUIT_DATA_DIR", str(data := temporary.with_name("data")))
    assert find_folder().parent == data
    assert {path.stat().st_mode & 0o777 for path in (temporary, data, find_folder())} == {0o700}


@pytest.mark.parametrize("flaw", ["writable", "replaceable", "link", "another's"])
def test_a_folder_that_another_user_could_write_to_is_not_used(temporary, flaw, monkeypatch):
    assert find_folder() == temporary
    if flaw == "writable":
        temporary.chmod(0o770)
    elif flaw == "replaceable":
        temporary.parent.chmod(0o777)
    elif flaw == "link":
        temporary.symlink_to(temporary.rename(temporary.with_name("elsewhere")))
    elif os.geteuid():
        # Only root can give a folder away, so this user passes for another.
        other = os.geteuid() + 1
        temporary.rename(str(temporary).replace(f"netsuit-{os.geteuid()}-", f"netsuit-{other}-"))
        monkeypatch.setattr(os, "geteuid", lambda: other)
    else:
        os.chown(temporary, 12345, -1)
    assert find_folder() is None


def test_a_lock_that_is_never_released_is_given_up_on(tmp_path, monkeypatch):
    monkeypatch.setattr(kernel_cache, "PATIENCE_SECONDS", 0.05)
    with kernel_cache.locked(tmp_path / "lock"), (tmp_path / "lock").open() as other:
        with kernel_cache.locked(tmp_path / "lock"):
            pass
        with pytest.raises(BlockingIOError):
            fcntl.flock(other, fcntl.LOCK_EX | fcntl.LOCK_NB)


def test_of_two_processes_that_need_a_kernel_one_compiles_it(tmp_path):
    (tmp_path / "script.py").write_text(USE_A_KERNEL)
    env = os.environ | {"XDG_CACHE_HOME": str(tmp_path), "HOME": str(tmp_path)}
    env.pop("NUMBA_CACHE_DIR", None)
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    both = [
        subprocess.Popen([sys.executable, tmp_path / "script.py"], env=env, **pipes) for _ in "ab"
    ]
    assert [process.stdout.readline() for process in both] == ["ready\n"] * 2
    for process in both:
        print(file=process.stdin, flush=True)
    assert sorted(process.communicate()[0] for process in both) == ["42 0\n", "42 1\n"]

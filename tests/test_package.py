import inspect
import subprocess
import sys

import pytest

import netsuit


@pytest.mark.parametrize("name", [name for name in netsuit.__all__ if name.islower()])
def test_a_notebook_can_show_each_signature(name):
    # This evaluates the annotations, so their names must exist outside the type checker too.
    assert inspect.signature(getattr(netsuit, name)).parameters


def test_the_library_is_imported_only_when_it_is_used():
    script = "import sys, netsuit; print(*sys.modules)"
    modules = subprocess.check_output([sys.executable, "-c", script], text=True).split()
    assert {"netsuit.library", "numpy"}.isdisjoint(modules)

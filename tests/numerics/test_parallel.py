import subprocess
import sys

import pytest

from netsuit.numerics.parallel import in_parallel

NESTED = """
from netsuit.numerics.parallel import CORES, in_parallel
rows = in_parallel(lambda row: in_parallel(lambda at: (row, at), range(3)), range(2 * CORES))
assert rows == [[(row, at) for at in range(3)] for row in range(2 * CORES)]
"""


def test_nested_calls_finish_in_order():
    """In a process of its own, as a deadlocked pool would hang every later test."""
    subprocess.run([sys.executable, "-c", NESTED], check=True, timeout=60)


@pytest.mark.parametrize("failing", [0, 1, 99])
def test_a_failure_on_any_thread_reaches_the_caller(failing):
    with pytest.raises(ZeroDivisionError):
        in_parallel(lambda item: 1 / (item - failing), range(100))

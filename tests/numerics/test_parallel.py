import subprocess
import sys

NESTED = """
from netsuit.numerics.parallel import CORES, in_parallel
rows = in_parallel(lambda row: in_parallel(lambda at: (row, at), range(3)), range(2 * CORES))
assert rows == [[(row, at) for at in range(3)] for row in range(2 * CORES)]
"""


def test_nested_calls_finish_in_order():
    """In a process of its own, as a deadlocked pool would hang every later test."""
    subprocess.run([sys.executable, "-c", NESTED], check=True, timeout=60)

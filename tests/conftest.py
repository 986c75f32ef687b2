import pytest
import scipy.linalg  # noqa: F401
from threadpoolctl import threadpool_limits

from tests.needs import need_shared

# As the pipeline does, for the tests that call numerics directly. It affects loaded libraries only.
threadpool_limits(1)


@pytest.fixture(scope="session")
def shared():
    """The folder of real measurement files, which is not part of the project."""
    return need_shared()

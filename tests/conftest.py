import pytest
import scipy.linalg  # noqa: F401
from threadpoolctl import threadpool_limits

from tests.needs import need_shared

SLOWEST = {"browser": 0, "system": 1, "tests": 2, "report": 3, "methods": 4, "web": 5}

# As the pipeline does, for the tests that call numerics directly. It affects loaded libraries only.
threadpool_limits(1)


@pytest.fixture(scope="session")
def shared():
    """The folder of real measurement files, which is not part of the project."""
    return need_shared()


@pytest.hookimpl(wrapper=True)
def pytest_collection_modifyitems(items):
    """Tests that share a server stay in one process. Slow ones lead, so that all end together."""
    for item in items:
        group = "browser" if item.path.parent.name == "browser" else item.nodeid.partition("::")[0]
        item.add_marker(pytest.mark.xdist_group(group))
    yield
    items.sort(key=lambda item: SLOWEST.get(item.path.parent.name, len(SLOWEST)))

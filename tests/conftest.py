import pytest

from tests.needs import need_shared


@pytest.fixture(scope="session")
def shared():
    """The folder of real measurement files, which is not part of the project."""
    return need_shared()

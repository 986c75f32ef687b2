import pytest

from tests.readers.files import read_files


@pytest.fixture
def load(tmp_path):
    """Read one text or bytes, or a dict of them by file name, with the given options."""
    return lambda *args, **options: read_files(tmp_path, *args, **options)

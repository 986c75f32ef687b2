"""BLAS threads spin while they wait, and crawl as soon as anything else wants a core."""

from collections.abc import Iterator
from contextlib import contextmanager

import scipy.linalg  # noqa: F401 (it has a BLAS of its own, which must be loaded to be found)
from threadpoolctl import ThreadpoolController

# Looking for the libraries takes milliseconds, so it is done once.
_libraries = ThreadpoolController()


@contextmanager
def one_blas_thread() -> Iterator[None]:
    with _libraries.limit(limits=1):
        yield

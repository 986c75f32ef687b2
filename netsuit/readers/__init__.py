"""From the files that people have to a clean matrix, with an account of what was done."""

import hashlib
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager

from numpy.typing import ArrayLike

from netsuit.errors import AmbiguousInputError, InputError
from netsuit.findings import Reading
from netsuit.read_options import ReadOptions
from netsuit.readers.cleaning import clean
from netsuit.readers.detection import read_document
from netsuit.readers.documents import Source, Unpacker, blaming
from netsuit.readers.host_file import read_host_file
from netsuit.readers.layouts.arrays import read_in_memory
from netsuit.readers.measurements import Measurements

__all__ = ["Source", "read", "read_array"]

_DEFAULTS = ReadOptions()


def read(
    sources: Sequence[Source], options: ReadOptions = _DEFAULTS, hosts: Source | None = None
) -> Reading:
    """Read one or more files as one data set. `hosts` is a file of host names and groups.

    Raises `InputError`, or `AmbiguousInputError` where one of `options` would settle the matter.
    """
    with closing(Unpacker()) as unpacker:
        parts: list[Measurements] = []
        for document in unpacker.unpack(sources):
            with blaming(document.name), _one_answer_for_all(options, first=not parts):
                parts.append(read_document(document, options))
        host_file = None
        for document in unpacker.unpack([hosts]) if hosts else ():
            with blaming(document.name):
                host_file = read_host_file(document)
        return clean(parts, options, unpacker.sha256, host_file, unpacker.notes)


@contextmanager
def _one_answer_for_all(options: ReadOptions, *, first: bool) -> Iterator[None]:
    """To ask again what an earlier file has accepted would go round in circles."""
    try:
        yield
    except AmbiguousInputError as error:
        if first or getattr(options, error.option) is None:
            raise
        advice = "Files that are read together need the same sheets and columns."
        raise InputError(f"{error} {advice}") from None


def read_array(
    values: ArrayLike, names: Sequence[str] | None = None, options: ReadOptions = _DEFAULTS
) -> Reading:
    """Read a square array, or a pandas DataFrame, whose labels become the host names."""
    part = read_in_memory(values, names, options)
    digest = hashlib.sha256(part.values.data)
    digest.update("\n".join(part.names).encode())
    return clean([part], options, digest.hexdigest())

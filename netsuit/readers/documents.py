"""Files and archives in, their plain contents out, within the size limits."""

import bz2
import gzip
import hashlib
import lzma
import mmap
import os
import re
import tarfile
import zipfile
import zlib
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import combinations_with_replacement
from pathlib import Path, PurePosixPath
from tempfile import SpooledTemporaryFile
from typing import IO, Any

from polars.exceptions import PanicException

from netsuit.network import limits
from netsuit.network.errors import InputError
from netsuit.network.inspection import Note, counted
from netsuit.network.names import tidy
from netsuit.readers.text import decode

_DECOMPRESSORS: dict[bytes, Callable[[IO[bytes]], Any]] = {
    b"\x1f\x8b": gzip.open,
    b"\xfd7zXZ\0": lzma.open,
    rb"BZh\d1AY&SY": bz2.open,
}
# zipfile raises RuntimeError for a password or an unknown method.
_DAMAGE = (
    *(OSError, EOFError, RuntimeError, ValueError),
    *(zlib.error, lzma.LZMAError, zipfile.BadZipFile, tarfile.TarError),
)
_CLUTTER = re.compile(
    r"(^|/)(__MACOSX/|\.[^./]|thumbs\.db$|(readme|licen[cs]e)(\.txt|[^/]*\.(md|rst|pdf|html))?$)",
    re.I,
)
_MAX_NAME_WORDS = 16
_EXTENSIONS = re.compile(
    r"(\.(txt|log|out|f?ping|mtr|csv|tsv|dat|(nd)?jsonl?|parquet|xlsx?|gz|xz|bz2))+$", re.I
)


@dataclass(frozen=True)
class Source:
    """A file to read: the name that the user knows it by, and where its bytes are."""

    name: str
    path: Path


@dataclass(frozen=True)
class Document:
    """One unpacked file. It can be read until the next one is asked for."""

    name: str
    file: IO[bytes]

    def read(self, size: int = -1) -> bytes:
        self.file.seek(0)
        return self.file.read(size)

    def text(self) -> str:
        return decode(_mapped(self.file))

    @property
    def is_spreadsheet(self) -> bool:
        """Other zip files have been unpacked by now."""
        return self.read(4) in (b"PK\3\4", b"\xd0\xcf\x11\xe0")

    @property
    def is_paperwork(self) -> bool:
        """`LICENSE-MIT` is prose, where the pings of `license-server` are full of digits."""
        if not self.host.lower().startswith(("readme", "license", "licence")):
            return False
        start = self.read(4096).decode("latin-1")
        return 20 * sum(map(str.isdigit, start)) < sum(map(str.isalpha, start))

    @property
    def host(self) -> str:
        """The host that the file is named after. Dots may be part of it, as in 10.0.0.1."""
        return _EXTENSIONS.sub("", PurePosixPath(self.name).name)

    @property
    def host_aliases(self) -> list[str]:
        """Parts of the name that may be the host, as in `fping_oslo.txt`, the longest first."""
        # A dot parts nothing: a.example.com is not example.com.
        spans = [word.span() for word in re.finditer(r"[^-_ @]+", self.host)][:_MAX_NAME_WORDS]
        runs = combinations_with_replacement(spans, 2)
        parts = (self.host[start:end] for (start, _), (_, end) in runs)
        return sorted(parts, key=len, reverse=True)


@contextmanager
def blaming(name: str) -> Iterator[None]:
    """Start the message of any input error with the name of the file."""
    try:
        yield
    except InputError as error:
        error.args = (f"{tidy(name)}: {error}" if name else str(error),)
        raise


@contextmanager
def parsing(kind: str) -> Iterator[None]:
    """Parsers of binary formats raise errors of almost any type on a damaged file."""
    try:
        yield
    except InputError, MemoryError:
        raise
    except (Exception, PanicException) as error:
        raise InputError(f"This {kind} is damaged or locked. Save it again.") from error


@dataclass
class _Budget:
    files: int = 0
    size: int = 0

    def spend(self, files: int = 0, size: int = 0) -> None:
        self.files += files
        self.size += size
        check_unpacked_size(self.size)
        if self.files > limits.MAX_FILES:
            raise InputError(
                f"There are more than {limits.MAX_FILES:,} files, which is the limit, and those "
                "in archives count. Join them into fewer, or read a shorter part of the series."
            )


class Unpacker:
    """Opens the files of one data set, which share one budget of bytes and files."""

    def __init__(self) -> None:
        self._hasher = ThreadPoolExecutor(max_workers=1)
        self._digests: list[Future[str]] = []
        self._skipped: list[str] = []
        self._contents = _Budget()
        # Archives within archives could keep us busy without ever yielding a file.
        self._levels = [_Budget() for _ in range(limits.MAX_ARCHIVE_DEPTH)]

    def close(self) -> None:
        """Hashing maps a file, which would crash the process if the caller then rewrote it."""
        self._hasher.shutdown(cancel_futures=True)

    @property
    def sha256(self) -> str:
        """The hash of the one file, or the hash of the hashes of several."""
        digests = [digest.result() for digest in self._digests]
        if len(digests) == 1:
            return digests[0]
        return hashlib.sha256("".join(digests).encode()).hexdigest()

    @property
    def notes(self) -> list[Note]:
        return counted("Hidden, read-me and licence files skipped in archives", self._skipped)

    def unpack(self, sources: Sequence[Source]) -> Iterator[Document]:
        for source in sources:
            try:
                with source.path.open("rb") as file:
                    if source.path.stat().st_size > limits.MAX_UPLOAD_BYTES:
                        raise too_large("The file", limits.MAX_UPLOAD_BYTES)
                    self._digests.append(self._hasher.submit(_sha256, source.path))
                    yield from self._expand(Document(source.name, file), depth=0)
            except InputError as error:
                raise InputError(f"{tidy(source.name)}: {error}") from None
            except _DAMAGE as error:
                reason = getattr(error, "strerror", None) or error
                raise InputError(
                    f"{tidy(source.name)}: The file cannot be opened or unpacked ({reason}). "
                    "Check that it is complete and has no password."
                ) from error

    def _expand(self, document: Document, depth: int) -> Iterator[Document]:
        members = self._members(document)
        if members is None and depth and document.is_paperwork:
            self._skipped.append(document.name)
            return
        if members is None:
            self._contents.spend(files=1, size=document.file.seek(0, os.SEEK_END))
            yield document
            return
        if depth == limits.MAX_ARCHIVE_DEPTH:
            raise InputError("Archives are nested too deeply. Unpack the outer ones first.")
        for name, stream in members:
            # Spooling to disk finds an archive that expands hugely without holding it in memory.
            with stream, SpooledTemporaryFile(32 * limits.MIB) as copy:
                self._levels[depth].spend(files=1)
                while chunk := stream.read(limits.MIB):
                    self._levels[depth].spend(size=copy.write(chunk))
                yield from self._expand(Document(name, copy), depth + 1)

    def _members(self, document: Document) -> Iterator[tuple[str, IO[bytes]]] | None:
        start = document.read(512)
        document.file.seek(0)
        for magic, decompress in _DECOMPRESSORS.items():
            if re.match(magic, start):
                return iter([(document.name, decompress(document.file))])
        if start[257:262] == b"ustar":
            return self._tar_members(document)
        if start.startswith(b"PK\3\4"):
            archive = zipfile.ZipFile(document.file)
            check_unpacked_size(sum(member.file_size for member in archive.infolist()))
            is_workbook = {"[Content_Types].xml", "content.xml"}.intersection(archive.namelist())
            if not is_workbook and not document.name.lower().endswith(".npz"):
                names = [member.filename for member in archive.infolist() if not member.is_dir()]
                return ((name, archive.open(name)) for name in names if self._wanted(name))
        return None

    def _tar_members(self, document: Document) -> Iterator[tuple[str, IO[bytes]]]:
        with tarfile.open(fileobj=document.file, mode="r:") as archive:
            for count, member in enumerate(archive):
                # Folders and hidden twins come on top of the files.
                _Budget().spend(files=count // 4)
                wanted = member.isfile() and self._wanted(member.name)
                if wanted and (stream := archive.extractfile(member)):
                    yield member.name, stream

    def _wanted(self, name: str) -> bool:
        if clutter := _CLUTTER.search(name):
            self._skipped.append(name)
        return not clutter


def _sha256(path: Path) -> str:
    with path.open("rb") as file:
        # One call, so that this thread does not queue for the interpreter between chunks.
        return hashlib.sha256(_mapped(file)).hexdigest()


def _mapped(file: IO[bytes]) -> Any:
    return (
        mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) if file.seek(0, os.SEEK_END) else b""
    )


def check_unpacked_size(size: int) -> None:
    if size > limits.MAX_UNPACKED_BYTES:
        raise too_large("Unpacked, the data", limits.MAX_UNPACKED_BYTES)


def too_large(what: str, limit: int, advice: str = "Use fewer hosts or samples.") -> InputError:
    return InputError(f"{what} is larger than the limit of {limit // limits.MIB:,} MiB. {advice}")

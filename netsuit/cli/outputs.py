"""Files that commands write."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any

import click

from netsuit.network.files import replacing


class Output(click.Path):
    """A file to write. It is checked before the work starts, and never overwrites an input."""

    def __init__(self) -> None:
        super().__init__(dir_okay=False, writable=True, allow_dash=True, path_type=Path)

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> Path:
        path = Path(str(super().convert(value, param, ctx)))
        if not path.parent.is_dir():
            self.fail(f"There is no folder {path.parent}.", param, ctx)
        given = ctx.params if ctx else {}
        eager = [each.name or "" for each in ctx.command.params if each.is_eager] if ctx else []
        inputs = [*given.get("files", ()), *(given.get(name) for name in eager)]
        if path.exists() and any(
            isinstance(i, Path) and i.exists() and path.samefile(i) for i in inputs
        ):
            self.fail(f"{path} is an input file.", param, ctx)
        return path


@contextmanager
def _opened(path: Path) -> Iterator[IO[bytes]]:
    """Pipes and devices cannot be replaced."""
    if path == Path("-") or (path.exists() and not path.is_file()):
        with click.open_file(path, "wb") as stream:
            yield stream
        return
    with replacing(path) as file:
        yield file


def write(path: Path, parts: Iterable[str]) -> None:
    write_with(path, lambda file: file.writelines(part.encode() for part in parts))


def write_with(path: Path, save: Callable[[IO[bytes]], object]) -> None:
    try:
        with _opened(path) as file:
            save(file)
    except BrokenPipeError:
        raise  # Click ends quietly on this.
    except OSError as error:
        raise click.ClickException(f"Could not write {path}: {error.strerror}.") from None

"""The `netsuit` command. Each subcommand imports what it needs, so that all start quickly."""

import atexit
import gc
import logging
import sys
from collections.abc import Callable, Collection
from functools import partial
from pathlib import Path
from typing import Any, get_args

import click
from pydantic import BaseModel

import netsuit
from netsuit.cli.outputs import Output, write, write_with
from netsuit.network.errors import AmbiguousInputError, InputError
from netsuit.network.options import Options, flag, option_fields
from netsuit.network.placement import LISTS, Question
from netsuit.network.plans import FIRST_PROBES, FURTHER_PROBES, Goal
from netsuit.network.read_options import ReadOptions
from netsuit.network.synthetic import Recipe
from netsuit.report.registry import OWN_FILES

INPUT = click.Path(exists=True, dir_okay=False, path_type=Path)
FOLDER = click.Path(exists=True, file_okay=False, path_type=Path)
PORT = click.option("--port", type=click.IntRange(1, 65535), default=8000, show_default=True)
# An unknown verdict fails, or a job whose measurements had dried up would pass for ever.
PASSING = {"poor": ("good", "mixed"), "mixed": ("good",)}
SERVERS = ("serve", "web", "worker")
OUT_OF_MEMORY = "Out of memory. Use fewer hosts or a shorter log, or a larger machine."


class Commands(click.Group):
    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except InputError as error:
            message = str(error)
            if isinstance(error, AmbiguousInputError):
                choices = f" with one of: {', '.join(error.choices)}" if error.choices else ""
                message += f" Pass {flag(error.option)}{choices}."
            click.echo(f"netsuit: {message}", err=True)
            sys.exit(2)
        except MemoryError:
            click.echo(f"netsuit: {OUT_OF_MEMORY}", err=True)
            sys.exit(1)


class Notices(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        # On a terminal, it replaces the line of progress.
        erase = "\r\x1b[K" if sys.stderr.isatty() else ""
        click.echo(f"{erase}netsuit: {record.getMessage()}", err=True)


def _show_notices(context: click.Context) -> None:
    logger, handler = logging.getLogger("netsuit.numerics"), Notices()
    logger.setLevel(logging.INFO)
    logger.addHandler(handler)
    context.call_on_close(partial(logger.removeHandler, handler))


def flags_of[Command: Callable[..., Any]](
    model: type[BaseModel], only: Collection[str] = ()
) -> Callable[[Command], Command]:
    def decorate(command: Command) -> Command:
        for field in reversed([f for f in option_fields(model) if not only or f.name in only]):
            repeated = field.kind is tuple
            kind = str if repeated else field.kind
            command = click.option(
                field.flag,
                type=click.Choice(field.choices) if field.choices else kind,
                multiple=repeated,
                is_flag=kind is bool,
                default=field.default,
                show_default=bool(field.default),
                help=field.description + (" Repeat for several." if repeated else ""),
            )(command)
        return command

    return decorate


def reads_files[Command: Callable[..., Any]](command: Command, required: bool = True) -> Command:
    hosts = click.option("--hosts", type=INPUT, is_eager=True, help="Names, groups and locations.")
    files = click.argument("files", nargs=-1, required=required, type=INPUT, is_eager=True)
    return files(hosts(flags_of(ReadOptions)(command)))


def takes_own_inputs[Command: Callable[..., Any]](command: Command) -> Command:
    for key, own in OWN_FILES.items():
        option = click.option(flag(key), type=INPUT, is_eager=True, help=f"A {own.description}.")
        command = option(command)
    return command


@click.group(cls=Commands)
@click.version_option(package_name="netsuit")
@click.pass_context
def main(context: click.Context) -> None:
    """Find out whether network coordinates will work on your network."""
    # The libraries make a million objects that never die. Sweeping them takes half a second.
    gc.set_threshold(50_000 if context.invoked_subcommand in SERVERS else 1_000_000)
    atexit.register(gc.freeze)
    if context.invoked_subcommand not in SERVERS:
        _show_notices(context)


@main.command()
@reads_files
@flags_of(Options)
@click.option("--only", metavar="A,B", help="Run the grades and these, such as suitability,lat.")
@takes_own_inputs
@click.option(
    "--estimates",
    type=FOLDER,
    multiple=True,
    help="Score a folder of your own estimates for `netsuit splits`. Repeat for several.",
)
@click.option("--json", "json_path", type=Output(), help="Write the report as JSON; - is stdout.")
@click.option("--html", "html_path", type=Output(), help="Write the report as one offline page.")
@click.option(
    "--fail-on",
    type=click.Choice(list(PASSING)),
    help="Exit with 1 if the verdict is this, worse or unknown.",
)
def analyze(
    files: tuple[Path, ...],
    json_path: Path | None,
    html_path: Path | None,
    fail_on: str | None,
    estimates: tuple[Path, ...],
    **options: Any,
) -> None:
    """Analyse RTT files and print the overview."""
    from netsuit.cli import terminal

    if estimates:
        from netsuit.evaluation.own_methods import from_files

        options["methods"] = {str(folder): from_files(folder) for folder in estimates}
    with terminal.progress() as progress:
        report = netsuit.analyze(files, progress=progress, **options)
    if json_path:
        write(json_path, [report.to_json()])
    if html_path:
        write(html_path, [netsuit.to_html(report, files[0].name)])
    click.echo(terminal.describe(report), err=Path("-") in (json_path, html_path))
    if fail_on and report.verdict and report.verdict.level not in PASSING[fail_on]:
        click.echo(f"netsuit: the verdict is {report.verdict.level}.", err=True)
        sys.exit(1)


@main.command()
@partial(reads_files, required=False)
@click.option(
    "--state",
    type=click.Path(dir_okay=False, path_type=Path),
    is_eager=True,
    help="Keep the past in this file, so that FILES need only be the next snapshot.",
)
@click.option("--accept", metavar="ID", multiple=True, help="Make this event the new normal.")
@click.option(
    "--fail-on-ms",
    type=click.FloatRange(0),
    metavar="N",
    help="Print only faults that hold: losses, and N ms more RTT or jitter. Exit with 1 if any.",
)
@click.option(
    "--for",
    "held",
    type=click.IntRange(1),
    default=1,
    metavar="N",
    help="Count a fault only once N snapshots in a row have shown it.",
)
@click.option("--json", "json_path", type=Output(), help="Write the events as JSON; - is stdout.")
@click.option("--prometheus", type=Output(), help="Write those faults for the textfile collector.")
@click.option("--network", default="", metavar="NAME", help="A label for those metrics.")
def changes(
    files: tuple[Path, ...],
    fail_on_ms: float | None,
    held: int,
    json_path: Path | None,
    prometheus: Path | None,
    network: str,
    **options: Any,
) -> None:
    """Say what changed in a series of snapshots, and who is at fault."""
    from netsuit.cli import terminal

    found = netsuit.changes(files or None, **options)
    if json_path:
        write(json_path, [found.model_dump_json()])
    if prometheus:
        write(prometheus, [found.to_prometheus(fail_on_ms or 0, held, network=network)])
    faults = None if fail_on_ms is None else found.faults(fail_on_ms, held)
    for line in terminal.describe_changes(found, faults):
        click.echo(line, err=Path("-") in (json_path, prometheus))
    if faults:
        sys.exit(1)


@main.command()
@flags_of(Question)
@reads_files
@flags_of(Options, only=("tolerance_ms", "seed"))
@click.option("--json", "json_path", type=Output(), help="Write the answer as JSON; - is stdout.")
def place(files: tuple[Path, ...], json_path: Path | None, **options: Any) -> None:
    """Choose the best sites or replicas. Any list of hosts may be a file."""
    from netsuit.cli import terminal

    lists = (Path(entry) for name in LISTS for entry in options[name])
    if json_path and json_path.exists() and json_path.resolve() in map(Path.resolve, lists):
        raise click.UsageError(f"{json_path} is an input file.")
    with terminal.progress() as progress:
        placed = netsuit.place(files, progress=progress, **options)
    if json_path:
        write(json_path, [placed.to_json()])
    click.echo(terminal.describe_placed(placed), err=json_path == Path("-"))


@main.command()
@reads_files
def inspect(files: tuple[Path, ...], **options: Any) -> None:
    """Print what netsuit understands of RTT files, as JSON."""
    click.echo(netsuit.read(files, **options).inspection.model_dump_json(indent=2))


@main.command()
@partial(reads_files, required=False)
@flags_of(Options, only=("dimension", "landmarks", "seed"))
@click.option("--method", default="netsuit", show_default=True, help="Such as vivaldi or phoenix.")
@click.option("--model", type=INPUT, is_eager=True, help="Place the hosts of FILES in this model.")
@click.option("--ask", type=INPUT, is_eager=True, help="List only these sources and targets.")
@click.option("--out", type=Output(), help="Write the full matrix, as CSV; - is stdout.")
@click.option("--pairs", type=Output(), help="List each pair, its kind and its interval.")
@click.option("--save-model", type=Output(), help="Keep the model, for --model.")
def predict(
    files: tuple[Path, ...],
    out: Path | None,
    pairs: Path | None,
    save_model: Path | None,
    **options: Any,
) -> None:
    """Fill in the RTTs that were not measured, or place new hosts in a saved model."""
    from netsuit.cli import terminal

    if options["ask"] and out:
        raise click.UsageError("--ask gives a list of pairs, so use --pairs in place of --out.")
    if options["ask"] or (
        options["model"] and (files or options["hosts"]) and not (out or save_model)
    ):
        pairs = pairs or Path("-")
    if not (out or pairs or save_model):
        raise click.UsageError("Say what to write: --out, --pairs or --save-model.")
    prediction = netsuit.predict(files or None, **options)
    # Whatever is refused is refused before anything is written.
    tables = [
        (path, lines())
        for path, lines in ((out, prediction.matrix_csv), (pairs, prediction.pairs_csv))
        if path
    ]
    if save_model:
        write_with(save_model, prediction.model.save)
    for path, table in tables:
        write(path, table)
    all_pairs = bool(tables) and prediction.asked is None
    click.echo(terminal.describe_prediction(prediction, all_pairs), err=True)


@main.command()
@partial(reads_files, required=False)
@click.option(
    "--goal",
    type=click.Choice(get_args(Goal)),
    help="What further probes are for.  [default: accuracy]",
)
@click.option(
    "--probes",
    type=int,
    help=f"The most from each host.  [default: {FIRST_PROBES} at first, then {FURTHER_PROBES}]",
)
@flags_of(Options, only=("seed",))
@click.option("--out", type=Output(), default="-", help="The CSV file to write. Default: stdout.")
def plan(files: tuple[Path, ...], out: Path, **options: Any) -> None:
    """List the pairs to probe, for a list of hosts or after measurements."""
    from netsuit.report.exports.plan import plan_csv

    write(out, [plan_csv(netsuit.plan(files or None, **options))])


@main.command()
@reads_files
@flags_of(Options, only=("probes", "draws", "draw_hosts", "seed"))
@click.option("--out", type=FOLDER, required=True, help="An existing folder.")
def splits(files: tuple[Path, ...], out: Path, **options: Any) -> None:
    """Write what a method of your own may see in each draw of the leaderboard."""
    from netsuit.report.exports.formats import csv_text

    for name, given in netsuit.splits(files, **options).items():
        write(out / name, [csv_text(given.tolist()).replace("nan", "NaN")])
        click.echo(out / name)


@main.command()
@click.argument("report", type=INPUT, is_eager=True)
@click.argument("key")
@click.option("--out", type=Output(), required=True, help="Ends in .csv, .tex, .svg, .pdf or .png.")
def export(report: Path, key: str, out: Path) -> None:
    """Write one table or chart of a JSON report."""
    from netsuit.report.exports import publishing

    content = publishing.export(report, key, out.suffix[1:].lower())
    write_with(out, lambda file: file.write(content))


@main.command()
@flags_of(Recipe)
@click.option("--out", type=Output(), default="-", help="The CSV file to write. Default: stdout.")
def generate(out: Path, **recipe: Any) -> None:
    """Write a seeded synthetic network as a labelled matrix."""
    from netsuit.report.exports.formats import matrix_csv

    write(out, matrix_csv(*netsuit.generate(**recipe)))


@main.command()
@PORT
def serve(port: int) -> None:
    """Start the dashboard and its workers on this machine."""
    from netsuit.site import server

    server.serve(port)


@main.command()
@click.option("--host", default="127.0.0.1", show_default=True, help="Address to listen on.")
@PORT
def web(host: str, port: int) -> None:
    """Start the web server alone, as part of a team server."""
    from netsuit.site import server

    server.web(host, port)


@main.command()
def worker() -> None:
    """Start the workers alone, as part of a team server."""
    from netsuit.site import server

    server.worker()


@main.command(context_settings={"ignore_unknown_options": True}, add_help_option=False)
@click.argument("arguments", nargs=-1, type=click.UNPROCESSED)
def manage(arguments: tuple[str, ...]) -> None:
    """Run a Django management command, as manage.py does."""
    from netsuit.site import server

    server.manage(["netsuit manage", *arguments])

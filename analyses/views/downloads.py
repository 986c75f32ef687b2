from collections.abc import Iterable
from itertools import chain
from tempfile import TemporaryFile

from django.conf import settings
from django.core.files.storage import default_storage
from django.http import (
    FileResponse,
    Http404,
    HttpRequest,
    HttpResponseBadRequest,
    HttpResponseBase,
    StreamingHttpResponse,
)
from django.shortcuts import get_object_or_404
from django.utils.http import content_disposition_header
from django.utils.text import slugify
from django.views.decorators.http import require_safe

from analyses.access import Grant, Level, needs
from analyses.results import Results
from analyses.turns import in_heavy_turns
from netsuit.network.errors import InputError
from netsuit.network.plans import Goal
from netsuit.report.document.naming import Naming
from netsuit.report.document.schema import Block, Table, Tabular
from netsuit.report.exports import formats
from netsuit.report.exports.completed import Completed
from netsuit.report.exports.plan import TABLES, Probe, plan_csv
from netsuit.report.pages import offline
from netsuit.report.registry import ANALYSES, GAPS

CONTENT_TYPES = {"csv": "text/csv", "json": "application/json", "html": "text/html"}


def find_block(results: Results, section: str, block: str, *, preview: bool = False) -> Block:
    if section not in ANALYSES:
        raise Http404
    try:
        return (results.preview if preview else results.section)(section).block(block)
    except KeyError:
        raise Http404 from None


def _file_name(title: str, name: str) -> str:
    return f"{slugify(title.replace('.', ' '))[:60] or 'netsuit'}-{name}"


def attachment(title: str, name: str, parts: Iterable[str]) -> StreamingHttpResponse:
    extension = name.rpartition(".")[2]
    # Without a byte order mark, Excel takes a CSV file for the local code page.
    parts = chain(["\N{BOM}"], parts) if extension == "csv" else parts
    response = StreamingHttpResponse(
        parts, content_type=f"{CONTENT_TYPES[extension]}; charset=utf-8"
    )
    response["Content-Disposition"] = (
        content_disposition_header(True, _file_name(title, name)) or ""
    )
    return response


def table_attachment(title: str, block: Block, naming: Naming) -> StreamingHttpResponse:
    if not isinstance(block, Tabular):
        raise Http404
    return attachment(title, f"{block.key}.csv", [formats.block_csv(block, naming)])


@needs(Level.LINK)
@require_safe
def table(request: HttpRequest, grant: Grant, section: str, block: str) -> HttpResponseBase:
    return table_attachment(
        grant.title, find_block(grant.results, section, block), grant.results.naming
    )


@needs(Level.LINK)
@require_safe
def report_json(request: HttpRequest, grant: Grant) -> HttpResponseBase:
    if not grant.results.is_read:
        raise Http404
    return attachment(grant.title, "report.json", [grant.results.whole().to_json()])


@needs(Level.LINK)
@require_safe
def report_html(request: HttpRequest, grant: Grant) -> HttpResponseBase:
    if not grant.results.is_read:
        raise Http404
    page = offline.to_html(grant.results.whole(preview=True), grant.title)
    return attachment(grant.title, "report.html", [page])


@needs(Level.VIEW)
@require_safe
def completed(request: HttpRequest, grant: Grant, form: str) -> HttpResponseBase:
    results = grant.results
    if GAPS not in results.finished:
        raise Http404
    full = Completed(results.naming.hosts, results.network.links, results.estimates)
    try:
        lines = full.matrix_csv() if form == "matrix" else full.pairs_csv()
    except InputError as error:
        advice = f"{error} Download the model, and give it to netsuit predict as --model."
        return HttpResponseBadRequest(advice, content_type="text/plain; charset=utf-8")
    return attachment(grant.title, f"{form}.csv", in_heavy_turns(lines))


@needs(Level.VIEW)
@require_safe
def plan(request: HttpRequest, grant: Grant, goal: Goal) -> HttpResponseBase:
    if GAPS not in grant.results.finished:
        raise Http404
    probes: Iterable[Probe] = ()  # A complete network has no plan.
    for block in grant.results.section(GAPS).blocks:
        if block.key == TABLES[goal]:
            if not isinstance(block, Table):
                return HttpResponseBadRequest(
                    block.finding, content_type="text/plain; charset=utf-8"
                )
            columns = formats.named_columns(block, grant.results.naming)
            probes = map(Probe, columns["From"], columns["To"], strict=True)
    return attachment(grant.title, f"plan-{goal}.csv", [plan_csv(probes)])


@needs(Level.VIEW)
@require_safe
def model(request: HttpRequest, grant: Grant) -> HttpResponseBase:
    return model_attachment(grant)


def model_attachment(grant: Grant) -> FileResponse:
    if not grant.results.has_model:
        raise Http404
    file = TemporaryFile(dir=settings.FILE_UPLOAD_TEMP_DIR)  # noqa: SIM115 (the response closes it)
    grant.results.model_with_unbuilt.save(file)
    file.seek(0)
    return FileResponse(file, as_attachment=True, filename=_file_name(grant.title, "model.npz"))


@needs(Level.VIEW)
@require_safe
def original(request: HttpRequest, grant: Grant, upload_id: int) -> HttpResponseBase:
    upload = get_object_or_404(grant.report.uploads, pk=upload_id)
    return FileResponse(
        default_storage.open(upload.path),
        as_attachment=True,
        filename=upload.name,
        content_type="application/octet-stream",
    )

"""The files of a data set: storing them, and removing those that no report uses."""

import logging
import uuid
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import partial

from django.contrib.auth.models import User
from django.core.files import File
from django.core.files.storage import default_storage
from django.db import transaction

from analyses import files, quotas
from analyses.models import Dataset, Report, Upload
from netsuit.network.errors import InputError
from netsuit.network.limits import MAX_FILES, MAX_UPLOAD_BYTES

logger = logging.getLogger(__name__)


def store(
    user: User, dataset: Dataset, uploaded: Sequence[File], *, holds_rtts: bool
) -> list[Upload]:
    """Write the files. The caller saves the rows, so that no lock is held during the writing."""
    if len(uploaded) > MAX_FILES:
        raise InputError(f"That is {len(uploaded):,} files, and the limit is {MAX_FILES:,}.")
    sizes = [file.size for file in uploaded]
    if sum(sizes) > MAX_UPLOAD_BYTES:
        raise InputError(f"The upload is over the limit of {MAX_UPLOAD_BYTES / 2**30:g} GiB.")
    quotas.check_bytes(user, sum(sizes))
    try:
        paths = [default_storage.save(f"{dataset.folder}/{uuid.uuid4().hex}", f) for f in uploaded]
    except Exception as error:  # Each storage backend has errors of its own.
        logger.exception("An upload could not be stored")
        reason = getattr(error, "strerror", None) or "its storage did not answer"
        raise InputError(f"The server could not store the file: {reason}.") from error
    common = {"dataset": dataset, "owner": user, "holds_rtts": holds_rtts}
    return [
        Upload(name=file.name or "upload", path=path, size=size, **common)
        for file, path, size in zip(uploaded, paths, sizes, strict=True)
    ]


@contextmanager
def attached(
    user: User, report: Report, hosts_file: File | None, own_inputs: Mapping[str, File]
) -> Iterator[Upload | None]:
    """Store files beside the RTTs, and yield that of hosts. Those that no report uses then go."""
    given = {**own_inputs, **({"": hosts_file} if hosts_file else {})}
    uploads = store(user, report.dataset, list(given.values()), holds_rtts=False)
    for upload, analysis in zip(uploads, given, strict=True):
        upload.analysis = analysis
    try:
        with transaction.atomic():
            # Of two people who add a file at once, the later must see the other's to replace it.
            Report.objects.select_for_update().filter(pk=report.pk).first()
            Upload.objects.bulk_create(uploads)
            report.own_inputs.remove(*report.own_inputs.filter(analysis__in=own_inputs))
            report.own_inputs.add(*(upload for upload in uploads if upload.analysis))
            yield uploads[-1] if hosts_file else None
            discard_unused(report.dataset)
    except BaseException:
        for upload in uploads:
            files.delete(upload.path)
        raise


def discard_unused(dataset: Dataset) -> None:
    used = {pk for pks in dataset.reports.values_list("hosts_file", "own_inputs") for pk in pks}
    for upload in dataset.uploads.filter(holds_rtts=False).exclude(pk__in=used - {None}):
        transaction.on_commit(partial(files.delete, upload.path), robust=True)
        upload.delete()

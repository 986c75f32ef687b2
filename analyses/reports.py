"""Creating, starting and deleting reports. Pages and the API both come through here."""

import uuid
from collections.abc import Sequence

from django.contrib.auth.models import User
from django.core.files import File
from django.core.files.storage import default_storage
from django.db import transaction

from analyses import files
from analyses.jobs.scheduling import changing, restart
from analyses.models import READ, TITLE_LENGTH, Dataset, Job, Report, State, Upload
from netsuit.errors import InputError
from netsuit.limits import MAX_FILES, MAX_UPLOAD_BYTES
from netsuit.options import Options
from netsuit.pipeline import CONSUL, plan
from netsuit.read_options import ReadOptions


def _store(dataset: Dataset, owner: User, file: File, *, holds_rtts: bool = True) -> Upload:
    size = file.size
    try:
        path = default_storage.save(f"{dataset.folder}/{uuid.uuid4().hex}", file)
    except OSError as error:
        raise InputError(f"The server could not store the file: {error.strerror}.") from error
    name = file.name or "upload"
    return Upload(
        dataset=dataset, owner=owner, name=name, path=path, size=size, holds_rtts=holds_rtts
    )


def _check_size(uploaded: Sequence[File]) -> None:
    if len(uploaded) > MAX_FILES:
        raise InputError(f"That is {len(uploaded):,} files, and the limit is {MAX_FILES:,}.")
    if sum(file.size for file in uploaded) > MAX_UPLOAD_BYTES:
        raise InputError(f"The upload is over the limit of {MAX_UPLOAD_BYTES / 2**30:g} GiB.")


def create(
    owner: User, uploaded: Sequence[File], title: str = "", *, synthetic: bool = False
) -> Report:
    """Keep the files as a new data set, with a report that waits to be configured."""
    _check_size(uploaded)
    dataset = Dataset(synthetic=synthetic)
    more = f" and {len(uploaded) - 1:,} more" if len(uploaded) > 1 else ""
    title = title or f"{uploaded[0].name}{more}"
    try:
        uploads = [_store(dataset, owner, file) for file in uploaded]
        with transaction.atomic():
            dataset.save()
            Upload.objects.bulk_create(uploads)
            return Report.objects.create(owner=owner, dataset=dataset, title=title[:TITLE_LENGTH])
    except BaseException:
        files.delete_folder(dataset.folder)
        raise


def analyse_again(owner: User, original: Report) -> Report:
    """A new report on the same files, which starts from the same options."""
    report = Report.objects.create(
        owner=owner,
        dataset=original.dataset,
        hosts_file=original.hosts_file,
        consul_file=original.consul_file,
        title=original.title,
    )
    configure(
        owner,
        report,
        ReadOptions(**original.read_options),
        Options(**original.options),
        start=False,
    )
    return report


def _attach(report: Report, user: User, file: File) -> Upload:
    _check_size([file])
    upload = _store(report.dataset, user, file, holds_rtts=False)
    upload.save()
    return upload


def score_consul(user: User, report: Report, dump: File) -> None:
    if not report.started:
        raise InputError("Start the analysis first.")
    upload = _attach(report, user, dump)
    with changing(report.pk) as jobs:
        Report.objects.filter(pk=report.pk).update(consul_file=upload)
        Job.objects.get_or_create(report=report, key=CONSUL)
        restart(jobs.filter(key=CONSUL))


def configure(
    user: User,
    report: Report,
    read_options: ReadOptions,
    options: Options,
    *,
    start: bool,
    hosts_file: File | None = None,
    drop_hosts_file: bool = False,
) -> None:
    """Read the files, again if need be, and `start` the analyses after that."""
    hosts = None if drop_hosts_file else report.hosts_file
    if hosts_file:
        hosts = _attach(report, user, hosts_file)
    with changing(report.pk) as jobs:
        report.refresh_from_db()
        if report.started and jobs.filter(key=READ, state=State.DONE).exists():
            raise InputError("This report has already started. Use “Analyse again” to change it.")
        reading, _ = Job.objects.get_or_create(report=report, key=READ)
        same_input = (ReadOptions(**report.read_options), report.hosts_file) == (
            read_options,
            hosts,
        )
        if reading.stopped or not same_input:
            restart(jobs.filter(key=READ))
        jobs.exclude(key=READ).delete()
        if start:
            analyses = plan(has_consul=bool(report.consul_file))
            Job.objects.bulk_create(Job(report=report, key=analysis.key) for analysis in analyses)
        report.read_options = read_options.model_dump(mode="json")
        report.options = options.model_dump(mode="json")
        report.hosts_file, report.started = hosts, start
        report.save()


def delete(report: Report) -> None:
    """Delete a report, and its data set if no other report uses that."""
    with transaction.atomic():
        dataset = Dataset.objects.select_for_update().get(pk=report.dataset_id)
        report.delete()
        if not dataset.reports.exists():
            dataset.delete()

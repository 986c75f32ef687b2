"""Everything that changes a report. Pages and the API both come through here."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import timedelta
from functools import partial

from django.contrib.auth.models import User
from django.core.files import File
from django.core.files.base import ContentFile
from django.db import transaction
from django.utils import timezone

from analyses import deleting, files, networks, quotas, uploads
from analyses.jobs import attempts
from analyses.jobs.scheduling import changing, lock_network, offer_snapshots, restart
from analyses.models import READ, TITLE_LENGTH, Dataset, Job, Report, ShareLink, State, Team, Upload
from analyses.models.jobs import STOPPED
from analyses.results import Results, check_comparable
from netsuit.evaluation.uses import FULL_COVERAGE
from netsuit.network.errors import InputError
from netsuit.network.options import Options
from netsuit.network.placement import Question
from netsuit.network.read_options import ReadOptions
from netsuit.report.document.words import count
from netsuit.report.registry import ANALYSES, GRADES, OWN_INPUTS, plan

DEFAULT_LINK_DAYS = 30
# A search that may take longer is treated as work on a large data set.
BRIEF_SEARCH_SECONDS = 10
ALREADY_STARTED = "This report has already started. Use “Analyse again” to change it."
NO_NETWORK = "Name the network that this is a snapshot of."


@dataclass(frozen=True)
class Setup:
    """How to read the files, how to analyse them, and whether to `start` on that."""

    read_options: ReadOptions = field(default_factory=ReadOptions)
    options: Options = field(default_factory=Options)
    start: bool = False
    # Started, it then gets no analyses.
    snapshot_only: bool = False
    hosts_file: File | None = None
    drop_hosts_file: bool = False
    # By the key of the analysis that takes it.
    own_inputs: Mapping[str, File] = field(default_factory=dict)


def create(
    user: User,
    uploaded: Sequence[File],
    setup: Setup,
    *,
    title: str = "",
    team: Team | None = None,
    network: str = "",
    synthetic: bool = False,
) -> Report:
    """Keep the files as a new data set, and begin a report on it."""
    if not uploaded:
        raise InputError("Choose a file, or paste a table.")
    dataset = Dataset(synthetic=synthetic)
    more = f" and {len(uploaded) - 1:,} more" if len(uploaded) > 1 else ""
    title = (title or f"{uploaded[0].name}{more}")[:TITLE_LENGTH]
    try:
        stored = uploads.store(user, dataset, uploaded, holds_rtts=True)
        with transaction.atomic():
            dataset.save()
            Upload.objects.bulk_create(stored)
            named = networks.called(network, user, team)
            report = Report.objects.create(
                owner=user, team=team, dataset=dataset, title=title, network=named
            )
            configure(user, report, setup)
    except BaseException:
        with suppress(Exception):
            files.delete_folder(dataset.folder)
        raise
    return report


@transaction.atomic
def analyse_again(user: User, original: Report) -> Report:
    """A new report on the same files, for the same people, which starts from the same options."""
    if original.network_id:
        lock_network(original.network_id)
    original.refresh_from_db()
    kept = ("team", "dataset", "hosts_file", "title", "network")
    report = Report.objects.create(owner=user, **{name: getattr(original, name) for name in kept})
    report.own_inputs.set(original.own_inputs.all())
    configure(
        user, report, Setup(ReadOptions(**original.read_options), Options(**original.options))
    )
    return report


def configure(user: User, report: Report, setup: Setup) -> None:
    """Read the files, again if need be. Once the analyses have begun, a report stays as it is."""
    if "\\u0000" in setup.read_options.model_dump_json():
        raise InputError("An option holds a NUL character.")
    for key, file in setup.own_inputs.items():
        OWN_INPUTS[key].read(file)
        file.seek(0)
    with (
        uploads.attached(user, report, setup.hosts_file, setup.own_inputs) as new_hosts,
        quotas.adding_jobs(user, report) as jobs,
    ):
        report.refresh_from_db()
        hosts = new_hosts or (None if setup.drop_hosts_file else report.hosts_file)
        is_analysed = report.started and not report.snapshot_only
        if is_analysed and jobs.filter(key=READ, state=State.DONE).exists():
            raise InputError(ALREADY_STARTED)
        reading, _ = Job.objects.get_or_create(report=report, key=READ)
        as_read = ReadOptions(**report.read_options), report.hosts_file
        if reading.stopped or as_read != (setup.read_options, hosts):
            restart(jobs.filter(key=READ))
        jobs.exclude(key=READ).delete()
        if setup.snapshot_only and not report.network_id:
            raise InputError(NO_NETWORK)
        if setup.start and not setup.snapshot_only:
            analyses = plan(inputs=[upload.analysis for upload in report.own_inputs.all()])
            Job.objects.bulk_create(Job(report=report, key=analysis.key) for analysis in analyses)
        report.read_options = setup.read_options.model_dump(mode="json")
        report.options = setup.options.model_dump(mode="json")
        report.hosts_file, report.started = hosts, setup.start
        # An outage may be read again, and its snapshot then replaced.
        report.snapshot_only, report.moment, report.left_out = setup.snapshot_only, None, ""
        report.save()
        transaction.on_commit(partial(offer_snapshots, report.pk), robust=True)


def retry(user: User, report: Report) -> None:
    """Run the failed and cancelled jobs again."""
    with quotas.adding_jobs(user, report) as jobs:
        restart(jobs.filter(state__in=STOPPED, other=None))


def add_own_input(user: User, report: Report, key: str, file: File, *, slow: bool = False) -> int:
    """Run the analysis `key` on this file, in place of any earlier one. Gives the file's id."""
    results, own = Results(report), OWN_INPUTS[key]
    if results.is_draft:
        raise InputError("Start the analysis first, and wait until the input has been read.")
    # At once, so that a wrong file replaces no good result.
    own.check(file, network := results.network)
    file.seek(0)
    if own.covers and (earlier := results.own_input(key)):
        now, before = own.covers(own.read(file), network), own.covers(earlier, network)
        file.seek(0)
        if now < FULL_COVERAGE * before:
            raise InputError(
                f"{file.name} covers {count(now, 'host')}, and the file that it would replace "
                f"covers {before:,}. If you mean to replace that, remove it first."
            )
    with (
        uploads.attached(user, report, None, {key: file}),
        quotas.adding_jobs(user, report) as jobs,
    ):
        saved = report.own_inputs.get(analysis=key)
        Upload.objects.filter(pk=saved.pk).update(slow=slow)
        _note_dropped(report, key, "")
        Job.objects.get_or_create(report=report, key=key)
        restart(jobs.filter(key=key))
        # The verdict may rest on the earlier file. One of format 1 stays until grades replace it.
        if ANALYSES[key].graded and GRADES in results.finished:
            Report.objects.filter(pk=report.pk).update(verdict=None)
    return saved.pk


def remove_own_input(report: Report, key: str) -> None:
    """With the result of its analysis, and with its part in the verdict."""
    with changing(report.pk, regrade=ANALYSES[key].graded) as jobs:
        for job in jobs.filter(key=key):
            # Its worker could write into the folder of a later job of this key.
            if job.state == State.RUNNING:
                raise InputError("That is being analysed. Wait for that, or cancel it.")
            transaction.on_commit(partial(files.delete_folder, job.attempts_folder), robust=True)
            job.delete()
        report.own_inputs.remove(*report.own_inputs.filter(analysis=key))
        uploads.discard_unused(report.dataset)
        _note_dropped(report, key, "")


def place(user: User, report: Report, question: Question) -> int:
    """Answer a question of placement, in place of any earlier one of its kind. Gives its id."""
    file = ContentFile(question.model_dump_json().encode(), f"{question.key}.json")
    slow = (question.time_limit or 0) > BRIEF_SEARCH_SECONDS
    return add_own_input(user, report, question.key, file, slow=slow)


def drop_question(job: Job, reason: str) -> None:
    """For the worker that finds that a question from an earlier report does not fit this one."""
    assert job.report
    with changing(job.report.pk):
        if attempts.held(job).update(state=State.FAILED):
            remove_own_input(job.report, job.key)
            _note_dropped(job.report, job.key, reason)


def _note_dropped(report: Report, key: str, reason: str) -> None:
    """Call with the report locked. With no reason, it is forgotten."""
    report.refresh_from_db(fields=["dropped_questions"])
    reasons = report.dropped_questions | {key: reason}
    report.dropped_questions = {key: reason for key, reason in reasons.items() if reason}
    report.save(update_fields=["dropped_questions"])


def comparison_key(earlier: Report) -> str:
    return f"since-{earlier.pk}"


def compare(user: User, later: Report, earlier: Report) -> None:
    for report in (later, earlier):
        if Results(report).is_draft:
            raise InputError(f"“{report.title}” has not been read and started yet.")
    check_comparable(Results(later).unlabelled_rows, Results(earlier).unlabelled_rows)
    key = comparison_key(earlier)
    if later.jobs.filter(key=key).exclude(state__in=STOPPED).exists():
        return
    with quotas.adding_jobs(user, later) as jobs:
        Job.objects.get_or_create(report=later, other=earlier, key=key)
        restart(jobs.filter(key=key, state__in=STOPPED))


@transaction.atomic
def name_network(report: Report, name: str) -> None:
    if name != report.network_name:
        _rehome(report, report.owner, report.team, name)


def _rehome(report: Report, owner: User, team: Team | None, network: str) -> None:
    """Its snapshots go with it."""
    joining = networks.called(network, owner, team)
    with networks.leaving(report):
        report.owner, report.team, report.network = owner, team, joining
        if report.snapshot_only and not joining:
            report.snapshot_only = report.started = False
        report.save(update_fields=["owner", "team", "network", "snapshot_only", "started"])
    offer_snapshots(report.pk)


def share(user: User, report: Report, days: int | None, *, hide_names: bool) -> ShareLink:
    expires = timezone.now() + timedelta(days=days) if days else None
    return report.links.create(creator=user, expires=expires, hide_names=hide_names)


def move_losses(user: User, report: Report, team: Team | None) -> list[str]:
    if report.team in (None, team):
        return []
    losses = networks.leaving_team_losses(user, report.team, team, report.links.all())
    if not team and report.owner != user:
        losses.append(f"The report will pass from {report.owner} to you.")
    if report.snapshots.exists():
        losses.append(f"Its measurements will leave the team's network {report.network}.")
    return losses


@transaction.atomic
def move(user: User, report: Report, team: Team | None) -> None:
    """Links that others made end, as they may no longer see the report."""
    if team != report.team:
        _rehome(report, report.owner if team else user, team, report.network_name)
        report.links.exclude(creator=user).delete()


@transaction.atomic
def delete(report: Report) -> None:
    """With its snapshots."""
    with networks.leaving(report):
        deleting.delete_reports(Report.objects.filter(pk=report.pk))

"""The routes of reports."""

from dataclasses import asdict
from datetime import datetime
from typing import Any
from uuid import UUID

from django.contrib.auth.models import User
from django.http import FileResponse, HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404
from ninja import Field, File, Form, Query, Router, Schema, Status, UploadedFile
from ninja.errors import HttpError

from analyses import access, reports
from analyses.access import Grant, Level, SignedInRequest
from analyses.jobs import scheduling
from analyses.models import READ, TITLE_LENGTH, Report, Team
from analyses.models.networks import NETWORK_HELP, NETWORK_LENGTH, NETWORK_NAME
from analyses.progress import JobStatus, report_state
from analyses.results import Results, for_listing
from analyses.views.downloads import model_attachment
from analyses.views.posting import public_url
from netsuit.network.errors import InputError
from netsuit.network.options import Options
from netsuit.network.placement import Key, Question
from netsuit.network.read_options import ReadOptions
from netsuit.report.answers.lookup import Pair
from netsuit.report.answers.placed import Placed
from netsuit.report.exports.changes import Changes
from netsuit.report.exports.formats import named_columns
from netsuit.report.registry import CHANGES, NO_SERIES, OWN_FILES
from netsuit.report.verdict.verdict import Verdict

router = Router()
TEXT = r"^[^\x00]*$"


class NewReport(ReadOptions, Options):
    title: str = Field("", max_length=TITLE_LENGTH, pattern=TEXT)
    team: str = Field("", pattern=TEXT, description="A team's name. Default: private.")
    network: str = Field(
        "", max_length=NETWORK_LENGTH, pattern=NETWORK_NAME, description=NETWORK_HELP
    )


class JobOut(Schema):
    key: str
    state: str
    progress: float
    step: str
    error: str


class ReportOut(Schema):
    id: UUID
    url: str
    title: str
    team: str | None
    network: str | None
    created: datetime
    state: str = Field(description="running, done, outage, failed, cancelled, needs input or ready")
    question: dict[str, Any] | None = Field(description="The option that would settle the input.")
    jobs: list[JobOut]
    summary: dict[str, Any]
    verdict: Verdict | None
    dropped_questions: dict[str, str] = Field(
        description="Why a question of placement from an earlier report does not fit this one."
    )


class AskedOut(ReportOut):
    question_id: int = Field(description="Send it when you fetch the answer.")


class PairOut(Schema):
    source: str
    target: str
    joined: bool = Field(description="Whether a chain of measurements joins the two hosts.")
    measured_ms: float | None
    estimate_ms: float | None
    low_ms: float | None
    high_ms: float | None
    coordinates_ms: float | None
    relay: str | None
    relay_ms: float | None


class NewHostIn(Schema):
    model_config = {"extra": "forbid"}

    pings: dict[str, float] = Field({}, description="Its RTT in ms to hosts of the report.")
    location: tuple[float, float] | None = Field(
        None, description="Its latitude and longitude, which count only while it has no pings."
    )


class RttOut(Schema):
    host: str
    measured_ms: float | None
    estimate_ms: float | None
    low_ms: float | None
    high_ms: float | None


class NewHostOut(Schema):
    next_ping: str | None = Field(description="The host whose RTT would tell most.")
    location_test: dict[str, int | float] | None = Field(
        description="If the estimates rest on the location: the errors of a leave-one-out test."
    )
    rtts: list[RttOut] = Field(description="Nearest first.")
    unreached: list[str] = Field(description="Hosts that no chain of measurements leads to.")


class NewLink(Schema):
    model_config = {"extra": "forbid"}

    days: int | None = Field(reports.DEFAULT_LINK_DAYS, ge=1, le=3650, description="null: for ever")
    hide_names: bool = False


class LinkOut(Schema):
    id: int
    url: str
    expires: datetime | None
    hide_names: bool


def describe(request: HttpRequest, report: Report) -> dict[str, Any]:
    results = Grant(report, Level.VIEW).results
    return {
        "id": report.pk,
        "url": public_url(request, report.get_absolute_url()),
        "title": report.title,
        "team": report.team and report.team.name,
        "network": report.network_name or None,
        "created": report.created,
        "state": report_state(report, results.jobs),
        "question": results.jobs[READ].question or None,
        "jobs": [asdict(JobStatus.of(key, results.jobs)) for key in results.jobs],
        "summary": results.summary,
        "verdict": results.verdict,
        "dropped_questions": report.dropped_questions,
    }


def refuse_unknown(request: HttpRequest, texts: set[str], files: set[str]) -> None:
    """A mistyped unit, if ignored, would give a wrong report."""
    if unknown := sorted({*request.POST} - texts):
        raise InputError(f"There is no text field called {unknown[0]!r}.")
    if unknown := sorted({*request.FILES} - files):
        raise InputError(f"There is no file field called {unknown[0]!r}.")


def writable_team(user: User, name: str) -> Team | None:
    team = access.writable_teams(user).filter(name=name).first()
    if name and not team:
        raise InputError(f"You are no editor of a team called {name!r}.")
    return team


def _report(request: SignedInRequest, report_id: UUID, level: Level) -> Report:
    return access.grant(request.user, report_id, level).report


def _read_results(request: SignedInRequest, report_id: UUID) -> Results:
    results = Results(_report(request, report_id, Level.VIEW))
    if not results.is_read:
        raise InputError("The input has not been read. Poll the report for its state.")
    return results


@router.post("", response={201: ReportOut})
def create_report(
    request: SignedInRequest,
    new: Form[NewReport],
    files: File[list[UploadedFile]],
    hosts: File[UploadedFile | None] = None,
    consul: File[UploadedFile | None] = None,
) -> Status[dict[str, Any]]:
    """Upload RTT files and start all analyses."""
    refuse_unknown(request, {*NewReport.model_fields}, {"files", "hosts", *OWN_FILES})
    team = writable_team(request.user, new.team)
    setup = reports.Setup(
        ReadOptions(**new.model_dump(include=set(ReadOptions.model_fields))),
        Options(**new.model_dump(include=set(Options.model_fields))),
        start=True,
        hosts_file=hosts,
        own_inputs={key: file for key in OWN_FILES for file in request.FILES.getlist(key)},
    )
    report = reports.create(
        request.user, files, setup, title=new.title, team=team, network=new.network.strip()
    )
    return Status(201, describe(request, report))


@router.get("", response=list[ReportOut])
def list_reports(
    request: SignedInRequest,
    limit: int = Query(25, ge=1, le=100),
    offset: int = Query(0, ge=0, lt=2**31),
) -> list[dict[str, Any]]:
    """The reports that you can see, newest first."""
    page = for_listing(access.visible_reports(request.user)[offset : offset + limit])
    return [describe(request, report) for report in page]


@router.get("/{report_id}", response=ReportOut)
def get_report(request: SignedInRequest, report_id: UUID) -> dict[str, Any]:
    """State, progress and key figures. Poll this until the state is no longer `running`."""
    return describe(request, _report(request, report_id, Level.VIEW))


@router.delete("/{report_id}", response={204: None})
def delete_report(request: SignedInRequest, report_id: UUID) -> Status[None]:
    reports.delete(_report(request, report_id, Level.OWN))
    return Status(204, None)


@router.post("/{report_id}/cancel", response=ReportOut)
def cancel_report(request: SignedInRequest, report_id: UUID) -> dict[str, Any]:
    scheduling.cancel(report := _report(request, report_id, Level.EDIT))
    return describe(request, report)


@router.post("/{report_id}/retry", response=ReportOut)
def retry_report(request: SignedInRequest, report_id: UUID) -> dict[str, Any]:
    """Continue an unfinished report: run its cancelled and failed jobs again."""
    reports.retry(request.user, report := _report(request, report_id, Level.EDIT))
    return describe(request, report)


@router.delete("/{report_id}/consul", response=ReportOut)
def remove_dump(request: SignedInRequest, report_id: UUID) -> dict[str, Any]:
    """Remove the Consul dump, so that the verdict is the simulated one again."""
    reports.remove_own_input(report := _report(request, report_id, Level.EDIT), "consul")
    report.refresh_from_db()
    return describe(request, report)


@router.get("/{report_id}/results", response=dict[str, Any])
def get_results(request: SignedInRequest, report_id: UUID) -> HttpResponse:
    """The finished sections, as `netsuit analyze --json` writes them."""
    whole = _read_results(request, report_id).whole()
    return HttpResponse(whole.to_json(), content_type="application/json")


@router.get("/{report_id}/changes", response=Changes)
def get_changes(request: SignedInRequest, report_id: UUID) -> Changes:
    """The events of a series, as `netsuit changes --json` writes them."""
    results = _read_results(request, report_id)
    if not results.series:
        raise InputError(NO_SERIES)
    if CHANGES not in results.finished:
        raise InputError("The changes have not been analysed. Poll the report for its state.")
    return Changes.of(results.section(CHANGES), results.naming)


@router.post("/{report_id}/placement", response={202: AskedOut})
def ask_placement(
    request: SignedInRequest, report_id: UUID, question: Question
) -> Status[dict[str, Any]]:
    """Start choosing sites or replicas. The answer replaces any earlier one of its kind."""
    report = _report(request, report_id, Level.EDIT)
    asked = reports.place(request.user, report, question)
    return Status(202, describe(request, report) | {"question_id": asked})


@router.get("/{report_id}/placement/{key}", response=dict[str, Any])
def get_placement(
    request: SignedInRequest, report_id: UUID, key: Key, question_id: int | None = None
) -> dict[str, Any]:
    """The answer, as `netsuit place --json` writes it. 409 if `question_id` has been replaced."""
    results = _read_results(request, report_id)
    saved = results.report.own_inputs.filter(analysis=key).first()
    if question_id is not None and not (saved and saved.pk == question_id):
        fate = f"replaced by one from {saved.owner}" if saved else "removed"
        raise HttpError(409, f"Your question was {fate}. Ask again.")
    if key not in results.finished:
        raise InputError(f"No {key} have been chosen. Ask, then poll the report for its state.")
    return Placed(key, results.whole(only=[key])).to_dict()


@router.delete("/{report_id}/placement/{key}", response=ReportOut)
def remove_placement(request: SignedInRequest, report_id: UUID, key: Key) -> dict[str, Any]:
    """Remove the question of that kind, with its answer."""
    reports.remove_own_input(report := _report(request, report_id, Level.EDIT), key)
    return describe(request, report)


@router.get("/{report_id}/pair", response=PairOut)
def get_pair(request: SignedInRequest, report_id: UUID, source: str, target: str) -> dict[str, Any]:
    """The measured RTT of two hosts, its estimate with an 80% interval, and the best relay."""
    results = _read_results(request, report_id)
    first, second = _present_hosts(results, [source, target])
    if first == second:
        raise InputError("Give the names of two different hosts.")
    return _pair_out(results, *results.lookup.pairs(first, [second])) | {
        "source": source,
        "target": target,
    }


@router.get("/{report_id}/nearest", response=PairOut)
def get_nearest(
    request: SignedInRequest,
    report_id: UUID,
    host: str,
    among: Query[list[str]] = [],  # noqa: B006
) -> dict[str, Any]:
    """The pair of a host and its nearest, of all others or of those `among` them."""
    results = _read_results(request, report_id)
    source, *targets = _present_hosts(results, [host, *among])
    if not (pairs := results.lookup.nearest(source, targets or None)):
        raise InputError("No RTT to any of those hosts is known.")
    return _pair_out(results, pairs[0])


def _present_hosts(results: Results, names: list[str]) -> list[int]:
    hosts = [results.hosts.find(name, "short") for name in names]
    if absence := results.absence(hosts):
        raise InputError(results.naming.text(absence))
    return hosts


def _pair_out(results: Results, pair: Pair) -> dict[str, Any]:
    ends = {"source": pair.source, "target": pair.target, "relay": pair.relay}
    return pair.model_dump() | {
        key: results.naming.value("host", host) for key, host in ends.items()
    }


@router.post("/{report_id}/new-host", response=NewHostOut)
def place_host(request: SignedInRequest, report_id: UUID, new: NewHostIn) -> dict[str, Any]:
    """Estimate a new host's RTTs from a few pings or its location. The report does not change."""
    results = _read_results(request, report_id)
    naming = results.naming
    if new.location and not new.pings:
        found = results.new_site(*new.location)
    else:
        found = results.new_host(new.pings)
    columns = named_columns(found.table(), naming).values()
    return {
        "next_ping": naming.value("host", found.next_ping),
        "unreached": [naming.value("host", host) for host in found.unreached.tolist()],
        "location_test": found.test and found.test._asdict(),
        "rtts": [
            dict(zip(RttOut.model_fields, row, strict=True)) for row in zip(*columns, strict=True)
        ],
    }


@router.get("/{report_id}/model")
def get_model(request: SignedInRequest, report_id: UUID) -> FileResponse:
    """The fitted predictor, as a file for `netsuit predict --model`."""
    return model_attachment(access.grant(request.user, report_id, Level.VIEW))


@router.post("/{report_id}/links", response={201: LinkOut})
def create_link(request: SignedInRequest, report_id: UUID, new: NewLink) -> Status[dict[str, Any]]:
    """Make a read-only link that needs no account."""
    link = reports.share(request.user, _report(request, report_id, Level.EDIT), **new.model_dump())
    return Status(201, vars(link) | {"url": public_url(request, link.get_absolute_url())})


@router.delete("/{report_id}/links/{link_id}", response={204: None})
def revoke_link(request: SignedInRequest, report_id: UUID, link_id: int) -> Status[None]:
    get_object_or_404(_report(request, report_id, Level.EDIT).links, pk=link_id).delete()
    return Status(204, None)

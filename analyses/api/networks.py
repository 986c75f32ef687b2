"""The routes of networks."""

from typing import Annotated, Any
from uuid import UUID

from django.db.models import Exists, OuterRef
from django.http import HttpResponse
from django.shortcuts import get_object_or_404
from ninja import Field, File, Form, Path, Query, Router, Schema, Status, UploadedFile
from ninja.errors import HttpError

from analyses import access, networks, reports
from analyses.access import Level, SignedInRequest
from analyses.api.reports import TEXT, refuse_unknown, writable_team
from analyses.models import READ, Job, NamedNetwork, Snapshot, State, Team
from analyses.models.networks import KEEP_HELP, MOST_KEPT_REPORTS, NETWORK_LENGTH, NETWORK_NAME
from analyses.models.reports import LATEST_FIRST
from analyses.standing import Standing
from analyses.views.posting import public_url
from netsuit.network.read_options import ReadOptions
from netsuit.report.exports.changes import Changes, NamedEvent

router = Router()
TeamName = Annotated[str, Query(pattern=TEXT, description="A team's name. Default: private.")]
LISTED_REPORTS, LISTED_LEFT_OUT = 400, 25
PROMETHEUS_TEXT = "text/plain; version=0.0.4; charset=utf-8"


class Upload(Schema):
    report: UUID


class LeftOut(Upload):
    reason: str


class NetworkOut(Schema):
    url: str
    state: str = Field(description="running, done or failed")
    error: str = Field(description="Why it failed.")
    snapshots: int
    keep_reports: int | None
    reports: list[UUID] = Field(
        description="The latest `limit` reports that gave a snapshot, the earliest first."
    )
    left_out: list[LeftOut] = Field(
        description=f"The latest {LISTED_LEFT_OUT} uploads that gave none, the latest first."
    )
    faults: list[NamedEvent] = Field(description="Those that still hold, and are not accepted.")
    changes: Changes | None = Field(description="null until there are two snapshots.")


class NetworkChanges(Schema):
    """What is left out stays as it is."""

    model_config = {"extra": "forbid"}

    name: str = Field("", min_length=1, max_length=NETWORK_LENGTH, pattern=NETWORK_NAME)
    team: str | None = Field(None, pattern=TEXT, description="null: private")
    keep_reports: int | None = Field(
        None, ge=1, le=MOST_KEPT_REPORTS, description=f"{KEEP_HELP} null: keep them all"
    )


def _team(request: SignedInRequest, name: str) -> Team | None:
    return get_object_or_404(access.teams_of(request.user), name=name) if name else None


def _network(request: SignedInRequest, name: str, team: str, level: Level) -> NamedNetwork:
    place = _team(request, team)
    return access.network_grant(request.user, name, place.pk if place else None, level).network


def _describe(
    request: SignedInRequest, network: NamedNetwork, latest: slice = slice(LISTED_REPORTS)
) -> dict[str, Any]:
    standing = Standing(network)
    has_snapshots = Exists(Snapshot.objects.filter(report=OuterRef("pk")))
    in_series = network.reports.filter(has_snapshots, moment__isnull=False)
    ids = in_series.order_by(*LATEST_FIRST).values_list("pk", flat=True)[latest]
    readings = Job.objects.filter(key=READ, report__in=standing.outside.filter(started=True))
    refused = readings.exclude(state=State.OUTAGE, report__left_out="").exclude(
        error="", report__left_out=""
    )
    reasons = refused.order_by("-pk").values_list("report", "report__left_out", "error")
    return {
        "url": public_url(request, network.get_absolute_url()),
        "state": standing.state,
        "error": standing.next_job.error if standing.next_job else "",
        "snapshots": network.snapshots.count(),
        "keep_reports": network.keep_reports,
        "reports": list(ids)[::-1],
        "left_out": [
            {"report": report, "reason": left_out or error}
            for report, left_out, error in reasons[:LISTED_LEFT_OUT]
        ],
        "faults": standing.faults,
        "changes": standing.result and standing.result.changes,
    }


@router.get("/{name}", response=NetworkOut)
def get_network(
    request: SignedInRequest,
    name: str,
    team: TeamName = "",
    limit: int = Query(LISTED_REPORTS, ge=0, le=LISTED_REPORTS),
    offset: int = Query(0, ge=0, lt=2**31),
) -> dict[str, Any]:
    """The events across all of a network's snapshots. Poll this while it is `running`."""
    network = _network(request, name, team, Level.VIEW)
    return _describe(request, network, slice(offset, offset + limit))


@router.patch("/{name}", response=NetworkOut)
def change_network(
    request: SignedInRequest, name: str, new: NetworkChanges, team: TeamName = ""
) -> dict[str, Any]:
    """Rename it, move it with its reports, or choose how many of those to keep."""
    network, changes = _network(request, name, team, Level.OWN), new.model_dump(exclude_unset=True)
    if "name" in changes:
        changes["name"] = new.name.strip()
    if "team" in changes:
        changes["team"] = writable_team(request.user, new.team or "")
    networks.change(request.user, network, changes)
    return _describe(request, network)


@router.delete("/{name}", response={204: None})
def delete_network(request: SignedInRequest, name: str, team: TeamName = "") -> Status[None]:
    """With all of its reports and snapshots."""
    networks.delete(_network(request, name, team, Level.OWN))
    return Status(204, None)


@router.post("/{name}/snapshots", response={202: Upload})
def add_snapshot(
    request: SignedInRequest,
    name: Annotated[str, Path(max_length=NETWORK_LENGTH, pattern=NETWORK_NAME)],
    options: Form[ReadOptions],
    files: File[list[UploadedFile]],
    hosts: File[UploadedFile | None] = None,
    team: TeamName = "",
) -> Status[dict[str, Any]]:
    """Upload RTT files with no analyses. The report goes once the network has its snapshots."""
    refuse_unknown(request, {*ReadOptions.model_fields}, {"files", "hosts"})
    setup = reports.Setup(options, start=True, snapshot_only=True, hosts_file=hosts)
    place = _team(request, team)
    access.require_writer(request.user, place)
    report = reports.create(request.user, files, setup, team=place, network=name.strip())
    return Status(202, {"report": report.pk})


@router.post("/{name}/events/{event_id}/accept", response={202: NetworkOut})
def accept_event(
    request: SignedInRequest, name: str, event_id: str, team: TeamName = ""
) -> Status[dict[str, Any]]:
    """Make an open fault the new normal, or retire what was lost."""
    networks.accept(network := _network(request, name, team, Level.EDIT), event_id)
    return Status(202, _describe(request, network))


@router.get("/{name}/metrics")
def get_metrics(
    request: SignedInRequest,
    name: str,
    team: TeamName = "",
    ms: float = Query(0, ge=0, allow_inf_nan=False, description="As `--fail-on-ms`."),
    held: int = Query(1, ge=1, alias="for", description="As `--for`."),
) -> HttpResponse:
    """The open faults and the time of the latest snapshot, in Prometheus' text format."""
    standing = Standing(_network(request, name, team, Level.VIEW))
    # An empty answer would say that all is well.
    if not (standing.holding and standing.holding.latest_at):
        raise HttpError(503, "The network's events have not been worked out.")
    text = standing.holding.to_prometheus(ms, held, network=name)
    return HttpResponse(text, content_type=PROMETHEUS_TEXT)

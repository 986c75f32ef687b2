import uuid

from django.conf import settings
from django.db import models
from django.urls import reverse
from django.utils import timezone

from analyses.models.networks import NamedNetwork
from analyses.models.people import WRITERS, Team, new_token
from netsuit.report.registry import OWN_FILES

TITLE_LENGTH = 200
# Of the reports in a network's series.
LATEST_FIRST = "-moment", "-created"


class Dataset(models.Model):
    """Uploaded files, kept as they came. It lives as long as any report of it."""

    id = models.UUIDField(primary_key=True, default=uuid.uuid4)
    synthetic = models.BooleanField(default=False)
    uploaded = models.DateTimeField(default=timezone.now)

    def __str__(self) -> str:
        return str(self.id)

    @property
    def folder(self) -> str:
        return f"datasets/{self.id}"


class Upload(models.Model):
    dataset = models.ForeignKey(Dataset, models.CASCADE, related_name="uploads")
    owner = models.ForeignKey(settings.AUTH_USER_MODEL, models.PROTECT, related_name="+")
    name = models.CharField(max_length=255)
    path = models.CharField(max_length=255)
    size = models.BigIntegerField()
    holds_rtts = models.BooleanField(default=True)
    # The analysis whose own input this is, if any.
    analysis = models.CharField(max_length=64, blank=True)
    # It asks that analysis for a long search.
    slow = models.BooleanField(default=False)

    class Meta:
        ordering = ["id"]
        indexes = [models.Index(fields=["owner", "size"], name="upload_sizes")]

    def __str__(self) -> str:
        return self.name


class Report(models.Model):
    """One set of options on a data set. Until it is `started`, it only previews the input."""

    id = models.UUIDField(primary_key=True, default=uuid.uuid4)
    owner = models.ForeignKey(settings.AUTH_USER_MODEL, models.PROTECT, related_name="reports")
    # With a team, the roles there decide access, and the owner has no right of their own.
    team = models.ForeignKey(Team, models.PROTECT, null=True, blank=True, related_name="reports")
    dataset = models.ForeignKey(Dataset, models.CASCADE, related_name="reports")
    hosts_file = models.ForeignKey(Upload, models.RESTRICT, null=True, related_name="+")
    own_inputs = models.ManyToManyField(Upload, related_name="+")
    # Why a question of placement from an earlier report does not fit this one, by its key.
    dropped_questions = models.JSONField(default=dict)
    title = models.CharField(max_length=TITLE_LENGTH)
    network = models.ForeignKey(NamedNetwork, models.PROTECT, null=True, related_name="reports")
    # It gets no analyses, and goes once its network has its snapshots.
    snapshot_only = models.BooleanField(default=False)
    # The moments of its first and last snapshot, once its network has them, or else why not.
    first_moment = models.DateTimeField(null=True)
    moment = models.DateTimeField(null=True)
    left_out = models.TextField(blank=True)
    read_options = models.JSONField(default=dict)
    options = models.JSONField(default=dict)
    # Kept as it was reached, so that a later rule changes no older report.
    verdict = models.JSONField(null=True)
    # Of the results of its own jobs, so that a quota need not read those.
    size = models.BigIntegerField(default=0)
    started = models.BooleanField(default=False)
    created = models.DateTimeField(default=timezone.now, db_index=True)

    class Meta:
        ordering = ["-created"]
        indexes = [
            models.Index(fields=["network", "moment", "created"], name="reports_by_moment"),
            models.Index(fields=["owner", "size"], name="report_sizes"),
            models.Index(fields=["moment", "created"], name="reports_in_no_series"),
        ]

    def __str__(self) -> str:
        return self.title

    def get_absolute_url(self) -> str:
        return reverse("report", kwargs={"report_id": self.id})

    @property
    def folder(self) -> str:
        return f"reports/{self.id}"

    @property
    def network_name(self) -> str:
        return self.network.name if self.network else ""

    @property
    def uploads(self) -> models.QuerySet[Upload]:
        """What people uploaded, but not to the data set's other reports, which may be private."""
        own_files = self.own_inputs.filter(analysis__in=OWN_FILES)
        added = models.Q(pk=self.hosts_file_id) | models.Q(pk__in=own_files)
        return self.dataset.uploads.filter(models.Q(holds_rtts=True) | added)


class ShareLink(models.Model):
    """Read-only access to one report for whoever holds the token. Revoking deletes the row."""

    report = models.ForeignKey(Report, models.CASCADE, related_name="links")
    token = models.CharField(max_length=64, unique=True, default=new_token)
    creator = models.ForeignKey(settings.AUTH_USER_MODEL, models.CASCADE, related_name="links")
    hide_names = models.BooleanField(default=False)
    expires = models.DateTimeField(null=True)
    created = models.DateTimeField(default=timezone.now)

    class Meta:
        ordering = ["-created"]

    def __str__(self) -> str:
        return f"Link to {self.report_id}"

    def get_absolute_url(self) -> str:
        return reverse("report", kwargs={"token": self.token})

    @property
    def expired(self) -> bool:
        return self.expires is not None and self.expires <= timezone.now()

    @property
    def paused(self) -> bool:
        """A link works only while its creator may share the report."""
        team = self.report.team
        return bool(team and not team.memberships.filter(user=self.creator, role__in=WRITERS))

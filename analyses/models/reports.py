import uuid

from django.conf import settings
from django.db import models
from django.urls import reverse
from django.utils import timezone

from analyses.models.people import WRITERS, Team, new_token

TITLE_LENGTH, NETWORK_LENGTH = 200, 60
# It is part of an address.
NETWORK_NAME = r"^(\w[\w .-]*)?$"
NETWORK_HELP = "Reports that name the same network are followed over time."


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

    class Meta:
        ordering = ["id"]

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
    title = models.CharField(max_length=TITLE_LENGTH)
    network = models.CharField(max_length=NETWORK_LENGTH, blank=True)
    read_options = models.JSONField(default=dict)
    options = models.JSONField(default=dict)
    # Kept as it was reached, so that a later rule changes no older report.
    verdict = models.JSONField(null=True)
    started = models.BooleanField(default=False)
    created = models.DateTimeField(default=timezone.now, db_index=True)

    class Meta:
        ordering = ["-created"]

    def __str__(self) -> str:
        return self.title

    def get_absolute_url(self) -> str:
        return reverse("report", kwargs={"report_id": self.id})

    @property
    def folder(self) -> str:
        return f"reports/{self.id}"

    @property
    def uploads(self) -> models.QuerySet[Upload]:
        """Not the files that were added to the data set's other reports, which may be private."""
        added = models.Q(pk=self.hosts_file_id) | models.Q(pk__in=self.own_inputs.all())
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

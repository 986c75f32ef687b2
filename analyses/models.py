import secrets
import uuid

from django.conf import settings
from django.db import models
from django.urls import reverse
from django.utils import timezone

READ = "read"
TITLE_LENGTH = 200


class Dataset(models.Model):
    """Uploaded files, kept as they came. It lives as long as any report of it."""

    id = models.UUIDField(primary_key=True, default=uuid.uuid4)
    synthetic = models.BooleanField(default=False)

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

    class Meta:
        ordering = ["id"]

    def __str__(self) -> str:
        return self.name


class Report(models.Model):
    """One set of options on a data set. Until it is `started`, it only previews the input."""

    id = models.UUIDField(primary_key=True, default=uuid.uuid4)
    owner = models.ForeignKey(settings.AUTH_USER_MODEL, models.PROTECT, related_name="reports")
    dataset = models.ForeignKey(Dataset, models.CASCADE, related_name="reports")
    hosts_file = models.ForeignKey(Upload, models.RESTRICT, null=True, related_name="+")
    consul_file = models.ForeignKey(Upload, models.RESTRICT, null=True, related_name="+")
    title = models.CharField(max_length=TITLE_LENGTH)
    read_options = models.JSONField(default=dict)
    options = models.JSONField(default=dict)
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


class State(models.TextChoices):
    WAITING = "waiting"
    QUEUED = "queued"
    RUNNING = "running"
    DONE = "done"
    FAILED = "failed"
    CANCELLED = "cancelled"


class Job(models.Model):
    """Reading the input (key READ) or one analysis. This row is the truth, not the broker."""

    report = models.ForeignKey(Report, models.CASCADE, related_name="jobs")
    key = models.CharField(max_length=40)
    state = models.CharField(max_length=10, choices=State, default=State.WAITING, db_index=True)
    lane = models.CharField(max_length=10, default="small")
    # Only the holder of the current attempt may write. `tries` counts since the user last asked.
    attempt = models.PositiveIntegerField(default=0)
    tries = models.PositiveIntegerField(default=0)
    # When the sweep steps in: the end of a running job's lease, or time to resend a queued one.
    due = models.DateTimeField(null=True)
    progress = models.FloatField(default=0)
    step = models.CharField(max_length=100, blank=True)

    error = models.TextField(blank=True)
    # The read option that would settle the error, and the values that it may take.
    question = models.JSONField(default=dict)

    # JSON of the findings, or of the section with long tables cut short.
    preview = models.TextField(blank=True)
    summary = models.JSONField(default=dict)
    arrays = models.JSONField(default=list)
    size = models.BigIntegerField(default=0)
    netsuit_version = models.CharField(max_length=40, blank=True)
    finished = models.DateTimeField(null=True)

    class Meta:
        ordering = ["id"]
        constraints = [models.UniqueConstraint(fields=["report", "key"], name="one_job_a_key")]

    def __str__(self) -> str:
        return f"{self.key} of {self.report_id}"

    @property
    def attempts_folder(self) -> str:
        return f"reports/{self.report_id}/{self.key}"

    @property
    def folder(self) -> str:
        return f"{self.attempts_folder}/{self.attempt}"

    @property
    def done(self) -> bool:
        return self.state == State.DONE

    @property
    def active(self) -> bool:
        return self.state in (State.QUEUED, State.RUNNING)

    @property
    def stopped(self) -> bool:
        return self.state in (State.FAILED, State.CANCELLED)


def new_token() -> str:
    return secrets.token_urlsafe(24)


class ShareLink(models.Model):
    """Read-only access to one report for whoever holds the token. Revoking deletes the row."""

    report = models.ForeignKey(Report, models.CASCADE, related_name="links")
    token = models.CharField(max_length=64, unique=True, default=new_token)
    created = models.DateTimeField(default=timezone.now)

    class Meta:
        ordering = ["-created"]

    def __str__(self) -> str:
        return f"Link to {self.report_id}"

    def get_absolute_url(self) -> str:
        return reverse("report", kwargs={"token": self.token})


class Heartbeat(models.Model):
    """When a worker last served each lane."""

    lane = models.CharField(max_length=10, primary_key=True)
    seen = models.DateTimeField()

    def __str__(self) -> str:
        return self.lane

from django.db import models

from analyses.models.networks import NamedNetwork
from analyses.models.reports import Report

READ = "read"


class State(models.TextChoices):
    WAITING = "waiting"
    QUEUED = "queued"
    RUNNING = "running"
    DONE = "done"
    FAILED = "failed"
    CANCELLED = "cancelled"
    # A reading with too few replies for a report. In a network, it is a snapshot all the same.
    OUTAGE = "outage"


STOPPED = (State.OUTAGE, State.FAILED, State.CANCELLED)
UNFINISHED = (State.WAITING, State.QUEUED, State.RUNNING)


class Job(models.Model):
    """Reading the input (key READ), an analysis, a comparison, or an update of a network.

    This row is the truth.
    """

    report = models.ForeignKey(Report, models.CASCADE, null=True, related_name="jobs")
    # An update has no report, unless it is of format 2.
    network = models.ForeignKey(NamedNetwork, models.CASCADE, null=True, related_name="jobs")
    key = models.CharField(max_length=64)
    # The earlier report of a comparison. Only those who may see both see such a job.
    other = models.ForeignKey(Report, models.CASCADE, null=True, related_name="comparisons")
    state = models.CharField(max_length=10, choices=State, default=State.WAITING, db_index=True)
    queue = models.CharField(max_length=10, default="small")
    # Only the holder of the current attempt may write. `tries` counts since the user last asked.
    attempt = models.PositiveIntegerField(default=0)
    tries = models.PositiveIntegerField(default=0)
    # When the sweep steps in: the end of a running job's lease, or time to resend a queued one.
    # A queued job has none until its turn comes to be sent.
    due = models.DateTimeField(null=True)
    progress = models.FloatField(default=0)
    step = models.CharField(max_length=100, blank=True)

    error = models.TextField(blank=True)
    # The read option that would settle the error, and the values that it may take.
    question = models.JSONField(default=dict)

    # JSON of the inspection, or of the section with long tables cut short.
    preview = models.TextField(blank=True)
    summary = models.JSONField(default=dict)
    arrays = models.JSONField(default=list)
    size = models.BigIntegerField(default=0)
    netsuit_version = models.CharField(max_length=40, blank=True)
    finished = models.DateTimeField(null=True)

    class Meta:
        ordering = ["id"]
        indexes = [
            models.Index(
                fields=["report", "size"],
                condition=models.Q(other__isnull=False),
                name="comparison_sizes",
            )
        ]
        constraints = [models.UniqueConstraint(fields=["report", "key"], name="one_job_a_key")]

    def __str__(self) -> str:
        return f"{self.key} of {self.report_id or self.network_id}"

    @property
    def attempts_folder(self) -> str:
        home = f"reports/{self.report_id}" if self.report_id else f"networks/{self.network_id}"
        return f"{home}/{self.key}"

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
    def shown_state(self) -> str:
        """Outside a network, an outage is just input that gives no report."""
        is_failure = self.state == State.OUTAGE and not (self.report and self.report.network_id)
        return State.FAILED.value if is_failure else self.state

    @property
    def stopped(self) -> bool:
        return self.state in STOPPED


class Heartbeat(models.Model):
    """When a machine last served a queue."""

    machine = models.CharField(max_length=255)
    queue = models.CharField(max_length=10)
    seen = models.DateTimeField()

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["machine", "queue"], name="one_beat_a_queue")
        ]

    def __str__(self) -> str:
        return f"{self.queue} on {self.machine}"

import uuid

from django.conf import settings
from django.db import models
from django.urls import reverse

from analyses.models.people import Team

NETWORK_LENGTH = 60
# It is part of an address.
NETWORK_NAME = r"^(\w[\w .-]*)?$"
NETWORK_HELP = "Uploads that name the same network are followed over time."
KEEP_HELP = "Older reports are deleted with their files and share links. Their snapshots stay."
MOST_KEPT_REPORTS = 1_000_000


class NamedNetwork(models.Model):
    """Its reports have its team, or with no team its owner. So whoever sees it may see them all."""

    id = models.UUIDField(primary_key=True, default=uuid.uuid4)
    name = models.CharField(max_length=NETWORK_LENGTH)
    owner = models.ForeignKey(settings.AUTH_USER_MODEL, models.PROTECT, related_name="networks")
    team = models.ForeignKey(Team, models.PROTECT, null=True, blank=True, related_name="networks")
    keep_reports = models.PositiveIntegerField(null=True, blank=True)
    # `Changes` with only the open faults. It lasts through a replay, as alerts must.
    standing = models.JSONField(null=True)

    class Meta:
        ordering = ["name"]
        constraints = [
            models.UniqueConstraint(fields=["team", "name"], name="one_network_a_name_a_team"),
            models.UniqueConstraint(
                fields=["owner", "name"],
                condition=models.Q(team=None),
                name="one_private_network_a_name",
            ),
        ]

    def __str__(self) -> str:
        return self.name

    def get_absolute_url(self) -> str:
        team = {"team_id": self.team_id} if self.team_id else {}
        return reverse("network", kwargs={"name": self.name, **team})

    @property
    def folder(self) -> str:
        return f"networks/{self.id}"


class Pack(models.Model):
    """A copy of some snapshots, laid out for Look up. It goes when any of them does."""

    id = models.UUIDField(primary_key=True, default=uuid.uuid4)
    network = models.ForeignKey(NamedNetwork, models.CASCADE, related_name="packs")
    size = models.BigIntegerField()

    def __str__(self) -> str:
        return str(self.id)

    @property
    def folder(self) -> str:
        return f"networks/{self.network_id}/packs/{self.id}"


class Snapshot(models.Model):
    """What a network measured at one time. The row never changes its file."""

    network = models.ForeignKey(NamedNetwork, models.CASCADE, related_name="snapshots")
    owner = models.ForeignKey(settings.AUTH_USER_MODEL, models.PROTECT, related_name="+")
    # None once it has outlived the report.
    report = models.ForeignKey("Report", models.SET_NULL, null=True, related_name="snapshots")
    pack = models.ForeignKey(Pack, models.SET_NULL, null=True, related_name="snapshots")
    # When it was measured, if its input tells, and else when that was uploaded.
    moment = models.DateTimeField()
    is_measured = models.BooleanField()
    # Of two for one moment, the one from the newer report stays.
    reported = models.DateTimeField()
    digest = models.CharField(max_length=64)
    # The hosts that took part in a reply, and the directions that were probed.
    hosts = models.PositiveIntegerField()
    pairs = models.PositiveBigIntegerField()
    # The rows of a matrix without host names, or else 0. An outage does not tell.
    unlabelled_rows = models.PositiveIntegerField(null=True)
    path = models.CharField(max_length=255)
    size = models.BigIntegerField()

    class Meta:
        ordering = ["moment"]
        indexes = [
            models.Index(fields=["owner", "size"], name="snapshot_sizes"),
            models.Index(fields=["network", "digest"], name="snapshots_by_digest"),
            models.Index(fields=["network", "pack", "moment"], name="snapshots_by_pack"),
        ]
        constraints = [
            models.UniqueConstraint(fields=["network", "moment"], name="one_snapshot_a_moment")
        ]

    def __str__(self) -> str:
        return f"{self.network_id} at {self.moment}"


class Acceptance(models.Model):
    """An event that became the new normal `after` a snapshot.

    A late snapshot can give the event another id, so a replay also knows it by kind and hosts.
    """

    network = models.ForeignKey(NamedNetwork, models.CASCADE, related_name="acceptances")
    event = models.CharField(max_length=64)
    kind = models.CharField(max_length=64)
    hosts = models.JSONField()
    after = models.DateTimeField()

    class Meta:
        ordering = ["after", "id"]

    def __str__(self) -> str:
        return self.event

from typing import Any

from django.db import migrations, models
from django.db.models.functions import Coalesce


def make_networks(apps: Any, _: Any) -> None:
    """A worker takes their snapshots when it starts. Until then, the stored events are shown."""
    reports, jobs, networks = (
        apps.get_model("analyses", name).objects for name in ("Report", "Job", "NamedNetwork")
    )
    named = reports.exclude(network_name="").order_by("created")
    for name, team, owner in dict.fromkeys(named.values_list("network_name", "team", "owner")):
        place = {"team_id": team} if team else {"team_id": None, "owner_id": owner}
        network, _ = networks.get_or_create(name=name, **place, defaults={"owner_id": owner})
        named.filter(network_name=name, **place).update(network=network)
        events = jobs.filter(report__network=network, key__startswith="network-", state="done")
        events.update(network=network)
    jobs.filter(key__startswith="network-", network=None).delete()


def sum_sizes(apps: Any, _: Any) -> None:
    jobs = apps.get_model("analyses", "Job").objects.filter(
        report=models.OuterRef("pk"), other=None
    )
    total = jobs.order_by().values("report").annotate(bytes=models.Sum("size")).values("bytes")
    apps.get_model("analyses", "Report").objects.update(
        size=Coalesce(models.Subquery(total), 0, output_field=models.BigIntegerField())
    )


class Migration(migrations.Migration):
    dependencies = [("analyses", "0007_snapshots")]

    operations = [migrations.RunPython(make_networks), migrations.RunPython(sum_sizes)]

from typing import Any

import django.utils.timezone
from django.db import migrations, models
from django.db.models.functions import Coalesce


def date_datasets(apps: Any, _: Any) -> None:
    reports = apps.get_model("analyses", "Report").objects.filter(dataset=models.OuterRef("pk"))
    first = models.Subquery(reports.order_by("created").values("created")[:1])
    apps.get_model("analyses", "Dataset").objects.update(uploaded=Coalesce(first, "uploaded"))


class Migration(migrations.Migration):
    dependencies = [
        ("analyses", "0005_remove_consul_file"),
    ]

    operations = [
        migrations.AddField(
            model_name="dataset",
            name="uploaded",
            field=models.DateTimeField(default=django.utils.timezone.now),
        ),
        migrations.AddField(
            model_name="report",
            name="network",
            field=models.CharField(blank=True, max_length=60),
        ),
        migrations.RunPython(date_datasets, migrations.RunPython.noop),
    ]

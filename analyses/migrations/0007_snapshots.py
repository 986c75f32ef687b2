import uuid

import django.db.models.deletion
from django.conf import settings
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("analyses", "0006_networks"),
        migrations.swappable_dependency(settings.AUTH_USER_MODEL),
    ]

    operations = [
        migrations.RenameField("report", "network", "network_name"),
        migrations.CreateModel(
            name="Acceptance",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("event", models.CharField(max_length=64)),
                ("kind", models.CharField(max_length=64)),
                ("hosts", models.JSONField()),
                ("after", models.DateTimeField()),
            ],
            options={
                "ordering": ["after", "id"],
            },
        ),
        migrations.CreateModel(
            name="NamedNetwork",
            fields=[
                ("id", models.UUIDField(default=uuid.uuid4, primary_key=True, serialize=False)),
                ("name", models.CharField(max_length=60)),
                ("keep_reports", models.PositiveIntegerField(blank=True, null=True)),
                ("standing", models.JSONField(null=True)),
            ],
            options={
                "ordering": ["name"],
            },
        ),
        migrations.CreateModel(
            name="Pack",
            fields=[
                ("id", models.UUIDField(default=uuid.uuid4, primary_key=True, serialize=False)),
                ("size", models.BigIntegerField()),
            ],
        ),
        migrations.CreateModel(
            name="Snapshot",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("moment", models.DateTimeField()),
                ("is_measured", models.BooleanField()),
                ("reported", models.DateTimeField()),
                ("digest", models.CharField(max_length=64)),
                ("hosts", models.PositiveIntegerField()),
                ("pairs", models.PositiveBigIntegerField()),
                ("unlabelled_rows", models.PositiveIntegerField(null=True)),
                ("path", models.CharField(max_length=255)),
                ("size", models.BigIntegerField()),
            ],
            options={
                "ordering": ["moment"],
            },
        ),
        migrations.AddField(
            model_name="report",
            name="first_moment",
            field=models.DateTimeField(null=True),
        ),
        migrations.AddField(
            model_name="report",
            name="left_out",
            field=models.TextField(blank=True),
        ),
        migrations.AddField(
            model_name="report",
            name="moment",
            field=models.DateTimeField(null=True),
        ),
        migrations.AddField(
            model_name="report",
            name="size",
            field=models.BigIntegerField(default=0),
        ),
        migrations.AddField(
            model_name="report",
            name="snapshot_only",
            field=models.BooleanField(default=False),
        ),
        migrations.AlterField(
            model_name="job",
            name="report",
            field=models.ForeignKey(
                null=True,
                on_delete=django.db.models.deletion.CASCADE,
                related_name="jobs",
                to="analyses.report",
            ),
        ),
        migrations.AlterField(
            model_name="job",
            name="state",
            field=models.CharField(
                choices=[
                    ("waiting", "Waiting"),
                    ("queued", "Queued"),
                    ("running", "Running"),
                    ("done", "Done"),
                    ("failed", "Failed"),
                    ("cancelled", "Cancelled"),
                    ("outage", "Outage"),
                ],
                db_index=True,
                default="waiting",
                max_length=10,
            ),
        ),
        migrations.AddIndex(
            model_name="upload",
            index=models.Index(fields=["owner", "size"], name="upload_sizes"),
        ),
        migrations.AddField(
            model_name="namednetwork",
            name="owner",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.PROTECT,
                related_name="networks",
                to=settings.AUTH_USER_MODEL,
            ),
        ),
        migrations.AddField(
            model_name="namednetwork",
            name="team",
            field=models.ForeignKey(
                blank=True,
                null=True,
                on_delete=django.db.models.deletion.PROTECT,
                related_name="networks",
                to="analyses.team",
            ),
        ),
        migrations.AddField(
            model_name="acceptance",
            name="network",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.CASCADE,
                related_name="acceptances",
                to="analyses.namednetwork",
            ),
        ),
        migrations.AddField(
            model_name="job",
            name="network",
            field=models.ForeignKey(
                null=True,
                on_delete=django.db.models.deletion.CASCADE,
                related_name="jobs",
                to="analyses.namednetwork",
            ),
        ),
        migrations.AddField(
            model_name="report",
            name="network",
            field=models.ForeignKey(
                null=True,
                on_delete=django.db.models.deletion.PROTECT,
                related_name="reports",
                to="analyses.namednetwork",
            ),
        ),
        migrations.AddIndex(
            model_name="report",
            index=models.Index(fields=["network", "moment", "created"], name="reports_by_moment"),
        ),
        migrations.AddIndex(
            model_name="report",
            index=models.Index(fields=["owner", "size"], name="report_sizes"),
        ),
        migrations.AddIndex(
            model_name="report",
            index=models.Index(fields=["moment", "created"], name="reports_in_no_series"),
        ),
        migrations.AddIndex(
            model_name="job",
            index=models.Index(
                condition=models.Q(("other__isnull", False)),
                fields=["report", "size"],
                name="comparison_sizes",
            ),
        ),
        migrations.AddField(
            model_name="pack",
            name="network",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.CASCADE,
                related_name="packs",
                to="analyses.namednetwork",
            ),
        ),
        migrations.AddField(
            model_name="snapshot",
            name="network",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.CASCADE,
                related_name="snapshots",
                to="analyses.namednetwork",
            ),
        ),
        migrations.AddField(
            model_name="snapshot",
            name="owner",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.PROTECT,
                related_name="+",
                to=settings.AUTH_USER_MODEL,
            ),
        ),
        migrations.AddField(
            model_name="snapshot",
            name="pack",
            field=models.ForeignKey(
                null=True,
                on_delete=django.db.models.deletion.SET_NULL,
                related_name="snapshots",
                to="analyses.pack",
            ),
        ),
        migrations.AddField(
            model_name="snapshot",
            name="report",
            field=models.ForeignKey(
                null=True,
                on_delete=django.db.models.deletion.SET_NULL,
                related_name="snapshots",
                to="analyses.report",
            ),
        ),
        migrations.AddConstraint(
            model_name="namednetwork",
            constraint=models.UniqueConstraint(
                fields=("team", "name"), name="one_network_a_name_a_team"
            ),
        ),
        migrations.AddConstraint(
            model_name="namednetwork",
            constraint=models.UniqueConstraint(
                condition=models.Q(("team", None)),
                fields=("owner", "name"),
                name="one_private_network_a_name",
            ),
        ),
        migrations.AddIndex(
            model_name="snapshot",
            index=models.Index(fields=["owner", "size"], name="snapshot_sizes"),
        ),
        migrations.AddIndex(
            model_name="snapshot",
            index=models.Index(fields=["network", "digest"], name="snapshots_by_digest"),
        ),
        migrations.AddIndex(
            model_name="snapshot",
            index=models.Index(fields=["network", "pack", "moment"], name="snapshots_by_pack"),
        ),
        migrations.AddConstraint(
            model_name="snapshot",
            constraint=models.UniqueConstraint(
                fields=("network", "moment"), name="one_snapshot_a_moment"
            ),
        ),
    ]

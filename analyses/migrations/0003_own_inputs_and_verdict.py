from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [("analyses", "0002_rename_lane_to_queue")]

    operations = [
        migrations.AddField("upload", "analysis", models.CharField(blank=True, max_length=64)),
        migrations.AddField(
            "report", "own_inputs", models.ManyToManyField(related_name="+", to="analyses.upload")
        ),
        migrations.AddField("report", "verdict", models.JSONField(null=True)),
    ]

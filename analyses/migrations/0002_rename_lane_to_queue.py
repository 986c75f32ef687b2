from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [("analyses", "0001_initial")]

    operations = [
        migrations.RenameField("job", "lane", "queue"),
        migrations.RemoveConstraint("heartbeat", "one_beat_a_lane"),
        migrations.RenameField("heartbeat", "lane", "queue"),
        migrations.AddConstraint(
            "heartbeat",
            models.UniqueConstraint(fields=("machine", "queue"), name="one_beat_a_queue"),
        ),
    ]

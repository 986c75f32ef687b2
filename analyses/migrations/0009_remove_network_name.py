from django.db import migrations


class Migration(migrations.Migration):
    dependencies = [("analyses", "0008_name_networks")]

    operations = [migrations.RemoveField("report", "network_name")]

from django.db import migrations


class Migration(migrations.Migration):
    dependencies = [("analyses", "0004_from_format_1")]

    operations = [migrations.RemoveField("report", "consul_file")]

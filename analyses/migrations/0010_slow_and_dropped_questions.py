from django.db import migrations, models


class Migration(migrations.Migration):

    dependencies = [
        ('analyses', '0009_remove_network_name'),
    ]

    operations = [
        migrations.AddField(
            model_name='report',
            name='dropped_questions',
            field=models.JSONField(default=dict),
        ),
        migrations.AddField(
            model_name='upload',
            name='slow',
            field=models.BooleanField(default=False),
        ),
    ]

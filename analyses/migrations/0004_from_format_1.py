"""Format 1 kept a Consul dump in a field of its own, and worked out its verdict on each visit."""

from typing import Any

from django.db import migrations

from analyses.migrations._format_1_verdict import verdict


def convert(apps: Any, _: Any) -> None:
    for report in apps.get_model("analyses", "Report").objects.iterator():
        if dump := report.consul_file:
            dump.analysis = "consul"
            dump.save()
            report.own_inputs.add(dump)
        summaries = report.jobs.filter(state="done", other=None).values_list("summary", flat=True)
        report.verdict = verdict({k: v for summary in summaries for k, v in summary.items()})
        report.save()


class Migration(migrations.Migration):
    dependencies = [("analyses", "0003_own_inputs_and_verdict")]

    operations = [migrations.RunPython(convert)]

"""Deletes rows in the order, and under the locks, that workers allow. See also cleanup.py."""

from django.db import transaction
from django.db.models import QuerySet

from analyses import uploads
from analyses.models import Dataset, Pack, Report, Snapshot

# Deleting loads the rows, and holds up other writers.
BATCH = 100


def delete_reports(reports: QuerySet[Report]) -> int:
    """With each data set that no other report uses. Their snapshots stay."""
    doomed = list(reports.values_list("pk", "dataset"))
    for start in range(0, len(doomed), BATCH):
        report_ids, dataset_ids = zip(*doomed[start : start + BATCH], strict=True)
        datasets = Dataset.objects.filter(pk__in=dataset_ids)
        with transaction.atomic():
            list(datasets.select_for_update().order_by("pk"))
            # Workers lock a report before its jobs. The cascade would lock the jobs first.
            still_wanted = list(reports.filter(pk__in=report_ids).select_for_update(of=["self"]))
            Report.objects.filter(pk__in=[report.pk for report in still_wanted]).delete()
            datasets.filter(reports=None).delete()
            for dataset in datasets.all():
                uploads.discard_unused(dataset)
    return len(doomed)


def delete_snapshots(snapshots: QuerySet[Snapshot]) -> int:
    """With the packs that have a copy. Call with their network locked."""
    Pack.objects.filter(pk__in=snapshots.values("pack")).delete()
    return snapshots.delete()[0]

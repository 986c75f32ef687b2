"""Files go when their rows go, however the rows were deleted."""

from functools import partial
from typing import Any

from django.db import transaction
from django.db.models.signals import post_delete
from django.dispatch import receiver

from analyses import files
from analyses.models import Dataset, Job, Report


@receiver(post_delete, sender=Dataset)
@receiver(post_delete, sender=Report)
def delete_files(instance: Dataset | Report, **_: Any) -> None:
    transaction.on_commit(partial(files.delete_folder, instance.folder), robust=True)


@receiver(post_delete, sender=Job)
def delete_comparison(instance: Job, **_: Any) -> None:
    """It lies in the folder of one report, and also goes when the other does."""
    if instance.other_id:
        transaction.on_commit(partial(files.delete_folder, instance.attempts_folder), robust=True)

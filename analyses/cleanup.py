"""Files go when their rows go, however the rows were deleted."""

from functools import partial
from typing import Any

from django.db import transaction
from django.db.models.signals import post_delete
from django.dispatch import receiver

from analyses import files
from analyses.models import Dataset, Report


@receiver(post_delete, sender=Dataset)
@receiver(post_delete, sender=Report)
def delete_files(instance: Dataset | Report, **_: Any) -> None:
    transaction.on_commit(partial(files.delete_folder, instance.folder), robust=True)

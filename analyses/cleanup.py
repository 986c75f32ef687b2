"""Files go when their rows go, however the rows were deleted."""

from functools import partial
from typing import Any

from django.db import transaction
from django.db.models.signals import post_delete
from django.dispatch import receiver

from analyses import files
from analyses.models import Dataset, Job, NamedNetwork, Pack, Report, Snapshot


@receiver(post_delete, sender=Dataset)
@receiver(post_delete, sender=Report)
@receiver(post_delete, sender=NamedNetwork)
@receiver(post_delete, sender=Pack)
def delete_files(instance: Dataset | Report | NamedNetwork | Pack, **_: Any) -> None:
    transaction.on_commit(partial(files.delete_folder, instance.folder), robust=True)


@receiver(post_delete, sender=Snapshot)
def delete_file(instance: Snapshot, **_: Any) -> None:
    transaction.on_commit(partial(files.delete, instance.path), robust=True)


@receiver(post_delete, sender=Job)
def delete_result(instance: Job, **_: Any) -> None:
    """A comparison or an update can go while the folder that it lies in stays."""
    if instance.other_id or instance.network_id:
        transaction.on_commit(partial(files.delete_folder, instance.attempts_folder), robust=True)

"""The queues of jobs, and how many workers each has."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Workers:
    """On each machine. Users with jobs divide the `shared`; a `spare` awaits a newcomer."""

    shared: int
    spare: int = 0


# Large data sets and long searches have a queue of their own, so that they hold up nothing brief.
QUEUES = {"small": Workers(shared=2, spare=1), "large": Workers(shared=1)}


def queue_name(queue: str) -> str:
    return f"netsuit.{queue}"

"""The queues of jobs, and how many workers each has."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Lane:
    """Workers on each machine. Users with jobs divide the `shared`; a `spare` awaits a newcomer."""

    shared: int
    spare: int = 0


# Large data sets have a lane of their own, so that they never hold up small ones.
LANES = {"small": Lane(shared=2, spare=1), "large": Lane(shared=1)}


def queue_name(lane: str) -> str:
    return f"netsuit.{lane}"

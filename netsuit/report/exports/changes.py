"""The events of a series with their names, as the library, the command and the API give them."""

import time
from datetime import datetime
from typing import Self

from pydantic import BaseModel

from netsuit.report.document.naming import Naming
from netsuit.report.document.schema import EventFields, Events, Section, StoredEvent

_LABELLED_HOSTS = 5
_ESCAPES = str.maketrans({"\\": r"\\", '"': r"\"", "\n": r"\n"})


class NamedEvent(EventFields):
    """`hosts` are those at both ends of a route, and `sides` has each end by itself."""

    hosts: list[str]
    sides: tuple[list[str], list[str]] | None

    @classmethod
    def of(cls, event: StoredEvent, naming: Naming) -> Self:
        near, far = (
            [naming.everyone[host] for host in side] for side in (event.hosts, event.others)
        )
        facts = event.model_dump(include=set(EventFields.model_fields))
        facts["sentence"] = naming.text(event.sentence)
        return cls(**facts, hosts=near + far, sides=(near, far) if far else None)


class Changes(BaseModel):
    finding: str
    snapshots: int
    latest_at: datetime | None = None
    # The snapshots of this input that were no later than the latest of a state file.
    skipped: int = 0
    events: list[NamedEvent]

    @classmethod
    def of(cls, section: Section, naming: Naming) -> Self:
        listed = (block.events for block in section.blocks if isinstance(block, Events))
        return cls(
            finding=naming.text(section.finding),
            snapshots=section.summary["snapshots"],
            latest_at=section.summary.get("latest_at"),
            events=[NamedEvent.of(event, naming) for event in next(listed, ())],
        )

    def faults(self, ms: float = 0, held: int = 1) -> list[NamedEvent]:
        """Those that the latest `held` snapshots show: any loss, or `ms` more RTT or jitter."""
        return [
            event
            for event in self.events
            if event.is_fault
            and event.ended_snapshot is None
            and (event.change_ms is None or event.change_ms >= ms)
            and (event.held or self.snapshots - event.snapshot + 1) >= held
        ]

    def to_prometheus(self, ms: float = 0, held: int = 1, *, network: str = "") -> str:
        """Those faults in Prometheus' text format. A snapshot with no date counts as of now."""
        shared, faults = {"network": network} if network else {}, self.faults(ms, held)
        labelled = [(shared | _labels(fault), fault) for fault in faults]
        latest = self.latest_at.timestamp() if self.latest_at else round(time.time())
        gauges: dict[str, tuple[str, list[tuple[dict[str, str], float]]]] = {
            "faults": ("How many faults hold.", [(shared, len(faults))]),
            "fault": ("1 for each fault that holds.", [(own, 1) for own, _ in labelled]),
            "fault_change_seconds": (
                "The RTT or jitter that a fault adds.",
                [(own, f.change_ms / 1000) for own, f in labelled if f.change_ms is not None],
            ),
            "fault_loss_ratio": (
                "The share of pings that a fault loses.",
                [(own, f.loss) for own, f in labelled if f.loss is not None],
            ),
            "last_snapshot_timestamp_seconds": ("When it was measured.", [(shared, latest)]),
        }
        return "".join(
            f"# HELP netsuit_{name} {meaning}\n# TYPE netsuit_{name} gauge\n"
            + "".join(f"netsuit_{name}{_braced(own)} {value:.12g}\n" for own, value in samples)
            for name, (meaning, samples) in gauges.items()
        )


def _labels(fault: NamedEvent) -> dict[str, str]:
    hosts = ", ".join(fault.hosts[:_LABELLED_HOSTS]) + ", …" * (len(fault.hosts) > _LABELLED_HOSTS)
    return {"id": fault.id, "kind": fault.kind, "hosts": hosts, "direction": fault.direction or ""}


def _braced(labels: dict[str, str]) -> str:
    pairs = ",".join(f'{name}="{value.translate(_ESCAPES)}"' for name, value in labels.items())
    return f"{{{pairs}}}" if pairs else ""

"""The events of a series with their names, as the library, the command and the API give them."""

from typing import Self

from pydantic import BaseModel

from netsuit.report.document.naming import Naming
from netsuit.report.document.schema import EventFields, Events, Section, StoredEvent


class NamedEvent(EventFields):
    """`hosts` are those at both ends of a route, and `sides` has each end by itself."""

    hosts: list[str]
    sides: tuple[list[str], list[str]] | None

    @classmethod
    def of(cls, event: StoredEvent, naming: Naming) -> Self:
        near, far = ([naming.hosts[host] for host in side] for side in (event.hosts, event.others))
        facts = event.model_dump(include=set(EventFields.model_fields))
        facts["sentence"] = naming.text(event.sentence)
        return cls(**facts, hosts=near + far, sides=(near, far) if far else None)


class Changes(BaseModel):
    finding: str
    snapshots: int
    events: list[NamedEvent]

    @classmethod
    def of(cls, section: Section, naming: Naming) -> Self:
        listed = (block.events for block in section.blocks if isinstance(block, Events))
        return cls(
            finding=naming.text(section.finding),
            snapshots=section.summary["snapshots"],
            events=[NamedEvent.of(event, naming) for event in next(listed, ())],
        )

    def faults(self, ms: float) -> list[NamedEvent]:
        """The losses, and the slowdowns of at least `ms`, that the latest snapshot still has."""
        holding = (event for event in self.events if event.ended_snapshot is None)
        return [
            event
            for event in holding
            if event.kind.endswith("lost")
            or (event.change_ms is not None and event.change_ms >= ms)
        ]

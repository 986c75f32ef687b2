"""What was understood from the input, and what was cleaned."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from itertools import islice
from typing import Any, NamedTuple

from pydantic import BaseModel, ConfigDict

from netsuit.network.arrays import Bools, Floats
from netsuit.network.hosts import Hosts
from netsuit.network.names import tidy
from netsuit.network.network import Network
from netsuit.network.read_options import ReadOptions
from netsuit.network.samples import Samples

MAX_EXAMPLES = 5
_SHOWN_GROUPS = 20


class Note(BaseModel):
    """One counted cleaning step or observation.

    `text` holds none of the user's own words, so it is safe to show with names hidden.
    Host names, file names and cells go in `examples`.
    """

    model_config = ConfigDict(frozen=True)

    text: str
    examples: tuple[str, ...] = ()
    suspicious: bool = False


def note(text: str, examples: Iterable[str] = (), *, suspicious: bool = False) -> Note:
    shown = tuple(map(tidy, islice(examples, MAX_EXAMPLES)))
    return Note(text=text, examples=shown, suspicious=suspicious)


def counted(what: str, found: int | Sequence[str], *, suspicious: bool = False) -> list[Note]:
    """A note that counts what was found, or no note if nothing was."""
    count, examples = (found, ()) if isinstance(found, int) else (len(found), found)
    return [note(f"{what}: {count:,}.", examples, suspicious=suspicious)] if count else []


class Snapshots(NamedTuple):
    """`times` are when each began, or NaN. The `note` says how they were told apart.

    An outage is a snapshot too, although no sample may have its number.
    """

    times: Floats
    note: Note


@dataclass(frozen=True, eq=False)
class Input:
    """What the readers found. `excluded` marks the hosts that the user left out.

    `facts` are the fields of `Inspection` that only they know. `began` is the time of the first
    or only snapshot, in seconds since 1970, if the input tells. The `listed` hosts have a location
    in a file of hosts, and are in no file of RTTs.
    """

    hosts: Hosts
    excluded: Bools
    samples: Samples
    snapshots: Snapshots | None
    notes: list[Note]
    facts: dict[str, Any]
    began: float | None = None
    listed: Hosts = field(default_factory=Hosts)


class Inspection(BaseModel):
    model_config = ConfigDict(frozen=True)

    layout: str
    sha256: str
    hosts: int
    measured_pairs: int
    measured_share: float
    unit: str
    unit_declared: bool
    median_rtt_ms: float
    min_rtt_ms: float
    max_rtt_ms: float
    # Median of |there - back| / their mean; None where no pair was measured both ways.
    asymmetry: float | None
    snapshots: int = 1
    located_hosts: int = 0
    # Of the latest measurement, if the input tells.
    measured_at: datetime | None = None
    notes: tuple[Note, ...] = ()
    # The number of hosts in each group.
    groups: dict[str, int] = {}
    corner_names: tuple[str, ...] = ()
    corner_ms: tuple[tuple[float | None, ...], ...] = ()
    # For each field of ReadOptions that this input offers a choice for: the values, and the pick.
    choices: dict[str, tuple[str, ...]] = {}
    chosen: dict[str, str] = {}

    @property
    def picks(self) -> list[tuple[str, str]]:
        """Which sheet and columns were read, each under the title of its option."""
        fields = ReadOptions.model_fields
        return [(fields[option].title or option, pick) for option, pick in self.chosen.items()]

    @property
    def largest_groups(self) -> list[tuple[str, int]]:
        return Counter(self.groups).most_common(_SHOWN_GROUPS)


@dataclass(frozen=True, eq=False)
class Reading:
    network: Network
    inspection: Inspection

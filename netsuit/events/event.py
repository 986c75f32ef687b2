"""What the watch finds."""

from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from netsuit.events.arrays import Array, nothing
from netsuit.events.mesh import Block

Effect = Literal["slower", "faster", "unsteady", "lossy", "lost", "new"]

# An event that is back within so many snapshots, or within a day, is the same one.
RECURS_WITHIN, RECURS_WITHIN_SECONDS = 6, 26 * 3600
_TRACED = 200


class Moment(NamedTuple):
    """A snapshot's number from 0, and its time in seconds since 1970."""

    snapshot: int
    time: float | None

    def is_soon_after(self, earlier: Moment) -> bool:
        apart = self.time - earlier.time if self.time and earlier.time else float("inf")
        return self.snapshot - earlier.snapshot <= RECURS_WITHIN or apart <= RECURS_WITHIN_SECONDS


class Point(NamedTuple):
    """How far an event's directions lay above their usual level, and whether it held then."""

    moment: Moment
    excess: float
    during: bool


@dataclass(eq=False)
class Event:
    """`start` is the first snapshot that shows it, and `end` the first that no longer does.

    `size` is how far its directions lie from their `usual` level, and `peak` the most that they
    have. These are in ms of RTT or of jitter, or are shares of pings lost.
    """

    id: str
    effect: Effect
    block: Block
    start: Moment
    pairs: int = 0
    usual: float = 0
    size: float = 0
    peak: float = 0
    # How much the changes of its directions differ, beyond their noise.
    scatter: float = 0
    end: Moment | None = None
    # It has been made the new normal. Good news is that by itself, and does not end.
    accepted: bool = False
    # How often it has appeared, and the snapshot in which it last did.
    spells: int = 1
    since: int = 0
    # The evidence so far that it has been mended.
    doubt: float = 0
    # Whether its pings were not even sent, or at least left no trace.
    unmeasured: bool = False
    trace: list[Point] = field(default_factory=list)
    # For each of the scattered pairs in `block.keys`, the largest change first.
    usuals: Array = field(default_factory=nothing)
    sizes: Array = field(default_factory=nothing)

    @property
    def kind(self) -> str:
        return f"{self.block.cause}-{self.effect}"

    @property
    def is_fault(self) -> bool:
        return self.effect not in ("faster", "new")

    @property
    def is_open(self) -> bool:
        return self.end is None and not self.accepted

    @property
    def extent(self) -> float:
        """Its size now, or once it has ended, at its worst."""
        return self.size if self.end is None or self.accepted else self.peak

    @property
    def rank(self) -> tuple[bool, bool, bool, bool, float]:
        """Faults that hold come first. Among them and among the rest, scattered pairs come last."""
        of_loss, holds = self.effect in ("lost", "lossy"), self.end is None
        later = not (holds and self.is_fault), self.block.cause == "pairs", not holds, not of_loss
        return *later, -self.extent * self.pairs

    def resize(self, size: float) -> None:
        """A size counts towards the peak once it is confirmed, as the first is by its evidence."""
        if size > 0:
            self.size, self.peak = size, max(self.peak, min(size, self.size or size))

    def reopen(self, start: Moment) -> None:
        """If it is back by the snapshot in which it ended, it never did."""
        if self.end and start.snapshot > self.end.snapshot:
            self.spells, self.since = self.spells + 1, start.snapshot
        elif self.accepted:
            self.since = start.snapshot
        self.end, self.accepted, self.doubt = None, False, 0

    def record(self, point: Point) -> None:
        self.trace.append(point)
        if len(self.trace) > _TRACED:
            # The middle is thinned, as its beginning and its present matter most.
            del self.trace[_TRACED // 8 : -_TRACED // 4 : 2]

"""What changed in a network, and whose fault it is.

A `Watch` takes one snapshot at a time. For RTT, jitter and loss alike, a `Signal` has how far each
direction lies from its last sound level, and how much that speaks for a change. A `Tracker` follows
the open events, and looks in what they leave for blocks of directions that changed together.
docs/changes.md has the rules in words.
"""

from netsuit.events.event import Event
from netsuit.events.watch import Watch

__all__ = ["Event", "Watch"]

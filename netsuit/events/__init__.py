"""What changed in a series, and whose fault it is.

One pass over the snapshots compares each with what the earlier ones lead us to expect. Of the
differences, the widest cause is taken out first: the whole network, then hosts, then routes. The
pairs that remain are scattered. docs/changes.md has the rules in words.
"""

from netsuit.events.detector import detect
from netsuit.events.event import Event, Timeline

__all__ = ["Event", "Timeline", "detect"]

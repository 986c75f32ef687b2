"""What the name of a column says about a host: its id, its name, its group or its place."""

from netsuit.network.names import fold
from netsuit.readers.names import words

# The most fitting first.
NAMES = ["name", "hostname", "nodename", "host", "node", "server", "label", "title", "names"]
NAMES += ["hosts", "nodes", "pod", "instance", "machine", "city"]
GROUPS = ["group", "region", "site", "zone", "az", "datacenter", "datacentre", "dc", "cluster"]
GROUPS += ["rack", "pop", "metro", "continent", "country", "provider", "location", "asn", "city"]
_IDS = {"id", "index", "ip", "ipv4", "ipv6", "address", "addr", "ipaddress", "prb"}
_IDS |= {f"{name}id" for name in NAMES}
_AXES = {"lat", "latitude"}, {"lon", "lng", "long", "longitude"}
_PLACES = {"x", "y", "z"}.union(*_AXES)
# What may stand beside the word for an id or a group, as in `rack_id` and `availability_zone`.
_QUALIFIERS = {*NAMES, "id", "code", "no", "number", "availability", "public", "private"}
_QUALIFIERS |= {"internal", "external", "probe", "topology", "kubernetes", "io", "cloud"}


def name_rank(column: str) -> int | None:
    return NAMES.index(fold(column)) if fold(column) in NAMES else None


def group_rank(column: str) -> int | None:
    subject = _subject(column)
    return GROUPS.index(subject) if subject in GROUPS else None


def identifies_host(column: str) -> bool:
    return name_rank(column) is not None or _subject(column) in _IDS


def describes_host(column: str) -> bool:
    return identifies_host(column) or group_rank(column) is not None


def locates_host(column: str) -> bool:
    return fold(column) in _PLACES


def place_column(header: list[str], axis: int) -> int | None:
    """That of the latitude, or for the second axis that of the longitude."""
    return next((at for at, name in enumerate(header) if _AXES[axis] & {*words(name)}), None)


def _subject(column: str) -> str:
    """Without qualifiers, unless they are all there is. `node1` and `rack-a` stay as they are."""
    found = words(column)
    return "".join([word for word in found if word not in _QUALIFIERS] or found[-1:])

"""Which hosts of several files are the same host."""

from collections.abc import Sequence

import numpy as np

from netsuit.errors import InputError
from netsuit.findings import Note
from netsuit.readers.measurements import HostIndex, Measurements
from netsuit.readers.notes import counted


def renumber(parts: Sequence[Measurements]) -> tuple[list[str], list[Note]]:
    """Give all parts one numbering of hosts, and return the names."""
    _check_comparable(parts)
    renamed = _as_targets(parts)
    if len(parts) == 1 and not renamed:
        return parts[0].names, []
    hosts = HostIndex()
    for part in parts:
        numbers = hosts.add(renamed.get(name, name) for name in part.names)
        part.sources, part.targets = numbers[part.sources], numbers[part.targets]
    matches = [f"{source} = {target}" for source, target in renamed.items()]
    return hosts.names, counted("Sources matched to targets by address or file name", matches)


def _check_comparable(parts: Sequence[Measurements]) -> None:
    if len({len(part.names) for part in parts if not part.labelled}) > 1:
        raise InputError(
            "The matrices differ in size and have no host names, so their hosts cannot be "
            "matched. Label them, or read them one at a time."
        )
    if len({part.labelled for part in parts}) > 1:
        raise InputError(
            "Some files name their hosts and others do not, so the hosts cannot be matched. "
            "Label them all, or read them one at a time."
        )


def _as_targets(parts: Sequence[Measurements]) -> dict[str, str]:
    """For each source that is a target only under an alias, that alias."""
    aliases = [(name, known) for part in parts for name, known in part.aliases.items()]
    if not aliases:
        return {}
    targets = {part.names[host] for part in parts for host in np.unique(part.targets)}
    # Where some sources are targets as they stand, the others are different hosts.
    if not targets.isdisjoint(name for name, _ in aliases):
        return {}
    # Reversed, so that the likeliest alias is the one that stays.
    return {name: alias for name, known in aliases for alias in known[::-1] if alias in targets}

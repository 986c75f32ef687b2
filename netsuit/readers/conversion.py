"""Takes each file's values to RTTs in ms, and asks where its unit is in doubt."""

from collections.abc import Sequence
from ipaddress import ip_network

import numpy as np

from netsuit.network.arrays import Floats, pair_keys
from netsuit.network.errors import AmbiguousInputError, InputError
from netsuit.network.inspection import Note, counted, note
from netsuit.network.limits import MAX_HOSTS
from netsuit.network.names import listed
from netsuit.network.read_options import ReadOptions
from netsuit.readers.documents import blaming
from netsuit.readers.measurements import Measurements
from netsuit.readers.names import as_address, words
from netsuit.readers.units import EXPONENTS, UNITS, convert

# With no unit declared, a median in this range is taken to be in ms.
PLAUSIBLE_MS = (1, 2000)
# Hosts of one private subnet are closer than this, unless it is an overlay.
_SUBNET_MS = 20
_PRIVATE = [
    ip_network(block)
    for block in ("10.0.0.0/8", "172.16.0.0/12", "192.168.0.0/16", "127.0.0.0/8", "fc00::/7")
]
_SUBNET_BITS = {4: 16, 6: 64}
# Units are a thousand times apart, and two measurements of one network are not.
_ANOTHER_UNIT = 300
# Whole ms, rounded down, are more than a tenth off below this.
_COARSE_MS = 10
_SAMPLE_SIZE = 50_000


def to_milliseconds(parts: Sequence[Measurements], options: ReadOptions) -> list[Note]:
    """`parts` must share one numbering of hosts, and hold NaN for all that is no measurement.

    Each ends with the `unit` that it was read in, which stays None where ms were assumed.
    """
    notes = _apply_chosen_unit(parts, options.unit)
    medians = {}
    for part in parts:
        for durations in part.samples.rtt, part.samples.jitter:
            if durations is not None:
                convert(durations, part.unit or "ms")
        if len(sample := _sample(part.samples.rtt)):
            medians[part] = float(np.median(sample))
            if not part.unit:
                with blaming(part.file):
                    _check_ms(part, medians[part])
        if part.one_way:
            # The mean of the two directions is then their sum.
            part.samples.rtt *= 2
    converted = sorted({part.unit for part in parts if part.unit} - {"ms"})
    notes += [note(f"Values were converted from {unit} to ms.") for unit in converted]
    if not all(part.unit for part in parts):
        notes.append(note("The input declares no unit. Its values were taken to be in ms."))
    return notes + _compare_files(medians) + _coarseness(parts, medians)


def check_resolution(parts: Sequence[Measurements]) -> None:
    """The few pings that were slow enough to be timed would be outliers."""
    too_fast = sum(part.too_fast for part in parts)
    if too_fast and too_fast > 3 * sum(np.count_nonzero(part.samples.rtt > 0) for part in parts):
        raise InputError(
            f"{too_fast:,} pings took under 1 ms, and this tool gives no time for those. The "
            "network is too fast for it: measure with fping or blackbox_exporter."
        )


def _apply_chosen_unit(parts: Sequence[Measurements], unit: str | None) -> list[Note]:
    """It is the unit of the files that declare none. If all declare one, it overrides that."""
    chosen = [part for part in parts if not part.unit] or parts
    overridden = sorted({part.unit for part in chosen if part.unit} - {unit})
    for part in chosen if unit else ():
        part.unit = unit
    text = f"The input says {' and '.join(overridden)}, but was read as {unit} on request."
    return [note(text, suspicious=True)] if unit and overridden else []


def _sample(values: Floats) -> Floats:
    """The measured values, or many of them."""
    if values.size > _SAMPLE_SIZE:
        drawn = values.flat[np.random.default_rng(0).integers(values.size, size=_SAMPLE_SIZE)]
        if len(drawn := drawn[drawn > 0]) > _SAMPLE_SIZE // 10:
            return drawn
    return values[values > 0]


def _check_ms(part: Measurements, median: float) -> None:
    low, high = PLAUSIBLE_MS
    # As part of a file's name, `us` and `s` may be anything.
    named = {UNITS.get(word) for word in words(part.file) if len(word) > 2} - {None, "ms"}
    if not low <= median <= high:
        size = "small" if median < low else "large"
        doubt = f"its median of {median:,.6g} is too {size} to assume ms"
    elif median > _SUBNET_MS and _in_one_private_subnet(part.names):
        doubt = f"its median of {median:,.6g} is too large to assume ms within one private subnet"
    elif named:
        doubt = "its name speaks of another one than ms"
    else:
        return
    raise AmbiguousInputError(
        f"The input declares no unit, and {doubt}. Say which unit it uses.", "unit", list(EXPONENTS)
    )


def _in_one_private_subnet(names: Sequence[str]) -> bool:
    """One host may have a name, such as a source that is named after its file."""
    if not any(map(as_address, names[:2])):
        return False
    addresses = [address for name in names if (address := as_address(name))]
    subnet = ip_network((addresses[0], _SUBNET_BITS[addresses[0].version]), strict=False)
    inside = sum(address in subnet for address in addresses)
    return inside >= max(2, len(names) - 1) and any(addresses[0] in block for block in _PRIVATE)


def _compare_files(medians: dict[Measurements, float]) -> list[Note]:
    """Files far apart on the same pairs are in different units, whatever they or the user say."""
    by_median = sorted(medians, key=medians.__getitem__)
    if not medians or medians[by_median[-1]] < _ANOTHER_UNIT * medians[by_median[0]]:
        return []
    fast, slow = by_median[0], by_median[-1]
    (fast_pairs, fast_ms), (slow_pairs, slow_ms) = _by_pair(fast), _by_pair(slow)
    _, in_fast, in_slow = np.intersect1d(fast_pairs, slow_pairs, return_indices=True)
    if not len(in_fast):
        text = "The RTTs of one file are hundreds of times another's. Check that their units agree."
        return [note(text, [slow.file, fast.file], suspicious=True)]
    if (ratio := np.median(slow_ms[in_slow] / fast_ms[in_fast])) > _ANOTHER_UNIT:
        raise InputError(
            f"For the same pairs, {listed([slow.file])} has {ratio:,.0f} times the RTTs of "
            f"{listed([fast.file])}, so they differ in unit. Give the unit in each file's header, "
            "as in rtt_ms or rtt_s."
        )
    return []


def _by_pair(part: Measurements) -> tuple[np.ndarray, Floats]:
    """A number for the two hosts of each measurement, whatever its direction, and its value."""
    measured = part.samples.where(part.samples.rtt > 0)
    return pair_keys(measured.source, measured.target, MAX_HOSTS), measured.rtt


def _coarseness(parts: Sequence[Measurements], medians: dict[Measurements, float]) -> list[Note]:
    what = "Pings under 1 ms, for which the tool gives no time, treated as missing"
    notes = counted(what, sum(part.too_fast for part in parts), suspicious=True)
    rounded = [median for part, median in medians.items() if part.whole_ms]
    if rounded and (typical := np.median(rounded)) < _COARSE_MS:
        text = (
            f"The tool rounds down to whole ms, which is too coarse for RTTs of about {typical:g} "
            f"ms: they may be up to {1 / typical:.0%} longer. Errors below that mean nothing."
        )
        notes.append(note(text, suspicious=True))
    return notes

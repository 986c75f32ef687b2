"""What a few pings, or a location, say of a host that the report does not have."""

from dataclasses import dataclass

import numpy as np

from netsuit.network.arrays import Floats, Ints
from netsuit.network.estimates import Intervals, LeaveOneOut
from netsuit.report.answers import unbuilt
from netsuit.report.answers.lookup import TIMES
from netsuit.report.document.schema import Columns, Section, Table, rounded
from netsuit.report.document.words import count, duration, host, hosts_named, percent

SHOWN_HOSTS = 200


@dataclass(frozen=True, eq=False)
class NewHost:
    """Each array has an entry for each host of the report. `pings` is NaN where there is none.

    With a `test`, the estimates rest on a location alone.
    """

    pings: Floats
    found: Intervals
    next_ping: int | None
    test: LeaveOneOut | None = None

    @property
    def unreached(self) -> Ints:
        """The hosts of which nothing is known."""
        return np.setdiff1d(np.arange(len(self.pings)), self.rows()["host"])

    def rows(self) -> dict[str, Ints | Floats]:
        """Nearest first, and without the `unreached`."""
        pinged = self.pings > 0
        estimate, low, high = np.where(pinged, np.nan, rounded(np.array(self.found), 4))
        rtt = np.fmax(self.pings, estimate)
        order = np.argsort(rtt, kind="stable")[: np.count_nonzero(rtt > 0)]
        times = {"measured_ms": self.pings, "estimate_ms": estimate, "low_ms": low, "high_ms": high}
        return {"host": order} | {name: values[order] for name, values in times.items()}

    def table(self, most: int | None = None) -> Table:
        rows = self.rows()
        columns: Columns = [("Host", "host", rows["host"][:most])]
        for name, label in TIMES.items():
            cells = tuple(ms if ms >= 0 else None for ms in rows[name][:most].tolist())
            columns.append((label, "ms", cells))
        nearest, measured = rows["host"][0], rows["measured_ms"][0]
        basis = (
            unbuilt.METHOD
            if self.test
            else "From the hosts that would have measured much the same."
        )
        return Table.of(
            "new-host",
            "RTTs from the new host",
            f"The nearest seems to be {host(nearest)}, "
            + (f"at {duration(measured)}." if measured > 0 else "but that is an estimate."),
            columns,
            f"{basis} The true RTT lies between low and high for about 80% of pairs.",
        )

    def section(self) -> Section:
        rows, pings = self.rows(), int(np.count_nonzero(self.pings > 0))
        estimated = rows["estimate_ms"] > 0
        basis = "its location alone" if self.test else count(pings, "ping")
        sentences = [f"From {basis}, netsuit estimated {count(int(estimated.sum()), 'RTT')}."]
        if estimated.any():
            low, high = (
                np.median((rows[end] / rows["estimate_ms"])[estimated])
                for end in ("low_ms", "high_ms")
            )
            sentences.append(
                f"A typical interval runs from −{percent(1 - low)} to +{percent(high - 1)}."
            )
        if len(unreached := self.unreached):
            sentences.append(
                f"No chain of measurements leads to {hosts_named(unreached)}, so the table leaves "
                f"out {count(len(unreached), 'host')}."
            )
        if self.test:
            sentences.append(unbuilt.tested(self.test))
        if self.next_ping is not None:
            sentences.append(f"To narrow them, ping {host(self.next_ping)} next.")
        if len(estimated) > SHOWN_HOSTS:
            sentences.append(
                f"The nearest {SHOWN_HOSTS} hosts are shown, and the download has all."
            )
        return Section(finding=" ".join(sentences), blocks=(self.table(SHOWN_HOSTS),))

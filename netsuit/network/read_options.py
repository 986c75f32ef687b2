"""How to read and clean the input. Flags, form fields and API fields derive from this list."""

from typing import Literal

from pydantic import BaseModel, ConfigDict, Field


class ReadOptions(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)

    unit: Literal["s", "ms", "us", "ns"] | None = Field(
        None, title="Unit", description="Unit of the files that declare none."
    )
    delays: Literal["round-trip", "one-way"] | None = Field(
        None, title="Kind of delay", description="One-way delays are added up to RTTs."
    )
    sheet: str | None = Field(None, title="Sheet", description="Sheet, array or metric to read.")
    source_column: str | None = Field(
        None, title="Source column", description="Column of a pair list that names the sender."
    )
    target_column: str | None = Field(
        None, title="Target column", description="Column of a pair list that names the receiver."
    )
    rtt_column: str | None = Field(
        None, title="RTT column", description="Column of a pair list that holds the RTT."
    )
    time_column: str | None = Field(
        None, title="Time column", description="Column of a pair list that says when."
    )
    select: str | None = Field(
        None,
        title="Rows to read",
        description="Only the rows with these labels, as in protocol=icmp,size=64. The value * "
        "pools all of a label's values.",
    )
    snapshots: Literal["none", "files", "minute", "hour", "day", "week"] | None = Field(
        None, title="Snapshots", description="What makes one snapshot of a series."
    )
    group_column: str | None = Field(
        None, title="Group column", description="Column of the file of hosts that gives the groups."
    )
    ip_version: Literal["4", "6"] | None = Field(
        None, title="IP version", description="Which RIPE Atlas pings to read, if there are both."
    )
    labels: Literal["both", "top", "left", "none"] | None = Field(
        None, title="Host labels", description="Which edges of a matrix hold host names."
    )
    decimal: Literal["point", "comma"] | None = Field(
        None, title="Decimal mark", description="Whether numbers are written 12.5 or 12,5."
    )
    samples: Literal["median", "min", "mean"] = Field(
        "median", title="Repeated samples", description="How repeats of one direction combine."
    )
    directions: Literal["mean", "min", "max"] = Field(
        "mean", title="The two directions", description="How A to B and B to A combine."
    )
    max_rtt: float | None = Field(
        None,
        gt=0,
        title="Largest RTT (ms)",
        description="Treat larger values as missing. Default: from 10,000, which is a timeout.",
    )
    exclude: tuple[str, ...] = Field(
        (), title="Hosts to leave out", description="Hosts to leave out, by name."
    )

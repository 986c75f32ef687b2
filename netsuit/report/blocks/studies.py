"""What the studies share: samples of large networks, and the wording of a paper's claim."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from netsuit.methods import virtual_landmarks
from netsuit.methods.landmarks import landmark_pairs
from netsuit.network.arrays import Floats, Ints, submatrix
from netsuit.numerics import scores
from netsuit.numerics.models import Model
from netsuit.numerics.sampling import sample_network
from netsuit.report.context import Context
from netsuit.report.document import Remark, Section

Holds = bool | Literal["unclear"] | None

# Errors that differ by less than this share of themselves, plus this amount, are the same.
MARGIN, NEGLIGIBLE = 0.03, 0.005
# With a 90th percentile error above this, a method has failed, and no setting deserves advice.
USELESS = 5
# Another dimension or norm is worth having if it cuts the error by this share.
WORTHWHILE = 0.1
VL_ALL = virtual_landmarks.ALL_HOSTS_METHOD.label


@dataclass(frozen=True, eq=False)
class Sample:
    """Part of the network, or all of a small one. `note` says which, for the end of a finding."""

    hosts: Ints
    rtt: Floats
    note: str

    @classmethod
    def of(cls, context: Context, pairs: int, purpose: str) -> "Sample":
        hosts = sample_network(context.rtt, pairs, context.rng(purpose))
        note = f" This uses a random {len(hosts):,} of the {context.hosts:,} hosts."
        return cls(hosts, submatrix(context.rtt, hosts), note if len(hosts) < context.hosts else "")

    def __len__(self) -> int:
        return len(self.hosts)


def is_lower(value: float, than: float) -> Holds:
    return "unclear" if abs(value - than) <= MARGIN * than + NEGLIGIBLE else bool(value < than)


def claim(statement: str, holds: Holds) -> str:
    """`statement` completes "The paper found that"."""
    outcomes: dict[Holds, str] = {
        True: "that holds",
        False: "that does not hold",
        "unclear": "the difference is too small to tell",
        None: "that cannot be tested",
    }
    return f"The paper found that {statement}; here, {outcomes[holds]}."


def without_landmarks(rtt: Floats, landmarks: Ints) -> Floats:
    return scores.only(rtt, ~landmark_pairs(len(rtt), landmarks))


def unseen_errors(rtt: Floats, estimate: Model, landmarks: Ints) -> Floats:
    return scores.error_percentiles(without_landmarks(rtt, landmarks), estimate)


def untestable(key: str, statement: str, reason: str) -> Section:
    remark = Remark(key=f"no-{key}", title="Why not", finding=reason)
    return Section(finding=claim(statement, None), blocks=(remark,))


def is_known(*values: float) -> bool:
    return not np.isnan(values).any()

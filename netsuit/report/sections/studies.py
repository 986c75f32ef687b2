"""What the studies share: samples of large networks, and the wording of a paper's claim."""

from dataclasses import dataclass

import numpy as np

from netsuit.matrix import Floats, Ints
from netsuit.methods.landmarks import landmark_pairs
from netsuit.numerics import scores
from netsuit.numerics.estimates import Estimate
from netsuit.numerics.parallel import submatrix
from netsuit.numerics.sampling import sample_network
from netsuit.report.context import Context
from netsuit.report.document import Remark, Section

# Errors that differ by less than this are the same.
NEGLIGIBLE = 0.005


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
        return cls(hosts, submatrix(context.rtt, hosts), note * (len(hosts) < context.hosts))

    def __len__(self) -> int:
        return len(self.hosts)


def claim(statement: str, holds: bool | None) -> str:
    """`statement` completes "The paper found that"."""
    outcomes = {True: "holds", False: "does not hold", None: "cannot be tested"}
    return f"The paper found that {statement}; here, that {outcomes[holds]}."


def without_landmarks(rtt: Floats, landmarks: Ints) -> Floats:
    return scores.only(rtt, ~landmark_pairs(len(rtt), landmarks))


def unseen_errors(rtt: Floats, estimate: Estimate, landmarks: Ints) -> Floats:
    return scores.error_percentiles(without_landmarks(rtt, landmarks), estimate)


def untestable(key: str, statement: str, reason: str) -> Section:
    remark = Remark(key=f"no-{key}", title="Why not", finding=reason)
    return Section(finding=claim(statement, None), blocks=(remark,))


def is_known(*values: float) -> bool:
    return not np.isnan(values).any()

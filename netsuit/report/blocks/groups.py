"""Where latency clusters disagree with the groups (regions, sites) that the user declared."""

from collections.abc import Sequence

import numpy as np

from netsuit.network.arrays import Ints
from netsuit.numerics.clusters import OUTLIER
from netsuit.report import words
from netsuit.report.blocks import parts
from netsuit.report.document import Block, Remark
from netsuit.report.naming import distinct_groups


def disagreements(labels: Ints, groups: Sequence[str]) -> list[Block]:
    names = distinct_groups(groups)
    if not names:
        return []
    index = {name: position for position, name in enumerate(names)}
    hosts = np.array([host for host, name in enumerate(groups) if name])
    group_of, label_of = np.array([index[groups[host]] for host in hosts]), labels[hosts]
    # OUTLIER is -1, and so counts in the last column.
    counts = np.zeros((len(names), labels.max() + 2), int)
    np.add.at(counts, (group_of, label_of), 1)
    home = np.where(counts[:, :-1].any(axis=1), counts[:, :-1].argmax(axis=1), OUTLIER)
    astray = label_of != home[group_of]
    strays = np.bincount(group_of[astray], minlength=len(names))
    order = np.argsort(-strays, kind="stable")

    overview = parts.table(
        "groups",
        "Your groups against the clusters",
        f"{np.count_nonzero(strays == 0):,} of {words.count(len(names), 'group')} lie wholly in "
        "one cluster.",
        parts.ranked(
            [
                ("Group", "group", np.arange(len(names))),
                ("Hosts", "count", counts.sum(axis=1)),
                ("Mostly in", "text", parts.cluster_names(home)),
                ("Elsewhere", "count", strays),
            ],
            order,
        ),
    )
    key, title = "group-strays", "Hosts away from their group"
    if not astray.any():
        return [overview, Remark(key=key, title=title, finding="Every host is with its group.")]
    listed = parts.table(
        key,
        title,
        f"Latency puts {words.count(astray.sum(), 'host')} outside the cluster of their group, "
        f"most of all in {words.group(order[0])}.",
        [
            ("Host", "host", hosts[astray]),
            ("Group", "group", group_of[astray]),
            ("Its cluster", "text", parts.cluster_names(label_of[astray])),
            ("The group's cluster", "text", parts.cluster_names(home[group_of[astray]])),
        ],
        "A group's cluster is the one that holds most of its hosts. A host elsewhere is labelled "
        "wrongly, or routed as if it were somewhere else.",
    )
    return [overview, listed]

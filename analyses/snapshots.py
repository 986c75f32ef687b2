"""A snapshot's file: its hosts as JSON and the arrays of its series, in a compressed `.npz`."""

import hashlib
import json
from io import BytesIO
from uuid import uuid4

import numpy as np

from analyses import files
from analyses.models import NamedNetwork, Snapshot
from netsuit.network.history import History
from netsuit.network.hosts import Hosts
from netsuit.network.series import Series

VERSION = 1


def new_path(network: NamedNetwork) -> str:
    return f"{network.folder}/snapshots/{uuid4().hex}.npz"


def write(path: str, history: History) -> int:
    hosts = np.frombuffer(json.dumps(history.hosts.to_columns()).encode(), np.uint8)
    content = BytesIO()
    arrays = history.series.arrays() | {"version": np.array(VERSION), "hosts": hosts}
    np.savez_compressed(content, allow_pickle=False, **arrays)
    return files.save_bytes(path, content.getvalue())


def read(snapshot: Snapshot) -> History:
    with np.load(files.local_path(snapshot.path), allow_pickle=False) as arrays:
        hosts = Hosts.from_columns(json.loads(arrays["hosts"].tobytes()))
        series = Series.from_arrays(len(hosts), arrays)
    assert series is not None
    return History(hosts, series).dated(snapshot.moment.timestamp())


def digest(history: History) -> str:
    """Of what one snapshot measured, whatever its time and the order of its hosts and rows."""
    names, entries = history.hosts.names, history.series.measured(0)
    rank = np.argsort(np.argsort(names))
    keys = rank[entries.source] * len(names) + rank[entries.target]
    order, found = np.argsort(keys), hashlib.sha256(json.dumps(sorted(names)).encode())
    jitter = np.full(len(keys), np.nan) if entries.jitter is None else entries.jitter
    for column in keys, entries.rtt, jitter, *entries.counts:
        found.update(np.nan_to_num(column[order].astype(float), nan=-1).tobytes())
    return found.hexdigest()

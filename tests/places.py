"""Small networks whose hosts have locations."""

from typing import NamedTuple

import numpy as np

from netsuit.report.exports.formats import matrix_csv
from tests.networks import as_rtt

CONTINENTS = ((48, 10), (40, -90), (25, 110))


def haversine(locations):
    north, east = np.radians(locations).T
    across = np.cos(north)[:, None] * np.cos(north) * np.sin((east[:, None] - east) / 2) ** 2
    return 2 * 6371 * np.arcsin(np.sqrt(np.sin((north[:, None] - north) / 2) ** 2 + across))


class World(NamedTuple):
    locations: np.ndarray
    rtt: np.ndarray

    @property
    def names(self):
        return [f"h{host}" for host in range(len(self.rtt))]

    def rtt_csv(self, built=None):
        return "".join(matrix_csv(self.names[:built], self.rtt[:built, :built]))

    def hosts_csv(self, *more):
        cells = np.where(np.isnan(self.locations), "", self.locations.round(4).astype(str))
        rows = [
            f"{name},{north},{east}" for name, (north, east) in zip(self.names, cells, strict=True)
        ]
        return "\n".join(["name,latitude,longitude", *rows, *more]) + "\n"

    def files(self, folder, *more, built=None):
        """Keywords for the library. Only the first `built` hosts have RTTs."""
        (folder / "rtt.csv").write_text(self.rtt_csv(built))
        (folder / "hosts.csv").write_text(self.hosts_csv(*more))
        return {"data": folder / "rtt.csv", "hosts": folder / "hosts.csv", "unit": "ms"}


def world(hosts, centres=CONTINENTS, degrees=5, seed=0):
    """Routes between two centres share a detour, which no straight line can know."""
    rng, region = np.random.default_rng(seed), np.arange(hosts) % len(centres)
    locations = rng.normal(np.array(centres)[region], degrees)
    locations[:, 1] = (locations[:, 1] + 180) % 360 - 180
    detours = 1.3 + 0.5 * np.add.outer(region, region) % 1.4
    noise, access = rng.normal(0, 0.03, (hosts, hosts)), rng.uniform(0.5, 1.5, hosts)
    paths = haversine(locations) / 100 * detours * np.exp(noise + noise.T)
    return World(locations, as_rtt(paths + np.add.outer(access, access)))

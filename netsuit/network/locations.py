"""Places on the globe: how far apart they are, and how fast light gets there and back."""

import numpy as np

from netsuit.network.arrays import Floats, Ints, row_blocks

EARTH_RADIUS_KM = 6371
# Light in fibre covers 200 km in a millisecond, and an RTT is there and back.
LIGHT_MS_PER_KM = 0.01
# Places that are nearer than this are in one city.
CITY_KM = 50


def is_location(latitude: float, longitude: float) -> bool:
    return abs(latitude) <= 90 and abs(longitude) <= 180


def unit_vectors(locations: Floats) -> Floats:
    """(places, 3), from (places, 2) of latitude and longitude. NaN stays NaN."""
    north, east = np.radians(locations).T
    ring = np.cos(north)
    return np.column_stack([ring * np.cos(east), ring * np.sin(east), np.sin(north)])


def kilometres(some: Floats, others: Floats) -> Floats:
    """Along great circles, between unit vectors that broadcast."""
    return _arcs(np.einsum("...i,...i", some, others))


def _arcs(cosines: Floats) -> Floats:
    return EARTH_RADIUS_KM * np.arccos(np.clip(cosines, -1, 1))


def nearest(places: Floats, among: Floats, count: int, beyond_km: float = 0) -> tuple[Ints, Floats]:
    """(places, count), twice: positions in `among`, nearest first, and their distances in km.

    Those within `beyond_km` come last, and are infinitely far.
    """
    count = min(count, len(among))
    found, km = np.zeros((len(places), count), int), np.zeros((len(places), count))
    limit = np.cos(beyond_km / EARTH_RADIUS_KM) if beyond_km else np.inf
    for rows in row_blocks(len(places), 64) if count else ():
        cosines = places[rows] @ among.T
        cosines[cosines > limit] = -np.inf
        best = np.argpartition(cosines, -count)[:, -count:]
        each = np.arange(len(best))[:, None]
        found[rows] = best = best[each, np.argsort(-cosines[each, best], kind="stable")]
        km[rows] = np.where(np.isinf(cosines[each, best]), np.inf, _arcs(cosines[each, best]))
    return found, km


def count_cities(places: Floats, most: int) -> int:
    """How many of these unit vectors lie in different cities, up to `most`."""
    for cities in range(most):
        if not len(places):
            return cities
        places = places[kilometres(places, places[0]) > CITY_KM]
    return most

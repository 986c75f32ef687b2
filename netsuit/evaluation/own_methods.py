"""A researcher's own method, as a function or as files that another language wrote."""

import hashlib
import threading
from collections.abc import Callable
from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike

from netsuit.methods.method import Method, Settings
from netsuit.network.arrays import Floats
from netsuit.network.errors import NotApplicableError
from netsuit.network.links import Links
from netsuit.numerics.models import Dense

# From (hosts, hosts) RTTs in ms, with NaN where it may not look, to estimates of them all.
OwnFit = Callable[[Floats], ArrayLike]

# Draws run side by side, and the user's code need not expect that.
_ONE_AT_A_TIME = threading.Lock()


def own_method(label: str, own_fit: OwnFit) -> Method[Dense]:
    def fit(links: Links, _: Settings) -> Dense:
        try:
            with _ONE_AT_A_TIME, np.errstate(all="ignore"):
                estimates = np.array(own_fit(links.matrix.copy()), dtype=float)
        except Exception as error:  # It is not our code, and may raise anything.
            raise NotApplicableError(f"it raised {type(error).__name__}: {error}") from None
        _check(estimates, links)
        return Dense((estimates + estimates.T) / 2)

    return Method(label, label, fit, needs_matrix=True)


def _check(estimates: Floats, links: Links) -> None:
    """A method that could leave pairs out would be scored on the easy ones alone."""
    if estimates.shape != links.matrix.shape:
        raise NotApplicableError(f"it gave shape {estimates.shape}, not {links.matrix.shape}")
    everyone = np.arange(links.hosts)
    asked = np.isnan(links.matrix) & links.joins(everyone[:, None], everyone)
    np.fill_diagonal(asked, False)
    if blank := np.count_nonzero(~np.isfinite(estimates[asked])):
        raise NotApplicableError(f"it left {blank:,} cells NaN or infinite")
    if np.count_nonzero(estimates[asked] <= 0) > asked.sum() / 2:
        raise NotApplicableError("most of its estimates are zero or negative")


def file_name(given: Floats) -> str:
    """It names the very measurements, so estimates from another split are never scored on this."""
    return f"split-{hashlib.sha256(np.nan_to_num(given).tobytes()).hexdigest()[:12]}.csv"


def from_files(folder: Path) -> OwnFit:
    def read(given: Floats) -> Floats:
        if not (path := folder / file_name(given)).is_file():
            advice = "Write the splits with the same input and options"
            raise FileNotFoundError(f"there is no {path.name}. {advice}")
        return np.genfromtxt(path, delimiter=",", encoding="utf-8-sig")

    return read

"""The predictor as plain arrays, and back.

Kernels do not check their indices, so every array is checked against `LAYOUT` before it is used.
Raise VERSION with any change to the layout, or to what the features mean, and give `model_file` a
step from the version before.
"""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from netsuit.methods.predictor import features, look_alikes
from netsuit.methods.predictor.blender import Blender
from netsuit.methods.predictor.calibration import BANDS, KINDS, Calibrated
from netsuit.methods.predictor.core import Core
from netsuit.methods.predictor.ensembles import HYPERPARAMETERS, Ensembles
from netsuit.methods.predictor.features import HOST_FEATURES, Embedding
from netsuit.methods.predictor.look_alikes import MAX_PROBES, Newcomers
from netsuit.methods.predictor.model import UNPLACED, Predictor
from netsuit.methods.predictor.neighbours import PROFILE_AXES
from netsuit.methods.predictor.perceptron import HIDDEN_UNITS, SCORES, Layers
from netsuit.methods.predictor.placing import Placer
from netsuit.methods.predictor.residuals import BASES, BetweenCells, Residuals
from netsuit.network.errors import InputError
from netsuit.numerics.lanes import LANES

VERSION = 2


class Spec(NamedTuple):
    """A named size is the same wherever it stands. Indices lie from 0 to `below` one of them."""

    dtype: str
    shape: tuple[int | str, ...]
    below: str | None = None


def _blender_layout(name: str, candidates: int, inputs: int) -> dict[str, Spec]:
    first, second = HIDDEN_UNITS
    return {
        f"{name}-centres": Spec("f4", (inputs, 1)),
        f"{name}-scales": Spec("f4", (inputs, 1)),
        f"{name}-first": Spec("f4", (first, inputs + 1)),
        f"{name}-second": Spec("f4", (second, first + 1)),
        f"{name}-output": Spec("f4", (SCORES + candidates, second + 1)),
        f"{name}-stretches": Spec("f4", (KINDS, BANDS)),
    }


LAYOUT = {
    "version": Spec("i8", ()),
    "unit_ms": Spec("f8", ()),
    "unjoined": Spec("f8", (3,)),
    "numbers": Spec("i8", ("hosts",)),
    "islands": Spec("i8", ("hosts",)),
    "sides": Spec("i1", ("hosts",)),
    **{
        f"ensembles-{name}": Spec("f4", ("core", tuning.axes + 1, LANES))
        for name, tuning in zip(Ensembles._fields, HYPERPARAMETERS, strict=True)
    },
    "profiles": Spec("f4", ("core", PROFILE_AXES)),
    "between-mean": Spec("f4", (BASES, "cells", "cells")),
    "between-weight": Spec("f4", ("cells", "cells")),
    "between-spread": Spec("f4", ("cells", "cells")),
    "cells": Spec("i8", ("core",), below="cells"),
    "residuals-starts": Spec("i8", ("core + 1",)),
    "residuals-partners": Spec("i4", ("entries",), below="core"),
    "residuals-rtt": Spec("f4", ("entries",)),
    "residuals-values": Spec("f4", (BASES, "entries")),
    "host_features": Spec("f4", (HOST_FEATURES, "core")),
    "references": Spec("i8", ("references",), below="core"),
    "newcomers-probed": Spec("i4", ("newcomers", MAX_PROBES), below="core"),
    "newcomers-rtt": Spec("f4", ("newcomers", MAX_PROBES)),
    "newcomers-residuals": Spec("f4", ("newcomers", MAX_PROBES)),
    "newcomers-look_alikes": Spec("i8", ("newcomers", "look-alikes"), below="core"),
    **{
        f"newcomers-{name}": Spec("f4", ("newcomers", "look-alikes"))
        for name in ("shifts", "mismatches", "weights", "coefficients")
    },
    **_blender_layout("core", features.CANDIDATES, features.INPUTS),
    **_blender_layout("placer", look_alikes.CANDIDATES, look_alikes.INPUTS),
}


def to_arrays(predictor: Predictor) -> dict[str, np.ndarray]:
    embedding = predictor.core.embedding
    parts = {
        "ensembles": embedding.ensembles._asdict(),
        "between": embedding.between._asdict(),
        "residuals": embedding.residuals._asdict(),
        "newcomers": predictor.newcomers._asdict(),
        "core": _blender_arrays(predictor.core.blender),
        "placer": _blender_arrays(predictor.placer.blender),
    }
    arrays = {
        "version": VERSION,
        "unit_ms": predictor.unit_ms,
        "unjoined": predictor.unjoined,
        "numbers": predictor.numbers,
        "islands": predictor.components,
        "sides": predictor.sides,
        "profiles": embedding.profiles,
        "cells": embedding.cells,
        "host_features": embedding.host_features,
        "references": predictor.placer.references,
        **{f"{part}-{name}": parts[part][name] for part in parts for name in parts[part]},
    }
    return {name: np.asarray(arrays[name], spec.dtype, "C") for name, spec in LAYOUT.items()}


def _blender_arrays(calibrated: Calibrated) -> dict[str, np.ndarray]:
    (centres, scales, layers), stretches = calibrated
    return {"centres": centres, "scales": scales, "stretches": stretches, **layers._asdict()}


def from_arrays(stored: Mapping[str, np.ndarray]) -> Predictor:
    """Raises InputError."""
    arrays = _checked(stored)

    def part(name: str, fields: tuple[str, ...]) -> list[np.ndarray]:
        return [arrays[f"{name}-{field}"] for field in fields]

    def blender(name: str) -> Calibrated:
        centres, scales, stretches = part(name, ("centres", "scales", "stretches"))
        return Calibrated(Blender(centres, scales, Layers(*part(name, Layers._fields))), stretches)

    embedding = Embedding(
        Ensembles(*part("ensembles", Ensembles._fields)),
        arrays["profiles"],
        arrays["cells"],
        Residuals(*part("residuals", Residuals._fields)),
        BetweenCells(*part("between", BetweenCells._fields)),
        arrays["host_features"],
    )
    numbers, components = arrays["numbers"], arrays["islands"]
    core_components = components[(numbers >= 0) & (numbers < len(embedding.profiles))]
    return Predictor(
        float(arrays["unit_ms"]),
        Core(embedding, blender("core")),
        Placer(embedding, core_components, arrays["references"], blender("placer")),
        Newcomers(*part("newcomers", Newcomers._fields)),
        numbers,
        components,
        arrays["sides"],
        arrays["unjoined"],
    )


def _checked(stored: Mapping[str, np.ndarray]) -> dict[str, np.ndarray]:
    def require(holds: object, name: str) -> None:
        if not holds:
            raise InputError(f"The model is damaged: its array “{name}” is missing or wrong.")

    arrays: dict[str, np.ndarray] = {}
    sizes: dict[str, int] = {}
    for name, spec in LAYOUT.items():
        require(name in stored, name)
        array = arrays[name] = np.asarray(stored[name], order="C")
        require(array.dtype == spec.dtype and array.ndim == len(spec.shape), name)
        for size, wanted in zip(array.shape, spec.shape, strict=True):
            require(
                size == (sizes.setdefault(wanted, size) if isinstance(wanted, str) else wanted),
                name,
            )
        lowest, highest = array.min(initial=0), array.max(initial=0)
        require(np.isfinite([lowest, highest]).all(), name)
        require(not spec.below or 0 <= lowest <= highest < sizes[spec.below], name)

    require(arrays["version"] == VERSION, "version")
    core, starts, numbers = sizes["core"], arrays["residuals-starts"], arrays["numbers"]
    require(sizes["core + 1"] == core + 1 and (np.diff(starts) >= 0).all(), "residuals-starts")
    require(starts.min() == 0 and starts.max() == sizes["entries"], "residuals-starts")
    require(
        UNPLACED <= numbers.min(initial=0) <= numbers.max(initial=0) < core + sizes["newcomers"],
        "numbers",
    )
    require(np.array_equal(numbers[(numbers >= 0) & (numbers < core)], np.arange(core)), "numbers")
    require(np.array_equal(numbers == UNPLACED, arrays["islands"] == UNPLACED), "islands")
    require(
        0 < sizes["look-alikes"] == min(sizes["references"], look_alikes.LOOK_ALIKES), "references"
    )
    require((arrays["newcomers-rtt"][:, 0] > 0).all(), "newcomers-rtt")
    for name in "unit_ms", "unjoined", "residuals-rtt", "core-scales", "placer-scales":
        require((arrays[name] > 0).all(), name)
    return arrays

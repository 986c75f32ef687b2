"""The analyses of a report. Each is a study and a section of its name, and an entry here."""

from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import IO, Any, Literal

from netsuit.network import consul, placement
from netsuit.network.errors import InputError
from netsuit.network.network import Network


@dataclass(frozen=True)
class OwnInput:
    """A file that one analysis takes, and without which it does not run.

    `read` makes the study's `own_input` of it. `check` refuses one that does not fit the network,
    before it replaces an earlier file. Both raise InputError. Where a file speaks for some hosts
    only, `covers` counts them in what was read.
    """

    description: str
    read: Callable[[IO[bytes]], Any]
    check: Callable[[IO[bytes], Network], None]
    covers: Callable[[Any, Network], int] | None = None

    def read_path(self, path: Path) -> Any:
        with path.open("rb") as file:
            return self.read(file)


@dataclass(frozen=True)
class Analysis:
    """It `gives` arrays, whose names may end in *, and sees those that its `needs` give.

    It also sees the arrays of those that it `reuses`, if they happen to be stored. They save time.
    On a server, the rest wait for those that are FIRST. The verdict rests on those that are
    `graded`. Those `over_time` run on a series alone, and those `of_locations` need located hosts.
    """

    key: str
    group: Literal["verdict", "core", "answer", "placement", "study"]
    title: str
    question: str
    needs: tuple[str, ...] = ()
    reuses: tuple[str, ...] = ()
    gives: tuple[str, ...] = ()
    takes: OwnInput | None = None
    graded: bool = False
    over_time: bool = False
    of_locations: bool = False

    @property
    def module(self) -> str:
        """The name of its study and its section. Keys are stored, so they outlast a rename."""
        return "detours" if self.key == "hurting" else self.key.replace("-", "_")


GRADES, GAPS, CHANGES = "grades", "gaps", "changes"
_DUMP = OwnInput(
    "Consul dump of nodes or data centres",
    consul.read_dump,
    consul.check_dump,
    consul.covered_hosts,
)
_QUESTION = OwnInput(
    "question, as `netsuit place` asks it", placement.read_question, placement.check_question
)
_CENSUS = ("triples", "violations", "relay-pairs", "host-detour-*", "detour-percentiles")

# fmt: off
_ALL = (
    Analysis(GRADES, "verdict", "Grades", "Will coordinates work?",
             graded=True),
    Analysis("suitability", "core", "Suitability", "Can any coordinates fit this network?",
             gives=(*_CENSUS, "eigenvalues", "negative-share")),
    Analysis("clustering", "core", "Clustering", "Which hosts lie together?",
             gives=("labels", "order", "cluster-negative-ratios", "has-clusters")),
    Analysis("embedding", "core", "Embedding", "How wrong are coordinates?",
             needs=("clustering",), gives=("points-*", "score-*", "map", "errors")),
    Analysis("lat", "core", "LAT", "Does a term for each host help?",
             needs=("clustering", "embedding"), gives=("lat-*",)),
    Analysis(CHANGES, "answer", "Changes", "What changed, and who is at fault?", over_time=True),
    Analysis("methods", "answer", "Methods", "Which should I use?",
             needs=(GRADES,), graded=True),
    Analysis("hurting", "answer", "Bad routes", "What is hurting?",
             needs=("suitability", "embedding")),
    Analysis(GAPS, "answer", "Gaps", "What was not measured, and what next?",
             needs=("clustering",), gives=("estimates", "below", "above", "refitted", "model-*")),
    Analysis("geography", "answer", "Geography", "How do RTTs follow the map?",
             needs=("clustering",), reuses=(GAPS,), of_locations=True),
    Analysis("positions", "answer", "Coordinates", "How do I take them with me?",
             needs=("embedding", "lat")),
    Analysis("staleness", "answer", "Staleness", "How often should I measure?", over_time=True),
    Analysis("consul", "verdict", "Consul", "Are my coordinates right?",
             needs=(GRADES,), gives=("consul-*",), takes=_DUMP, graded=True),
    Analysis("sites", "placement", "Sites", "Where should I serve from?",
             reuses=(GAPS,), takes=_QUESTION),
    Analysis("replicas", "placement", "Replicas", "Where should the quorum be?",
             reuses=(GAPS,), takes=_QUESTION),
    Analysis("tiv-free", "study", "TIV-free sets", "Are violations the cause?",
             needs=("suitability",)),
    Analysis("locality", "study", "Inside clusters", "Are near hosts harder to place?",
             needs=("suitability", "clustering", "embedding"), gives=("errors-vl",)),
    Analysis("dimensions", "study", "Dimensions", "How many are enough?", needs=("clustering",)),
    Analysis("landmarks", "study", "Landmarks", "How many, and which?", needs=("clustering",)),
)
# fmt: on
ANALYSES = {analysis.key: analysis for analysis in _ALL}
CORE = tuple(analysis.key for analysis in _ALL if analysis.group == "core")
FIRST = (CHANGES, *(analysis.key for analysis in _ALL if analysis.group in ("verdict", "core")))
OVER_TIME = tuple(analysis.key for analysis in _ALL if analysis.over_time)
OF_LOCATIONS = tuple(analysis.key for analysis in _ALL if analysis.of_locations)
NO_LOCATIONS = (
    "No measured host has a location. Add a file of hosts with the columns latitude and longitude."
)
NO_SERIES = (
    "This is one snapshot of a network, so nothing can be told of its changes. Give pairs with "
    "their times, or several files that measure the same hosts."
)
OWN_INPUTS = {analysis.key: analysis.takes for analysis in _ALL if analysis.takes}
PLACEMENTS = tuple(analysis.key for analysis in _ALL if analysis.group == "placement")
# Those that users give as files. netsuit writes a question of placement itself.
OWN_FILES = {key: own for key, own in OWN_INPUTS.items() if key not in PLACEMENTS}


def in_menu_order(keys: Collection[str]) -> list[Analysis]:
    """The core four lead, as they are what netsuit is for."""
    return [ANALYSES[key] for key in dict.fromkeys((*CORE, *ANALYSES)) if key in keys]


def plan(
    wanted: Collection[str] | None = None,
    inputs: Collection[str] = (),
    *,
    series: bool = False,
    located: bool = False,
) -> list[Analysis]:
    """The `wanted` analyses and those that they need, in running order.

    `inputs` are the keys of the analyses whose own input was given.
    """
    lacking = (OWN_INPUTS.keys() - inputs).union(
        () if series else OVER_TIME, () if located else OF_LOCATIONS
    )
    keys = ANALYSES.keys() - lacking if wanted is None else set(wanted)
    if unknown := sorted(keys - ANALYSES.keys()):
        raise InputError(
            f"There is no analysis called {unknown[0]!r}. Choose from {', '.join(ANALYSES)}."
        )
    for key in keys & lacking:
        if key in OVER_TIME:
            raise InputError(NO_SERIES)
        if key in OF_LOCATIONS:
            raise InputError(NO_LOCATIONS)
        raise InputError(f"The {key} analysis needs a {OWN_INPUTS[key].description}.")
    for analysis in reversed(_ALL):
        if analysis.key in keys:
            keys.update(analysis.needs)
    return [analysis for analysis in _ALL if analysis.key in keys]


def merged(summaries: Mapping[str, Mapping[str, Any]]) -> dict[str, Any]:
    """All figures by name. One that differs from an earlier one of its name gets a prefix."""
    figures: dict[str, Any] = {}
    for key, summary in summaries.items():
        for name, value in summary.items():
            figures[name if figures.get(name, value) == value else f"{key}.{name}"] = value
    return figures

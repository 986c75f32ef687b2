"""How to analyse. Flags, form fields and API fields derive from this list."""

from dataclasses import dataclass
from typing import Any, Literal, get_args, get_origin

from pydantic import BaseModel, ConfigDict, Field

LandmarkStrategy = Literal["random", "per-cluster", "proportional", "weighted"]

PAPER_DIMENSION = 7
PAPER_LANDMARKS = 20


class Options(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")

    dimension: int | None = Field(
        default=None,
        ge=1,
        le=32,
        title="Dimension",
        description="Coordinates for each host. Default: 7, or fewer below 21 hosts.",
    )
    landmarks: int | None = Field(
        default=None,
        ge=2,
        le=200,
        title="Landmarks",
        description="Hosts that all others probe. Default: 20, or half the hosts if that is fewer.",
    )
    landmark_strategy: LandmarkStrategy = Field(
        default="random",
        title="Landmark choice",
        description="At random, one per cluster, by cluster size, or one per cluster with weights.",
    )
    clusters: int | None = Field(
        default=None,
        ge=2,
        le=50,
        title="Clusters",
        description="Number of clusters, k. Default: the best-separated count from 2 to 20.",
    )
    lat_sample: int = Field(
        default=10,
        ge=1,
        le=1000,
        title="LAT sample",
        description="Extra probes from each host for the sampled adjustment term.",
    )
    probes: int = Field(
        default=32,
        ge=1,
        le=128,
        title="Probes",
        description="From each host, when methods are graded, or as many as the network has.",
    )
    draws: int = Field(
        default=3,
        ge=2,
        le=100,
        title="Draws",
        description="Of probes, for the leaderboard. More give narrower confidence intervals.",
    )
    draw_hosts: int = Field(
        default=256,
        ge=50,
        le=2000,
        title="Hosts in a draw",
        description="A larger network is sampled, or gets fewer draws. More take longer.",
    )
    tolerance_ms: float | None = Field(
        default=None,
        gt=0,
        le=10_000,
        title="Tolerance (ms)",
        description="A loss or error that does not matter to you. Default: from the mean RTT.",
    )
    plan_budget: int | None = Field(
        default=None,
        ge=1,
        le=200_000,
        title="Measuring budget",
        description="Pairs in the plan of what to measure next. Default: two for each host.",
    )
    seed: int = Field(
        default=0,
        ge=0,
        lt=2**32,
        title="Seed",
        description="The same input, options and seed give the same report.",
    )

    def dimension_for(self, hosts: int) -> int:
        return min(self.dimension or max(2, min(PAPER_DIMENSION, hosts // 3)), hosts - 1)

    def landmarks_for(self, hosts: int) -> int:
        enough = self.dimension_for(hosts) + 1
        return min(self.landmarks or max(enough, min(PAPER_LANDMARKS, hosts // 2)), hosts)


@dataclass(frozen=True)
class OptionField:
    name: str
    title: str
    description: str
    default: Any
    kind: type
    choices: tuple[str, ...]

    @property
    def flag(self) -> str:
        return flag(self.name)


def flag(name: str) -> str:
    return "--" + name.replace("_", "-")


def option_fields(model: type[BaseModel]) -> list[OptionField]:
    fields = []
    for name, field in model.model_fields.items():
        annotation: Any = field.annotation
        if type(None) in get_args(annotation):
            annotation = get_args(annotation)[0]
        choices = get_args(annotation) if get_origin(annotation) is Literal else ()
        kind = str if choices else get_origin(annotation) or annotation
        title, description = field.title or name, field.description or ""
        fields.append(OptionField(name, title, description, field.default, kind, choices))
    return fields

"""What a plan of probes is for."""

from typing import Literal

from pydantic import BaseModel, Field

Goal = Literal["accuracy", "nearest"]
# Probes from each host. Both ends learn a result, so the first give each host 40 partners.
FIRST_PROBES, FURTHER_PROBES = 20, 8


class PlanOptions(BaseModel):
    goal: Goal | None = None
    probes: int | None = Field(None, ge=1, le=1000)
    seed: int = Field(0, ge=0)

"""How far a report has come, as pages and the API tell it."""

from collections.abc import Mapping
from dataclasses import dataclass

from analyses.jobs.scheduling import blocker
from analyses.models import READ, Job, Report, State
from analyses.models.jobs import STOPPED, UNFINISHED
from netsuit.report.registry import ANALYSES, OWN_INPUTS


def title_of(key: str) -> str:
    return "Reading the input" if key == READ else ANALYSES[key].title


@dataclass(frozen=True)
class JobStatus:
    """`state` is the job's own, or "blocked" if it waits for one that has stopped."""

    key: str
    state: str
    progress: float
    step: str
    error: str

    @classmethod
    def of(cls, key: str, jobs: Mapping[str, Job], *, hide_names: bool = False) -> JobStatus:
        job = jobs[key]
        if job.state == State.WAITING and (stopped := blocker(key, jobs)):
            return cls(key, "blocked", 0, f"Needs “{title_of(stopped.key)}” first", "")
        steps = {State.WAITING: "Waiting for earlier steps", State.QUEUED: "Waiting for a worker"}
        step = steps.get(State(job.state), job.step)
        # Messages about the input quote it.
        error = (
            "The input could not be read."
            if hide_names and key in (READ, *OWN_INPUTS)
            else job.error
        )
        return cls(key, job.shown_state, job.progress, step, error if job.error else "")

    @property
    def pending(self) -> bool:
        return self.state in UNFINISHED


def report_state(report: Report, jobs: Mapping[str, Job]) -> str:
    """One of: running, needs input, ready, outage, failed, cancelled, done."""
    states = {job.shown_state for job in jobs.values()}
    if any(job.active for job in jobs.values()):
        return "running"
    if READ in jobs and jobs[READ].state == State.FAILED and jobs[READ].question:
        return "needs input"
    for state in STOPPED:
        if state in states:
            return state.value
    return "done" if report.started else "ready"

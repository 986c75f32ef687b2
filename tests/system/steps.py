from tests.networks import csv_bytes
from tests.services import wait_for

LONG_JOB_RUNS = {"lat": "done", "methods": "running"}


def begin_a_long_job(visitor):
    """With so many draws that, on any machine, Methods outlasts the steps of a test."""
    url = visitor.submit(f"{visitor.home}upload/", files={"files": csv_bytes(250)})
    visitor.submit(f"{url}configure/", {"start": "", "draws": 100})
    wait_for(lambda: visitor.states(url).items() >= LONG_JOB_RUNS.items(), "the long job")
    return url

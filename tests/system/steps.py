from tests.networks import csv_bytes
from tests.services import Gate, wait_for


def begin_a_long_job(server, visitor):
    """Methods runs until it is stopped, and the core four are done."""
    url = visitor.upload(csv_bytes(12))
    gate = Gate(server, url, "methods")
    visitor.start(url)
    wait_for(lambda: gate.worker() and visitor.states(url)["lat"] == "done", "the long job")
    return url

"""Jobs under fire. FAULT_REPORTS=10 gives the long form, of 130 jobs."""

import os
import signal
import sqlite3
from contextlib import ExitStack, closing, suppress
from pathlib import Path

import psutil
import psycopg
import pytest
from redis import Redis

import netsuit
from netsuit.report.registry import plan
from tests import services
from tests.needs import need_small_disk
from tests.networks import csv_bytes
from tests.services import Gate, Visitor, alive, wait_for, worker_processes
from tests.system.steps import begin_a_long_job

REPORTS = int(os.environ.get("FAULT_REPORTS", "2"))
JOBS = (1 + len(plan())) * REPORTS
# Each report meets a fault in the midst of one job, and another just before one is published.
GATES = {"embedding": "begun", "gaps": "written"}
SETTINGS = {
    "job_lease_seconds": 3,
    "job_max_tries": 1000,
    "secret_key": "for this test",
    "gated": True,
}

# The database itself logs each publication, whichever process makes it.
LOG = "CREATE TABLE published (job integer);"
WHEN = "AFTER UPDATE OF state ON analyses_job FOR EACH ROW WHEN (NEW.state = 'done')"
INSERT = "INSERT INTO published VALUES (NEW.id);"
SQLITE_LOG = f"{LOG} CREATE TRIGGER log {WHEN} BEGIN {INSERT} END;"
POSTGRES_LOG = f"""{LOG}
    CREATE FUNCTION log() RETURNS trigger AS $$ BEGIN {INSERT} RETURN NEW; END $$ LANGUAGE plpgsql;
    CREATE TRIGGER log {WHEN} EXECUTE FUNCTION log();"""


@pytest.fixture(params=["embedded", "postgres and redis"])
def deployment(request, tmp_path):
    with ExitStack() as stack:
        enter = stack.enter_context
        if request.param == "embedded":
            server = enter(services.serving(tmp_path, **SETTINGS))
            database = enter(
                closing(sqlite3.connect(tmp_path / "data/netsuit.sqlite3", timeout=30))
            )
            database.executescript(SQLITE_LOG)
            yield server, server, [server], database
        else:
            redis, postgres = enter(services.redis(tmp_path)), enter(services.postgres())
            settings = SETTINGS | {"redis_url": redis.url, "database_url": postgres.url}
            server = enter(services.web(tmp_path, **settings))
            database = enter(psycopg.connect(postgres.url, autocommit=True))
            database.execute(POSTGRES_LOG)
            yield server, enter(services.worker(tmp_path, **settings)), [redis, server], database


def test_every_job_finishes_exactly_once(deployment, tmp_path):
    server, supervisor, restartable, database = deployment
    visitor = Visitor(server.link)
    urls = [visitor.upload(csv_bytes(24, seed)) for seed in range(REPORTS)]
    gates = [Gate(server, url, *place) for url in urls for place in GATES.items()]
    for url in urls:
        visitor.start(url)

    def count(where):
        return database.execute(f"SELECT count(*) FROM analyses_job WHERE {where}").fetchall()[0][0]

    for fault in range(len(gates)):
        # The other workers are wherever the fault finds them.
        gate = wait_for(lambda: next(filter(Gate.worker, gates), None), "a job", pause=0.02)
        if fault % 2:
            service = restartable[fault // 2 % len(restartable)]
            service.stop(signal.SIGKILL)
            service.start()
        else:
            for worker in (killed := worker_processes(supervisor, "small")):
                worker.kill()
            wait_for(lambda killed=killed: not alive(killed), "them to die")
        gates.remove(gate)
        gate.open()
    results = [visitor.finish(url, seconds=600) for url in urls]

    published = [job for (job,) in database.execute("SELECT job FROM published").fetchall()]
    assert len(published) == len(set(published)) == count("true") == JOBS
    assert count("attempt > 1") > 0
    print(f"{len(published)} jobs, of which {count('attempt > 1')} were interrupted")
    attempts = list((tmp_path / "data/files/reports").glob("*/*/*"))
    assert len(attempts) == len(published)
    (tmp_path / "rtt.csv").write_bytes(csv_bytes(24, 0))
    assert results[0]["summary"] == netsuit.analyze(tmp_path / "rtt.csv").summary


def test_on_a_full_disk_jobs_say_so_and_deleting_works(tmp_path):
    (tmp_path / "data").mkdir()
    with services.serving(
        tmp_path, gated=True, within=need_small_disk(tmp_path / "data")
    ) as server:
        visitor = Visitor(server.link)
        data = Path(f"/proc/{server.process.pid}/root{tmp_path}/data")

        def fill_the_disk():
            with (data / "filler").open("ab", buffering=0) as filler, suppress(OSError):
                while filler.write(bytes(2**16)):
                    pass

        def jobs():
            return visitor.get(f"{url}status.json").json()

        spare, url = visitor.begin(csv_bytes(12)), visitor.upload(csv_bytes(24))
        gate = Gate(server, url, "lat")
        visitor.start(url)
        wait_for(gate.worker, "a job")
        fill_the_disk()
        gate.open()
        wait_for(lambda: not jobs()["active"], "the jobs to end")
        (error,) = {job["error"] for job in jobs()["jobs"] if job["state"] == "failed"}
        assert "disk is full" in error
        for hosts in (24, 1000):
            form = {"csrfmiddlewaretoken": visitor.cookies["netsuit_csrf"]}
            refusal = visitor.post(
                f"{visitor.home}upload/", form, files={"files": csv_bytes(hosts)}
            )
            assert "disk is full" in refusal.text

        fill_the_disk()
        visitor.submit(f"{spare}delete/")
        assert visitor.get(spare).status_code == 404

        (data / "filler").unlink()
        visitor.submit(f"{url}retry/")
        wait_for(lambda: visitor.states(url)["lat"] == "done", "the report to go on")


def test_health_notices_a_queue_that_does_not_move(tmp_path):
    with (
        services.redis(tmp_path) as redis,
        services.serving(tmp_path, redis_url=redis.url, job_lease_seconds=3) as server,
    ):
        visitor = Visitor(server.link)

        def health():
            return visitor.get(f"{server.url}/health/").json()

        wait_for(lambda: all(health().values()), "the workers")
        workers = worker_processes(server, "small")
        # Redis answers and the workers live, but no message reaches them.
        Redis.from_url(redis.url).execute_command("ACL SETUSER default -lpush")
        draft = visitor.upload(csv_bytes())
        wait_for(lambda: not health()["workers"], "health to notice")
        assert health()["broker"]
        assert worker_processes(server, "small") == workers
        assert "No worker is running" in visitor.get(draft).text

        Redis.from_url(redis.url).execute_command("ACL SETUSER default +lpush")
        wait_for(lambda: visitor.states(draft) == {"read": "done"}, "the job")
        wait_for(lambda: all(health().values()), "health to return")


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    with services.serving(tmp_path_factory.mktemp("faults"), gated=True) as server:
        yield server
    assert "Traceback" not in server.log.read_text()


@pytest.fixture(scope="module")
def visitor(server):
    return Visitor(server.link)


def test_work_resumes_after_idle_workers_are_killed(server, visitor):
    def read():
        draft = visitor.upload(csv_bytes())
        wait_for(lambda: visitor.states(draft) == {"read": "done"}, "the job")

    read()
    for worker in worker_processes(server, "small"):
        worker.kill()
    read()
    wait_for(lambda: len(worker_processes(server, "small")) == 3, "new workers")


def suspend(server, worker):
    """At a moment when it holds no lock that the other workers need."""
    data = Path(server.env["NETSUIT_DATA_DIR"])
    with ExitStack() as held:
        for name in "broker.sqlite3", "netsuit.sqlite3":
            database = held.enter_context(closing(sqlite3.connect(data / name, timeout=30)))
            database.execute("BEGIN IMMEDIATE")
        worker.suspend()
        wait_for(lambda: worker.status() == psutil.STATUS_STOPPED, "it to stop")


def test_a_stuck_large_job_holds_up_no_small_one_which_can_be_cancelled(server, visitor):
    suspend(server, wait_for(lambda: worker_processes(server, "large"), "the worker")[0])
    large = visitor.begin(csv_bytes(1001))
    wait_for(lambda: visitor.states(large)["read"] == "done", "the large input")
    small = begin_a_long_job(server, visitor)
    assert visitor.states(large).items() >= {"read": "done", "suitability": "queued"}.items()

    workers = worker_processes(server, "small")
    visitor.submit(f"{small}cancel/")
    wait_for(lambda: len(alive(workers)) < len(workers), "the job's process to end", 30)
    assert visitor.states(small).items() >= {"lat": "done", "methods": "cancelled"}.items()
    assert visitor.finish(visitor.begin(csv_bytes(12)))["summary"]["hosts"] == 12

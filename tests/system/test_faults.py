"""Jobs under fire. FAULT_REPORTS=10 gives the long form, of 110 jobs."""

import os
import random
import signal
import sqlite3
import time
from contextlib import ExitStack, closing, suppress

import psutil
import psycopg
import pytest

import netsuit
from tests import services
from tests.networks import csv_bytes
from tests.services import Visitor

REPORTS = int(os.environ.get("FAULT_REPORTS", "2"))
FAULTS = 4 * REPORTS
SETTINGS = {"job_lease_seconds": 3, "job_max_tries": 1000, "secret_key": "for this test"}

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
            yield server, [server], [server], database
        else:
            redis, postgres = enter(services.redis(tmp_path)), enter(services.postgres())
            settings = SETTINGS | {"redis_url": redis.url, "database_url": postgres.url}
            server = enter(services.web(tmp_path, **settings))
            database = enter(psycopg.connect(postgres.url, autocommit=True))
            database.execute(POSTGRES_LOG)
            workers = [enter(services.worker(tmp_path, **settings)) for _ in range(2)]
            yield server, workers, [redis, server], database


def kill_busy_workers(workers, rng):
    """The processes that are likely to hold a job, or now and then their Celery parent."""
    family = [p for w in workers for p in psutil.Process(w.process.pid).children(recursive=True)]
    for sample in range(2):
        for process in family:
            with suppress(psutil.Error):
                if process.cpu_percent() > 10 and sample:
                    is_child = "netsuit.supervisor" not in process.cmdline()
                    (process.parent() if is_child and rng.random() < 0.2 else process).kill()
        time.sleep(0.1)


def test_every_job_finishes_exactly_once(deployment, tmp_path):
    server, workers, restartable, database = deployment
    visitor, rng = Visitor(server.link), random.Random(0)
    urls = [visitor.begin(csv_bytes(60, seed)) for seed in range(REPORTS)]

    def count(where):
        return database.execute(f"SELECT count(*) FROM analyses_job WHERE {where}").fetchall()[0][0]

    def running():
        query = "SELECT id, attempt FROM analyses_job WHERE state = 'running'"
        return set(database.execute(query).fetchall())

    for fault in range(FAULTS):
        # A dead worker's job also counts as running, so wait for one that has just been claimed.
        before = running()
        services.wait_for(
            lambda before=before: running() - before or not count("state != 'done'"), "a job"
        )
        time.sleep(rng.uniform(0, 0.1))
        if fault % 4 == 1:
            service = restartable[fault // 4 % len(restartable)]
            service.stop(signal.SIGKILL)
            service.start()
        else:
            kill_busy_workers(workers, rng)
    results = [visitor.finish(url, seconds=600) for url in urls]

    published = [job for (job,) in database.execute("SELECT job FROM published").fetchall()]
    assert len(published) == len(set(published)) == count("true") == 11 * REPORTS
    assert count("attempt > 1") > 0
    print(f"{len(published)} jobs, of which {count('attempt > 1')} were interrupted")
    attempts = list((tmp_path / "data/files/reports").glob("*/*/*"))
    assert len(attempts) == len(published)
    (tmp_path / "rtt.csv").write_bytes(csv_bytes(60, 0))
    assert results[0]["summary"] == netsuit.analyze(tmp_path / "rtt.csv").summary

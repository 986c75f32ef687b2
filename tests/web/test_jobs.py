import errno
import threading
from datetime import timedelta

import pytest
from django.contrib.auth.models import User
from django.utils import timezone

from analyses import broker, files, reports
from analyses.jobs import attempts, running, scheduling, sweeping
from analyses.models import Heartbeat, Job
from analyses.results import Written
from netsuit.report.registry import CORE
from netsuit.studies import clustering, suitability
from tests.networks import csv_bytes

NOTHING = Written("", {}, [], 0)


def states(report):
    return {job.key: job.state for job in report.jobs.all()}


def attempts_of(job):
    return [path.rpartition("/")[2] for path in files.within(job.attempts_folder)]


def let_time_pass():
    Job.objects.exclude(due=None).update(due=timezone.now() - timedelta(seconds=1))
    sweeping.sweep()


def raising(error):
    def run(*_):
        raise error

    return run


def test_a_failed_job_leaves_the_others_standing_and_can_be_retried(client, start, work):
    report = start(csv_bytes(12))
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(clustering, "compute", raising(ZeroDivisionError("secret detail")))
        work()
    assert states(report).items() >= {"suitability": "done", "clustering": "failed"}.items()
    page = client.get(report.get_absolute_url()).text
    assert "Bars below zero" in page
    assert "Needs “Clustering” first" in page
    assert "secret detail" not in page

    client.post(f"{report.get_absolute_url()}retry/")
    work()
    assert set(states(report).values()) == {"done"}
    assert report.jobs.get(key="suitability").attempt == 1


def test_doubled_messages_run_a_job_once(start, sent, work):
    report = start()
    sent *= 3
    work(3)
    assert report.jobs.get(key="read").attempt == 1


def test_a_lost_message_is_sent_again(start, sent, work):
    report = start()
    sent.clear()
    sweeping.sweep()
    assert sent == []
    let_time_pass()
    work(1)
    assert states(report)["read"] == "done"


def test_an_upload_succeeds_while_the_broker_is_down(start, sent):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(broker, "send", lambda *_: False)
        report = start()
    threading.Event().wait(0.01)
    sweeping.sweep()
    assert sent == [report.jobs.get(key="read").pk]


def test_a_worker_that_wakes_after_losing_its_lease_publishes_nothing(start, sent, work):
    report = start()
    frozen = attempts.claim(sent.pop())
    let_time_pass()
    work(1)
    files.save_text(f"{frozen.folder}/result.json", "stale")

    assert not attempts.renew(frozen, 0.5, "")
    attempts.publish(frozen, NOTHING)

    job = report.jobs.get(key="read")
    assert (job.attempt, job.summary["hosts"]) == (2, 24)
    assert attempts_of(job) == ["2"]


@pytest.mark.parametrize(
    "act",
    [
        lambda job: attempts.renew(job, 0.5, "Stale"),
        lambda job: attempts.publish(job, NOTHING),
        lambda job: attempts.fail(job, "Stale"),
    ],
    ids=["renew", "publish", "fail"],
)
def test_a_worker_that_wakes_while_its_successor_runs_changes_nothing(act, start, sent):
    """Both attempts find the job running, so only their numbers tell them apart."""
    start()
    frozen = attempts.claim(sent.pop())
    let_time_pass()
    successor = attempts.claim(sent.pop())
    files.save_text(f"{successor.folder}/result.json", "half written")
    row = Job.objects.filter(pk=frozen.pk).values()
    before = row.get()

    assert not act(frozen)

    assert row.get() == before
    assert attempts_of(successor) == ["2"]
    assert attempts.renew(successor, 0.5, "")


@pytest.mark.parametrize(("succeeds", "kept"), [(True, ["2"]), (False, [])])
def test_an_attempt_that_ends_keeps_only_what_it_published(succeeds, kept, start, sent):
    start()
    killed = attempts.claim(sent.pop())
    let_time_pass()
    job = attempts.claim(sent.pop())
    for each in killed, job:
        files.save_text(f"{each.folder}/result.json", "{}")
    if succeeds:
        attempts.publish(job, Written("", {"hosts": 24}, [], 0))
    else:
        attempts.fail(job, "Broken")
    assert attempts_of(job) == kept


def test_a_job_that_keeps_killing_its_worker_is_given_up(start, sent, settings):
    report = start()
    for _ in range(settings.JOB_MAX_TRIES):
        assert attempts.claim(sent.pop())
        let_time_pass()
    assert sent == []
    assert "memory" in report.jobs.get(key="read", state="failed").error


def test_running_out_of_memory_is_named(start, work, monkeypatch):
    monkeypatch.setattr(suitability, "compute", raising(MemoryError()))
    report = start()
    work(3)
    assert "out of memory" in report.jobs.get(key="suitability").error


def test_a_full_disk_is_named_and_leaves_no_half_result(start, work, monkeypatch, stored_files):
    monkeypatch.setattr(files, "save_text", raising(OSError(errno.ENOSPC, "No space")))
    report = start()
    work()
    assert "disk is full" in report.jobs.get(key="read").error
    assert len(stored_files()) == report.dataset.uploads.count()


@pytest.mark.parametrize("ending", ["time limit", "cancel", "delete"])
def test_a_running_job_is_abandoned(ending, start, sent, work, monkeypatch, settings, stored_files):
    report, abandoned = start(), threading.Event()
    work(1)
    real = suitability.compute

    def run(context):
        result = real(context)
        if ending != "time limit":
            (scheduling.cancel if ending == "cancel" else reports.delete)(report)
        abandoned.wait(20)
        return result

    monkeypatch.setattr(suitability, "compute", run)
    settings.JOB_TIME_LIMIT_SECONDS = 0 if ending == "time limit" else 60
    running.run(report.jobs.get(key="suitability").pk, abandoned.set)

    assert abandoned.is_set()
    assert not any("suitability" in path.parts for path in stored_files())
    expected = {"time limit": ["failed"], "cancel": ["cancelled"], "delete": []}[ending]
    assert [job.state for job in Job.objects.filter(key="suitability")] == expected


def test_a_job_that_is_writing_is_left_to_remove_its_files(start, sent, monkeypatch, stored_files):
    report, abandoned, real = start(), threading.Event(), files.save_text

    def save_text(*arguments):
        scheduling.cancel(report)
        abandoned.wait(3 * running.RENEW_SECONDS)
        return real(*arguments)

    monkeypatch.setattr(files, "save_text", save_text)
    running.run(report.jobs.get(key="suitability").pk, abandoned.set)
    assert not abandoned.is_set()
    assert len(stored_files()) == report.dataset.uploads.count()


@pytest.mark.parametrize(("machines", "alone", "beside_another"), [(1, 2, 1), (2, 4, 2)])
def test_users_divide_the_workers(machines, alone, beside_another, start, sent, work, owner):
    def sent_for(user):
        return Job.objects.filter(pk__in=sent, report__owner=user).count()

    for machine in range(machines):
        Heartbeat.objects.create(machine=machine, queue="small", seen=timezone.now())
    for _ in range(6):
        start()
    assert sent_for(owner) == alone
    start(user=(newcomer := User.objects.create_user("newcomer")))
    assert sent_for(newcomer) == 1
    work(alone + 1)
    assert (sent_for(owner), sent_for(newcomer)) == (beside_another, beside_another)


def test_a_users_new_upload_is_read_before_their_older_analyses(start, work):
    start()
    work(1)
    later = start()
    work(3)
    assert states(later)["read"] == "done"


def test_studies_wait_for_the_core(start, work):
    report = start(csv_bytes(12))
    work()
    finished = {job.key: job.finished for job in report.jobs.all()}
    assert set(sorted(finished, key=finished.get)[:6]) == {"read", "grades", *CORE}


def test_large_data_sets_take_the_other_queue(start, work, monkeypatch):
    monkeypatch.setattr(scheduling, "SMALL_HOSTS", 20)
    report = start()
    work(1)
    assert report.jobs.get(key="suitability").queue == "large"


def test_the_page_says_when_no_worker_is_running(client, start):
    url = start().get_absolute_url()
    assert "No worker is running" in client.get(url).text
    sweeping.beat("small")
    assert "No worker is running" not in client.get(url).text

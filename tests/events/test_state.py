import io
import tarfile
from pathlib import Path

import numpy as np
import pytest

import netsuit
from netsuit.events import Watch, state
from netsuit.pipeline import watched as section_of
from tests.events.faults import FAULTS, START
from tests.events.worlds import Pinged, add, history, nightly, probed, quiet, watched


def stored(watch):
    state.save(watch, file := io.BytesIO())
    return file.getvalue()


def night_by_night(past, watch=None):
    watch = watch or Watch()
    for snapshot in range(len(past.series)):
        watch.add(past.snapshot(snapshot))
        watch = state.load(io.BytesIO(stored(watch)))
        yield watch


def churning(nights):
    stack = quiet(nights, 9 + 3 * nights)
    for night, snapshot in enumerate(stack):
        gone = np.setdiff1d(range(len(snapshot)), range(3 * night, 12 + 3 * night))
        snapshot[gone] = snapshot[:, gone] = np.nan
    return stack


def pinged(*names):
    world = Pinged(hosts=12, noise=0.04)
    for name in names:
        FAULTS[name](world)
    return world.history()


def rotating():
    stack = quiet(8, 100)
    add(stack[5:], [2], 60)
    return history(probed(stack, 0.2, same_pairs=False))


@pytest.mark.parametrize(
    "make",
    [
        lambda: pinged("drift", "lossy_route", "dead_pair"),
        lambda: pinged("bufferbloat", "slow_route", "collector_down"),
        lambda: pinged("host_down", "slow_pair", "lossy_network"),
        rotating,
    ],
)
def test_a_night_at_a_time_gives_what_the_whole_series_does(make):
    past, ids = make(), {}
    for watch in night_by_night(past):
        ids |= {event.id: event.start for event in watch.events if event.is_fault}
    whole = watched(past)
    assert whole.events
    assert section_of(watch).section == section_of(whole).section
    assert ids == {event.id: event.start for event in whole.events if event.is_fault}


def test_the_state_does_not_grow_with_the_past_even_under_turnover():
    past, watch, sizes = history(churning(220)), Watch(), []
    for snapshot in range(220):
        watch.add(past.snapshot(snapshot))
        sizes += [len(stored(watch))] if snapshot in (120, 219) else []
    assert sizes[1] < 1.1 * sizes[0]
    assert not watch.events


def test_events_that_are_let_go_are_counted(monkeypatch):
    stack = quiet(80, 8)
    for night in range(5, 60, 10):
        add(stack[night : night + 1], [1], 50)
    monkeypatch.setattr(state, "KEPT_EVENTS", 2)
    watch = state.load(io.BytesIO(stored(watched(history(stack)))))
    assert len(watch.events) == 2
    assert "no longer lists 4 events" in section_of(watch).section.finding


@pytest.mark.parametrize(
    "name",
    [
        "slow_host",
        "slow_prober",
        "slow_pair",
        "region_behind_a_slow_uplink",
        "slow_network_and_then_a_host",
        "heavy_loss",
        "lossy_network",
        "host_down",
        "prober_down",
        "dead_pair",
    ],
)
def test_what_is_accepted_is_the_new_normal(name):
    world = Pinged(snapshots=30)
    FAULTS[name](world)
    world.path[26:, world.between(9)] += 60
    past, watch = world.history(), Watch()
    for snapshot in range(30):
        watch.add(past.snapshot(snapshot))
        holding = [event for event in watch.events if event.is_open and event.is_fault]
        if snapshot == START + 4:
            assert holding
            for event in holding:
                watch.accept(event.id)
        elif snapshot > START + 4:
            large = [e.kind for e in holding if "los" in e.effect or e.size > 20]
            assert large == ["host-slower"] * (snapshot >= 26)


def nights(folder, stack):
    header, *rows = nightly(stack).splitlines(keepends=True)
    for day in range(1, len(stack) + 1):
        own = [row for row in rows if row.startswith(f"2026-03-{day:02}")]
        (path := folder / f"{day}.csv").write_text("".join([header, *own]))
        yield path


def test_a_night_that_was_seen_is_skipped(tmp_path):
    paths = [*nights(tmp_path, quiet(3, 5))]
    found = [netsuit.changes(paths[at], state=tmp_path / "state") for at in (0, 1, 1, 0, 2)]
    assert [(each.snapshots, each.skipped) for each in found] == [
        (1, 0),
        (2, 0),
        (2, 1),
        (2, 1),
        (3, 0),
    ]


def test_a_refusal_leaves_the_state_as_it_was(tmp_path):
    first, second = nights(tmp_path, quiet(2, 5))
    netsuit.changes(first, state=(path := tmp_path / "state"))
    before = path.read_bytes()
    with pytest.raises(netsuit.InputError, match="No event has the id"):
        netsuit.changes(second, state=path, accept="nonsense")
    assert path.read_bytes() == before
    for other in before[:-100], b"hello", first.read_bytes():
        path.write_bytes(other)
        with pytest.raises(netsuit.InputError, match="damaged, or was not written by netsuit"):
            netsuit.changes(second, state=path)
        assert path.read_bytes() == other


def test_a_state_of_version_1_goes_on(tmp_path):
    with tarfile.open(Path(__file__).parents[1] / "fixtures/state-1.tar.xz") as archive:
        archive.extractall(tmp_path, filter="data")
    found = netsuit.changes(tmp_path / "next.csv", state=tmp_path / "state")
    expected = (tmp_path / "faults.txt").read_text().splitlines()
    assert [f"{fault.id} {fault.kind} {fault.snapshot}" for fault in found.faults(20)] == expected


def test_neither_a_wrong_date_nor_accepting_an_outage_blinds_it():
    world = Pinged(6, 8)
    world.loss[5:] = 1
    watch = watched(past := world.history())
    with pytest.raises(netsuit.InputError, match="cannot be the new normal"):
        watch.accept(watch.events[0].id)
    with pytest.raises(netsuit.InputError, match="far in the future"):
        watch.add(past.snapshot(0).dated(4e9))
    assert (watch.snapshots, watch.events[0].is_open) == (8, True)

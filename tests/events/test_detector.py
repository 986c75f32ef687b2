import numpy as np
import pytest

from netsuit.events import detect
from tests.events.worlds import add, probed, quiet, series

SEEDS = pytest.mark.parametrize("seed", range(3))


def told(stack):
    return [
        (event.kind, {*event.hosts.tolist(), *event.others.tolist()}, event.start, event.end)
        for event in detect(series(stack)).events
    ]


@SEEDS
@pytest.mark.parametrize(
    "world",
    [
        {"noise": 0},
        {"noise": 0.05},
        {"snapshots": 2},
        {"hosts": 3},
        {"snapshots": 30, "spikes": 0.02},
        {"ms": 0.1, "noise": 0.2, "snapshots": 30},
    ],
    ids=str,
)
def test_a_quiet_series_has_no_events(world, seed):
    timeline = detect(series(quiet(**world, seed=seed)))
    assert not timeline.events
    assert not timeline.since.any()


@SEEDS
@pytest.mark.parametrize(
    ("ms", "noise", "step"), [(100, 0.02, 10), (100, 0.02, -6), (0.1, 0.1, 0.1)]
)
@pytest.mark.parametrize(("snapshots", "start"), [(2, 1), (10, 6)])
def test_a_host_is_named_and_its_partners_are_not(seed, ms, noise, step, snapshots, start):
    stack = quiet(snapshots, ms=ms, noise=noise, seed=seed)
    add(stack[start:], [7], step)
    [event] = detect(series(stack)).events
    assert (event.kind, event.start) == ("host-slower" if step > 0 else "host-faster", start)
    assert event.hosts.tolist() == [7]
    assert event.ms == pytest.approx(step, rel=0.4)
    assert event.lasts(snapshots) is (None if snapshots == 2 else True)


@pytest.mark.parametrize("hosts", [3, 4, 6])
def test_the_smallest_networks_have_a_host_at_fault(hosts):
    stack = quiet(2, hosts)
    add(stack[1:], [1], 30)
    assert told(stack) == [("host-slower", {1}, 1, None)]


@pytest.mark.parametrize(
    ("kind", "hosts", "ms", "others"),
    [
        ("host-slower", [3], 30, None),
        ("host-slower", [0, 4, 8, 12, 16], 30, None),
        ("host-lost", [3], np.nan, None),
        ("route-slower", range(0, 40, 4), 40, range(1, 40, 4)),
        ("route-slower", range(20), 40, range(20, 40)),
        ("route-slower", range(0, 40, 4), 40, range(0, 40, 4)),
        ("route-slower", [0], 40, range(20, 40)),
        ("route-lost", range(0, 40, 4), np.nan, range(1, 40, 4)),
    ],
)
def test_a_fault_ends_and_can_come_again(kind, hosts, ms, others):
    stack = quiet(16)
    for spell in stack[4:5], stack[7:10], stack[14:]:
        add(spell, hosts, ms, others)
    named = {*hosts, *(others or ())}
    spells = [(4, 5), (7, 10), (14, None)]
    assert sorted(told(stack), key=lambda event: event[2]) == [(kind, named, *s) for s in spells]


def test_a_route_ends_although_its_host_changes_at_that_moment():
    stack = quiet()
    add(stack[7:9], [0], 30)
    add(stack[8:9], [0], 60, range(25, 40))
    assert [(kind, end) for kind, _, _, end in told(stack)] == [
        ("host-slower", 9),
        ("route-slower", 9),
    ]


def test_a_host_may_slow_down_in_proportion():
    stack = quiet()
    stack[5:, 7] *= 1.5
    stack[5:, :, 7] *= 1.5
    assert told(stack) == [("host-slower", {7}, 5, None)]


def test_the_end_of_a_long_good_spell_is_a_slowdown():
    stack = quiet()
    add(stack[:2], [7], 30)
    add(stack[9:], [7], 30)
    assert told(stack) == [("host-slower", {7}, 9, None), ("host-faster", {7}, 2, 9)]


@pytest.mark.parametrize("shift", [lambda rtt: rtt + 20, lambda rtt: rtt * 1.3])
def test_a_shift_of_everything_hides_no_host(shift):
    stack = quiet()
    stack[4:8] = shift(stack[4:8])
    add(stack[4:], [7], 30)
    assert told(stack) == [("host-slower", {7}, 4, None), ("network-slower", set(), 4, 8)]


def test_hosts_come_and_go():
    stack = quiet()
    add(stack[:3], [1], np.nan)
    add(stack[6:], [2], np.nan, range(5, 40))
    lost, new = detect(series(stack)).events
    assert (lost.kind, lost.hosts, lost.start, lost.kept, lost.pairs) == ("host-lost", 2, 6, 4, 35)
    assert (new.kind, new.hosts, new.start) == ("host-new", 1, 3)


def test_a_round_that_is_cut_short_loses_nothing():
    stack = quiet()
    stack[-1, 4:, 4:] = np.nan
    assert not told(stack)


def test_an_empty_snapshot_loses_every_host():
    stack = quiet()
    stack[5] = np.nan
    assert told(stack) == [("host-lost", set(range(40)), 5, 6)]


@SEEDS
def test_scattered_pairs_are_one_event_even_among_spikes(seed):
    stack = quiet(20, spikes=0.005, seed=seed)
    for host in 0, 10, 20:
        add(stack[15:], [host], 150, [host + 1])
    found = series(stack)
    [event] = detect(found).events
    assert (event.kind, event.hosts.tolist()) == ("pairs-slower", [0, 1, 10, 11, 20, 21])
    assert set(np.flatnonzero(detect(found).since)) == set(event.links)


def test_each_pair_is_judged_by_its_own_noise():
    stack = quiet(20)
    add(stack[::3], [0], 30, [1])
    add(stack[-1:], [0, 2], 90, [1])
    add(stack[-1:], [0], -60, [1])
    assert told(stack) == [("pairs-slower", {1, 2}, 19, None)]


@SEEDS
def test_sparse_snapshots_of_the_same_pairs(seed):
    stack = quiet(5, 400, seed=seed)
    add(stack[3:], range(0, 400, 4), 40, range(1, 400, 4))
    add(stack[4:], [2], 15)
    route, host = told(probed(stack, 0.08, same_pairs=True, seed=seed))
    assert host == ("host-slower", {2}, 4, None)
    assert route[0] == "route-slower"
    assert len(route[1] ^ {host for host in range(400) if host % 4 < 2}) < 10


@pytest.mark.parametrize(("seed", "snapshots"), [(0, 2), (1, 6)])
def test_sparse_snapshots_of_different_pairs(seed, snapshots):
    stack = quiet(snapshots, 400, noise=0.03, seed=seed)
    add(stack[-1:], [2], 30)
    add(stack[-1:], [3], np.nan)
    assert told(probed(stack, 0.08, same_pairs=False, seed=seed)) == [
        ("host-lost", {3}, snapshots - 1, None),
        ("host-slower", {2}, snapshots - 1, None),
    ]

import numpy as np
import pytest

from tests.events.faults import FAULTS, mistakes
from tests.events.worlds import Pinged, add, history, named, probed, quiet, watched

SEEDS = pytest.mark.parametrize("seed", range(3))
WORLDS = {
    "small": {"hosts": 8},
    "noisy": {"hosts": 24, "noise": 0.06},
    "lan": {"hosts": 20, "ms": 0.2, "noise": 0.05},
    "lossy": {"hosts": 16, "loss": 0.02, "pings": 10},
}


def told(stack, **more):
    watch = watched(history(stack, **more))
    return [
        (event.kind, named(watch, event), event.start.snapshot, event.end and event.end.snapshot)
        for event in watch.events
    ]


@pytest.mark.parametrize("name", FAULTS)
def test_a_fault_is_told_right_in_most_worlds(name):
    wrong = {
        title: found
        for seed, (title, world) in enumerate(WORLDS.items())
        if (found := mistakes(Pinged(**world, seed=seed), FAULTS[name]))
    }
    assert len(wrong) <= 1, wrong
    assert not mistakes(Pinged(), FAULTS[name])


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
    assert not told(quiet(**world, seed=seed))


@SEEDS
@pytest.mark.parametrize(
    ("ms", "noise", "step"), [(100, 0.02, 10), (100, 0.02, -6), (0.1, 0.1, 0.1)]
)
@pytest.mark.parametrize(("snapshots", "start"), [(2, 1), (10, 6)])
def test_a_host_is_named_and_its_partners_are_not(seed, ms, noise, step, snapshots, start):
    stack = quiet(snapshots, ms=ms, noise=noise, seed=seed)
    add(stack[start:], [7], step)
    watch = watched(history(stack))
    [event] = watch.events
    assert event.kind == ("host-slower" if step > 0 else "host-faster")
    assert (named(watch, event), event.start.snapshot, event.end) == ({7}, start, None)
    assert event.size == pytest.approx(abs(step), rel=0.4)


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
def test_a_fault_that_is_soon_back_is_the_same_event(kind, hosts, ms, others):
    stack = quiet(24)
    for spell in stack[4:5], stack[7:10], stack[22:]:
        add(spell, hosts, ms, others)
    named = {*hosts, *(others or ())}
    assert told(stack) == [(kind, named, 22, None), (kind, named, 4, 10)]


@pytest.mark.parametrize("hosts", [[7], range(40)])
@pytest.mark.parametrize("phase", [0, 6, 12, 18])
def test_a_daily_cycle_is_one_fault_at_most(hosts, phase):
    stack = quiet(120)
    for hour, snapshot in enumerate(stack):
        add(snapshot[None], hosts, 15 + 15 * np.sin((hour + phase) * np.pi / 12), range(40))
    assert [kind for kind, *_ in told(stack, hours=1)] in (["host-slower"], ["network-slower"], [])


@pytest.mark.parametrize("per_night", [0.1, 2])
def test_a_slow_drift_is_one_event_of_its_whole_size(per_night):
    stack = quiet(200, 12)
    for night in range(10, 200):
        add(stack[night:], [7], per_night)
    [event] = watched(history(stack)).events
    assert (event.kind, event.end) == ("host-slower", None)
    assert event.size == pytest.approx(190 * per_night, rel=0.1)


def test_long_routes_that_lengthen_a_little_are_one_event():
    stack, rng = quiet(40, noise=0.005, ms=200), np.random.default_rng(0)
    longer = (
        rng.uniform(0.07, 0.15, (10, 10)) * np.clip((np.arange(40) - 10) / 20, 0, 1)[:, None, None]
    )
    stack[:, 0::4, 1::4] *= 1 + longer
    stack[:, 1::4, 0::4] *= 1 + longer.transpose(0, 2, 1)
    [(kind, hosts, _, end)] = told(stack)
    assert (kind, hosts, end) == ("route-slower", {h for h in range(40) if h % 4 < 2}, None)


def test_one_lost_ping_is_nothing():
    stack = quiet(12, 3)
    received = np.full(stack.shape, 5.0)
    received[-1, 0, 1] = 4
    assert not told(stack, sent=np.full(stack.shape, 5.0), received=received)


def test_a_host_that_has_always_lost_pings_has_not_changed():
    world = Pinged()
    world.loss[:, world.between(3)] = 0.2
    assert not [event for event in watched(world.history()).events if "los" in event.effect]


@pytest.mark.parametrize("replaced", [1, 5, 10])
def test_turnover_is_no_fault_and_hides_none(replaced):
    stack = quiet(15, 20 + 14 * replaced)
    for night, snapshot in enumerate(stack):
        here = [0, *range(1 + night * replaced, 20 + night * replaced)]
        add(snapshot[None], np.setdiff1d(range(len(snapshot)), here), np.nan, range(len(snapshot)))
    assert not told(stack)
    add(stack[8:], [0], 40)
    assert told(stack) == [("host-slower", {0}, 8, None)]
    add(stack[-1:], range(1, 16 + 14 * replaced), np.nan, range(stack.shape[1]))
    assert replaced > 1 or told(stack)[0][0].endswith("lost")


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
    assert told(stack) == [("host-slower", {7}, 9, None), ("host-faster", {7}, 2, None)]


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
    assert told(stack) == [("host-lost", {2}, 6, None), ("host-new", {1}, 3, None)]


def test_an_empty_snapshot_is_an_outage():
    stack = quiet()
    stack[5] = np.nan
    assert told(stack) == [("network-lost", set(), 5, 6)]


@SEEDS
def test_scattered_pairs_are_one_event_even_among_spikes(seed):
    stack = quiet(20, spikes=0.005, seed=seed)
    for host in 0, 10, 20:
        add(stack[14:], [host], 100 + 10 * host, [host + 1])
    assert told(stack) == [("pairs-slower", {0, 1, 10, 11, 20, 21}, 14, None)]
    assert watched(history(stack)).events[0].size == pytest.approx(300, rel=0.05)


def test_each_pair_is_judged_by_its_own_noise():
    stack = quiet(20)
    add(stack[::3], [0], 45, [1])
    add(stack[-4:], [0, 2], 45, [1])
    assert told(stack)[0] == ("pairs-slower", {1, 2}, 16, None)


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


def test_a_fault_between_two_sites_holds_for_as_long_as_it_lasts():
    stack = quiet(60, 30, noise=0.02)
    add(stack[10:], range(15), 30)
    assert told(stack) == [("route-slower", set(range(30)), 10, None)]


@pytest.mark.parametrize(("hosts", "down"), [(4, 2), (6, 3), (12, 8), (30, 15)])
@pytest.mark.parametrize("direction", ["both", "outbound"])
def test_many_hosts_that_fail_at_once_are_named(hosts, down, direction):
    world = Pinged(hosts, 10)
    world.silent[9:, :down] = True
    world.loss[9:, :, :down] = direction == "both"
    watch = watched(world.history())
    [event] = (event for event in watch.events if "los" in event.effect)
    assert (event.kind, event.block.direction) == ("host-lost", direction)
    assert named(watch, event) == set(range(down))


@SEEDS
def test_gaps_at_random_are_no_loss_and_hide_none(seed):
    world = Pinged(12, 80, seed=seed)
    world.silent |= world.rng.random(world.silent.shape) < 0.2
    world.loss[70:, world.between(3)] = 0.3
    found = [e for e in watched(world.history()).events if "los" in e.effect]
    assert [(e.kind, e.start.snapshot, e.end) for e in found] == [("host-lossy", 70, None)]

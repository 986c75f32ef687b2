import json
import re

import numpy as np
import pytest
from django.core.files.base import ContentFile
from django.test import Client

from analyses import reports
from analyses.results import Results
from netsuit.network.placement import Question
from netsuit.network.read_options import ReadOptions
from tests.events.worlds import add
from tests.networks import consul_dump, internet, with_gaps

MARK = "zqxjk"
# The decimals of every latitude and longitude.
PLACE = "7319"
WHEREABOUTS = re.compile(
    rf"\b(4[0-4]|1[0-4])\.{PLACE}\b|\d\skm\b|\(km\)|Latitude|Natural Earth|stretch_over_light"
)


@pytest.fixture
def planted(owner, work):
    """Every name that a user can give holds the mark."""
    rtt = with_gaps(internet(24), 0.05)
    rtt[0, 1] = rtt[1, 0] = 9000
    stack = np.array([rtt] * 5)
    add(stack[3:], [2], 30)
    add(stack[1:2], range(0, 24, 3), 200, range(1, 24, 3))
    add(stack[3:], [5], 400, [8])
    add(stack[3:], [7], np.nan)
    lines = [f"{t},{MARK}{a},{MARK}{b},{stack[t, a, b]}" for t, a, b in np.argwhere(stack > 0)]
    header = f"when{MARK},from{MARK},to{MARK},ms{MARK}"
    pairs = "\n".join([header, *lines, f"0,{MARK}lonely,{MARK}0,"])
    # The last is not built yet.
    hosts = f"id,name,region{MARK},lat,lon\n" + "".join(
        f"{MARK}{i},n{MARK}{i},r{MARK}{i % 3},{40 + i % 5}.{PLACE},{10 + i // 5}.{PLACE}\n"
        for i in range(25)
    )
    dump = consul_dump([f"n{MARK}{i}" for i in (1, 2, 3, 4, 99)], np.eye(5))
    options = ReadOptions(
        source_column=f"from{MARK}",
        target_column=f"to{MARK}",
        rtt_column=f"ms{MARK}",
        time_column=f"when{MARK}",
        group_column=f"region{MARK}",
        exclude=(f"{MARK}23",),
    )
    setup = reports.Setup(
        options,
        start=True,
        hosts_file=ContentFile(hosts.encode(), f"{MARK}-hosts.csv"),
        own_inputs={"consul": ContentFile(json.dumps(dump).encode(), f"{MARK}.json")},
    )
    report = reports.create(
        owner, [ContentFile(pairs.encode(), f"{MARK}.csv")], setup, network=MARK
    )
    work()
    names = {"clients": {f"r{MARK}0": 3, f"r{MARK}1": 1}, "keep": f"n{MARK}4", "spread": True}
    for count in ({"sites": 2}, {"replicas": 3}):
        today = [f"n{MARK}{i}" for i in (3, 4, 5)]
        reports.place(owner, report, Question(**count, **names, current=today))
    work()
    assert all(job.done for job in report.jobs.all())
    return report


def crawl(link):
    """Every response that can be reached from a link, as text with its headers."""
    base = link.get_absolute_url()
    waiting = [
        base,
        f"{base}status.json",
        f"{base}lookup/?host=n{MARK[:3]}",
        f"{base}lookup/?a=0&b=1",
        f"{base}lookup/?a=22",
        f"{base}lookup/?a=23",
        f"{base}lookup/?a=24&b=0",
        f"{base}model.npz",
        f"{base}add-host/",
        f"{base}analysis/geography/",
        f"{base}geography/world-map.csv",
        f"{base}geography/longest-routes.csv",
        f"{base}sites/sites-map.csv",
    ]
    served = {}
    while waiting:
        response = Client().get(url := waiting.pop())
        if response.status_code == 200:
            served[url] = text = f"{response.headers} {response.getvalue().decode()}"
            found = re.findall(rf'"({base}[^"#?]*)"', text) if not url.endswith(".html") else []
            found = [u + "?top=0&bottom=9&left=0&right=9" * u.endswith("zoom.json") for u in found]
            waiting += set(found) - set(served) - set(waiting)
    return served


def tells_places(text):
    """Plotly's own script, which the offline file holds, has words of any kind."""
    return bool(WHEREABOUTS.search(re.sub(r"<script>.*?</script>", "", text, flags=re.S)))


def test_no_byte_served_through_a_hidden_names_link_holds_a_name_or_a_place(planted, owner):
    named, hidden = (crawl(reports.share(owner, planted, 1, hide_names=h)) for h in (False, True))
    assert (
        len(hidden)
        == sum(not re.search("geography|(sites|replicas)-map.csv", url) for url in named)
        > 50
    )
    assert sum(MARK in text for text in named.values()) > 50
    # The groups reach the pages, the offline page and the JSON.
    with_groups = {url.rpartition("/")[2] for url, text in named.items() if f"r{MARK}2" in text}
    assert {"report.json", "report.html"} <= with_groups
    [changes] = [text for url, text in hidden.items() if url.endswith("analysis/changes/")]
    assert all(words in changes for words in ("ms slower", "between Group", "went from"))
    for key in ("sites", "replicas"):
        [page] = [text for url, text in hidden.items() if url.endswith(f"placement/{key}/")]
        assert "Host 5" in page
    assert [url for url, text in hidden.items() if MARK in text.lower()] == []
    unbuilt, lost = (text for url, text in sorted(hidden.items()) if re.search("a=2[23]$", url))
    assert "Host 23 is not built yet" in unbuilt
    assert "Host 24 was lost" in lost
    located = {url.rpartition("/")[2] for url, text in named.items() if tells_places(text)}
    assert {"report.json", "report.html", "world-map.csv", "sites-map.csv"} <= located
    assert [url for url, text in hidden.items() if tells_places(text) or "geography" in url] == []
    digest = Results(planted).inspection.sha256
    assert not any(digest in text for text in hidden.values())


def test_a_link_opens_none_of_the_pages_of_the_reports_network(planted, owner, client):
    base = reports.share(owner, planted, 1, hide_names=True).get_absolute_url()
    network, visitor = planted.network.get_absolute_url(), Client()
    visitor.get(base)
    for path in "", "events.csv", f"lookup/?host=n{MARK}2", "snapshots/", "manage/":
        assert MARK in client.get(network + path).getvalue().decode()
        assert visitor.get(network + path).url.startswith("/sign-in/")
        assert MARK not in visitor.get(base + path).getvalue().decode().replace(f"n{MARK}2", "")
    assert visitor.get(f"/api/v1/networks/{MARK}/metrics").status_code == 401


def test_an_outage_tells_a_link_nothing_of_its_network(owner, work):
    file = ContentFile(b"", f"{MARK}.csv")
    report = reports.create(owner, [file], reports.Setup(start=True), network=MARK)
    work()
    assert report.snapshots.count() == 1
    assert MARK not in "".join(crawl(reports.share(owner, report, 1, hide_names=True)).values())


def test_an_error_that_quotes_the_input_is_hidden_too(start, work, owner):
    report = start(f"{MARK},b\nc,{MARK}\n".encode(), f"{MARK}.csv")
    work()
    assert MARK in report.jobs.get(key="read").error
    assert MARK not in "".join(crawl(reports.share(owner, report, 1, hide_names=True)).values())


def test_links_stay_out_of_referrers_caches_and_search_engines(finished, owner):
    link = reports.share(owner, finished, None, hide_names=False)
    for path in ("", "report.json"):
        headers = Client().get(link.get_absolute_url() + path).headers
        assert headers["Referrer-Policy"] == "same-origin"
        assert "no-store" in headers["Cache-Control"]
        assert "noindex" in headers["X-Robots-Tag"]
        assert "default-src 'none'" in headers["Content-Security-Policy"]

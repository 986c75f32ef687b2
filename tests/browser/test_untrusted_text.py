import csv
import io
import re

from playwright.sync_api import expect

from netsuit.report.exports.formats import csv_text
from netsuit.report.registry import CORE
from tests.browser.steps import analyse, wait_until_drawn
from tests.networks import internet, with_gaps

NAMES = [
    "<img src=x onerror=top.hit=1>",
    "</script><script>top.hit=1</script>",
    '"><b id=planted>',
    "<a href='//example.com'>x</a>",
    "$x$",
    "%{z}",
    "{host:1}",
    "{{ 7 }}",
    "=1+1",
    "+cmd|' /C calc'!A0",
    "@SUM(A1)",
    "-2+3",
]
TITLE = "=HYPERLINK(1)</title><b id=planted>\"'.csv"


def assert_inert(page):
    wait_until_drawn(page)
    assert page.evaluate("top.hit") is None
    assert page.locator("#planted, img[src=x], .chart a").count() == 0


def test_markup_and_formulas_stay_text_in_pages_charts_and_downloads(page, new_page, tmp_path):
    rows = ([name, *row] for name, row in zip(NAMES, with_gaps(internet(12), 0.1), strict=True))
    text = io.StringIO()
    csv.writer(text).writerows([["", *NAMES], *rows])
    analyse(page, text.getvalue().encode())
    report = page.url
    page.get_by_role("link", name="Manage").click()
    page.get_by_label("Title").fill(TITLE)
    page.get_by_role("button", name="Save").click()
    assert_inert(page)
    expect(page.locator("h1")).to_have_text(TITLE)
    assert any(name in page.locator("#overview-map .legend").text_content() for name in NAMES)
    page.goto(f"{report}analysis/clustering/")
    assert_inert(page)
    assert set(page.locator("#members td:first-child").all_inner_texts()) == set(NAMES)
    ticks = page.locator("#rtt-heatmap .ytick").all_text_contents()
    assert {"$x$", "%{z}", "{host:1}"} <= set(ticks)
    page.locator("#rtt-heatmap .nsewdrag").hover(position={"x": 99, "y": 9}, force=True)
    expect(page.locator("#rtt-heatmap .hovertext")).to_contain_text("ms")
    assert_inert(page)

    downloads = set()
    pages = [f"analysis/{key}/" for key in (*CORE, "hurting", "gaps")]
    for path in (*pages, "lookup/?a=0&b=1", "lookup/?a=2"):
        page.goto(report + path)
        assert_inert(page)
        downloads |= set(
            page.locator("a[href$='.csv']").evaluate_all("all => all.map(a => a.href)")
        )
    cells = set()
    for url in downloads:
        response = page.request.get(url)
        assert re.fullmatch(
            r'attachment; filename="[\w.-]+"', response.headers["content-disposition"]
        )
        cells |= {
            c for row in csv.reader(io.StringIO(response.body().decode("utf-8-sig"))) for c in row
        }
    assert {next(csv.reader([csv_text([[name]])]))[0] for name in NAMES} <= cells
    assert [cell for cell in cells if re.match(r"[=+@]|-(?![\d.e-]+$)", cell)] == []

    (tmp_path / "report.html").write_bytes(page.request.get(f"{report}report.html").body())
    offline = new_page(offline=True)
    offline.goto((tmp_path / "report.html").as_uri())
    assert_inert(offline)
    assert offline.title().startswith(TITLE)
    assert offline.locator(".chart").count() > 15

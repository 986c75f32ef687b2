import re
import time

import numpy as np
import pytest
from playwright.sync_api import expect

from netsuit.report.exports.formats import matrix_csv
from tests.browser.steps import wait_until_drawn
from tests.networks import internet, with_gaps

HOSTS = 200
SHOWN = "document.querySelector('#rtt-heatmap .chart')?.data?.[0]"
PHONE = {"viewport": {"width": 390, "height": 800}, "has_touch": True, "is_mobile": True}
TICKS_OVERLAP = """axis => {
    const [start, end] = axis === 'x' ? ['left', 'right'] : ['top', 'bottom'];
    const boxes = [...document.querySelectorAll(`#rtt-heatmap .${axis}tick text`)]
        .map(tick => tick.getBoundingClientRect()).sort((a, b) => a[start] - b[start]);
    // A box is a little higher than its letters.
    return boxes.some((box, i) => i && boxes[i - 1][end] - box[start] > 3);
}"""


@pytest.fixture(scope="module")
def report(visitor):
    """With gaps, long names and a host that is badly routed."""
    rtt = with_gaps(internet(HOSTS), 0.3)
    rtt[7, 100:] = rtt[100:, 7] = 900
    names = [f"production-frontend-{number}.internal.example.org" for number in range(HOSTS)]
    url = visitor.begin("".join(matrix_csv(names, rtt)).encode())
    visitor.finish(url)
    return url


@pytest.fixture
def visit(new_page, cookies, report):
    def open_report(path="", **options):
        page = new_page(**options)
        page.context.add_cookies(cookies)
        page.goto(report + path)
        wait_until_drawn(page)
        return page

    return open_report


def wait_for_step(page, step):
    page.wait_for_function(f"() => {SHOWN}?.meta.step === {step}")


def middle_of_cell(page, *, blank, key="rtt-heatmap"):
    """Of one that lies off the diagonal and the edges."""
    area = page.locator(f"#{key} .nsewdrag")
    area.scroll_into_view_if_needed()
    box = area.bounding_box()
    cells = np.array(page.locator(f"#{key} .chart").evaluate("chart => chart.data[0].z"), float)
    row, column = next((r, c) for r, c in np.argwhere(np.isnan(cells) == blank) if 2 < r < c)
    return (
        box["x"] + box["width"] * (column + 0.5) / cells.shape[1],
        box["y"] + box["height"] * (row + 0.5) / cells.shape[0],
    )


def test_the_overview_is_short_and_its_table_agrees_with_its_grades(visit):
    page = visit(viewport={"width": 1360, "height": 900})
    assert page.locator(".actions li").count() >= 3
    words = [word for word in page.inner_text("body").split() if any(map(str.isalpha, word))]
    assert len(words) <= 400
    assert page.evaluate("document.documentElement.scrollHeight") <= 2500
    assert not re.search(
        "igenvalue|tress|p90|Vivaldi|GNP|LAT|TIV|worst tenth", page.inner_text(".sections")
    )
    in_grid = page.locator(".grades tbody tr:first-child td span").all_inner_texts()
    assert page.locator("#panels td:last-child").all_inner_texts() == in_grid

    for link in page.locator(".grades a, .actions a, #panels h2 a").evaluate_all(
        "all => all.map(a => a.href)"
    ):
        assert f'id="{link.partition("#")[2]}"' in page.request.get(link).text()


def test_the_core_four_follow_the_overview_and_the_further_studies_are_folded(visit):
    menu = visit().locator("#contents")
    shown = [text.strip() for text in menu.locator("> a").all_inner_texts()]
    assert shown[:5] == ["Overview", "Suitability", "Clustering", "Embedding", "LAT"]
    expect(menu.get_by_text("Dimensions")).to_be_hidden()


def test_a_zoom_shows_single_pairs_and_outlives_a_look_up(visit):
    page = visit("analysis/clustering/")
    x, y = middle_of_cell(page, blank=False)
    page.mouse.move(x, y, steps=5)
    expect(page.locator("#rtt-heatmap .hovertext")).to_contain_text("Click to zoom in")
    # However soon a click follows the drag, the two are no double click.
    page.clock.set_fixed_time(time.time() + 60)
    page.mouse.down()
    page.mouse.move(x + 50, y + 50, steps=5)
    page.mouse.up()
    wait_for_step(page, 1)
    zoomed = page.evaluate(f"{SHOWN}.z")

    x, y = middle_of_cell(page, blank=True)
    page.mouse.move(x, y, steps=5)
    expect(page.locator("#rtt-heatmap .hovertext")).to_contain_text("Not measured")
    page.mouse.click(x, y)
    expect(page.locator(".lead")).to_contain_text("was not measured")
    page.go_back()
    wait_for_step(page, 1)
    assert page.evaluate(f"{SHOWN}.z") == zoomed
    page.get_by_role("button", name="Zoom out").click()
    wait_for_step(page, 2)


def test_a_click_zooms_in_and_a_double_click_out_again(visit):
    page = visit("analysis/clustering/")
    address = page.url
    page.mouse.move(*(cell := middle_of_cell(page, blank=False)), steps=5)
    expect(page.locator("#rtt-heatmap .hovertext")).to_contain_text("Click to zoom in")
    page.mouse.click(*cell)
    wait_for_step(page, 1)
    page.mouse.dblclick(*cell)
    wait_for_step(page, 2)
    page.wait_for_timeout(600)  # Longer than a single click waits.
    assert (page.url, page.evaluate(f"{SHOWN}.meta.step")) == (address, 2)


@pytest.mark.parametrize("key", ["error-cdf", "map"])
def test_a_double_click_resets_any_chart_and_a_click_after_a_drag_does_not(visit, key):
    page = visit("analysis/embedding/")
    (area := page.locator(f"#{key} .nsewdrag")).scroll_into_view_if_needed()
    box, span = area.bounding_box(), f"document.querySelector('#{key} .chart').layout.xaxis.range"
    width = f"({span}[1] - {span}[0])"
    whole, (x, y) = page.evaluate(width), (box["x"] + 10, box["y"] + 10)
    page.route("**/lookup/**", lambda route: route.fulfill(status=204))
    page.clock.set_fixed_time(time.time() + 60)
    page.mouse.move(x, y)
    page.mouse.down()
    page.mouse.move(x + 60, y + 60, steps=5)
    page.mouse.up()
    page.mouse.click(x, y)
    page.wait_for_timeout(200)
    assert page.evaluate(width) < whole / 2
    page.mouse.dblclick(x, y)
    page.wait_for_timeout(200)
    assert page.evaluate(width) == pytest.approx(whole, rel=0.05)


def test_a_blank_among_the_estimates_is_not_called_unmeasured(visit):
    page = visit("analysis/gaps/")
    page.mouse.click(*middle_of_cell(page, blank=False, key="estimate-heatmap"), delay=100)
    expect(page.get_by_role("button", name="Zoom out")).to_be_visible()
    page.mouse.move(*middle_of_cell(page, blank=True, key="estimate-heatmap"), steps=5)
    expect(page.locator("#estimate-heatmap .hovertext")).to_contain_text("Measured, or not joined")


@pytest.mark.parametrize(
    "answer",
    [
        "Promise.reject(new TypeError('Failed to fetch'))",
        "new Response('', {status: 500})",
        "new Response('<h1>Sign in</h1>')",
    ],
)
def test_a_zoom_that_fails_says_so_and_keeps_the_view(visit, answer):
    page = visit("analysis/clustering/")
    alert = page.locator("#rtt-heatmap").get_by_role("alert")

    def drag():
        x, y = middle_of_cell(page, blank=False)
        page.mouse.move(x, y, steps=5)
        page.mouse.down()
        page.mouse.move(x + 50, y + 50, steps=5)
        page.mouse.up()

    page.evaluate(f"() => {{ window.realFetch = fetch; window.fetch = async () => {answer}; }}")
    drag()
    expect(alert).to_contain_text("did not load")
    page.wait_for_function(
        f"() => document.querySelector('#rtt-heatmap .chart').layout.xaxis.range[1] === {HOSTS}"
    )
    page.evaluate("() => { window.fetch = realFetch; }")
    drag()
    wait_for_step(page, 1)
    expect(alert).to_be_hidden()


def test_on_a_phone_a_tap_zooms_in_and_another_looks_up(visit):
    page = visit("analysis/clustering/", **PHONE)
    expect(page.locator("#clusters .scroll")).to_have_class(re.compile("overflows"))
    page.touchscreen.tap(*middle_of_cell(page, blank=False))
    wait_for_step(page, 1)
    ticks = page.locator("#rtt-heatmap .ytick text").all_text_contents()
    assert len(set(ticks)) == len(page.evaluate(f"{SHOWN}.z"))
    assert not any(page.evaluate(TICKS_OVERLAP, axis) for axis in "xy")
    page.touchscreen.tap(*middle_of_cell(page, blank=False))
    expect(page.locator(".lead")).to_contain_text(" takes ")


def test_in_print_no_legend_lies_on_its_plot(visit):
    page = visit("analysis/embedding/", viewport={"width": 1200, "height": 900})
    # A browser prints what there is when the event has been handled.
    gaps = page.evaluate("""() => {
        dispatchEvent(new Event('beforeprint'));
        return [...document.querySelectorAll('.chart:has(.legend)')].map(chart => {
            const box = part => chart.querySelector(part).getBoundingClientRect();
            return box('.nsewdrag').top - box('.legend').bottom;
        });
    }""")
    assert min(gaps) >= 0


def test_escape_closes_the_menu_and_the_offline_contents_follow_the_scroll(visit, tmp_path):
    page = visit()
    page.get_by_text("Download").click()
    link = page.get_by_role("link", name="Report as one HTML file")
    (tmp_path / "report.html").write_bytes(page.request.get(link.evaluate("a => a.href")).body())
    page.keyboard.press("Escape")
    expect(link).to_be_hidden()

    verdict = page.inner_text("#verdict")
    page.goto((tmp_path / "report.html").as_uri())
    assert page.inner_text("#verdict") == verdict
    expect(page.locator("#contents [aria-current]")).to_have_text("Overview")
    page.evaluate("document.querySelector('#error-heatmap').scrollIntoView()")
    expect(page.locator("#contents [aria-current]")).to_have_text("Embedding")

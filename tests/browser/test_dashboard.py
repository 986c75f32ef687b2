import io

import numpy as np
from playwright.sync_api import expect

from tests.browser.steps import analyse, wait_until_drawn
from tests.networks import csv_bytes, internet


def test_upload_report_share_and_revoke(page, new_page):
    analyse(page, csv_bytes(40))
    for section in ("suitability", "clustering", "embedding", "lat"):
        assert page.locator(f"#{section} .chart .main-svg").count()
    verdict = page.locator("#verdict h2").inner_text()

    page.get_by_role("link", name="Share").click()
    page.get_by_role("button", name="Create a link").click()
    link = page.get_by_label("Share link").input_value()
    colleague = new_page(viewport={"width": 390, "height": 800})
    colleague.goto(link)
    wait_until_drawn(colleague)
    expect(colleague.locator("#verdict h2")).to_have_text(verdict)
    assert colleague.locator("form[method=post]").count() == 0
    assert colleague.evaluate("document.documentElement.scrollWidth") == 390

    page.get_by_role("button", name="Revoke").click()
    expect(page.get_by_text("The link no longer works")).to_be_visible()
    assert colleague.goto(link).status == 404


def test_zooming_a_heatmap_fetches_single_pairs_with_their_names(page):
    analyse(page, csv_bytes(200))
    step = "document.querySelector('#rtt-heatmap .chart').data[0].meta.step"
    assert page.evaluate(step) == 2
    area = page.locator("#rtt-heatmap .nsewdrag")
    area.scroll_into_view_if_needed()
    box = area.bounding_box()
    page.mouse.move(box["x"] + 20, box["y"] + 60)
    page.mouse.down()
    page.mouse.move(box["x"] + 70, box["y"] + 110, steps=5)
    page.mouse.up()
    page.wait_for_function(f"() => {step} === 1")
    page.mouse.move(box["x"] + 150, box["y"] + 100, steps=5)
    expect(page.locator("#rtt-heatmap .hovertext")).to_contain_text("-")
    page.locator("#rtt-heatmap [data-title='Reset axes']").click()
    page.wait_for_function(f"() => {step} === 2")

    page.mouse.move(box["x"] + 150, box["y"] + 100, steps=5)
    expect(page.locator("#rtt-heatmap .hovertext")).to_contain_text("more")
    page.mouse.click(box["x"] + 150, box["y"] + 100)
    page.wait_for_url("**/lookup/?a=*&b=*")


def test_a_pasted_table_in_seconds_is_asked_about(page):
    text = io.StringIO()
    np.savetxt(text, np.nan_to_num(internet(6)) / 1000, fmt="%.5f", delimiter="\t")
    page.get_by_text("Paste a table instead").click()
    page.get_by_label("Table of RTTs").fill(text.getvalue())
    page.get_by_role("button", name="Read the table").click()
    page.get_by_label("Unit").select_option("s")
    page.get_by_role("button", name="Continue").click()
    expect(page.get_by_text("Does this look right?")).to_be_visible(timeout=30_000)

import io

import numpy as np
from playwright.sync_api import expect

from tests.browser.steps import analyse, wait_until_drawn
from tests.networks import csv_bytes, internet


def test_upload_report_share_and_revoke(page, new_page):
    analyse(page, csv_bytes(40))
    assert page.locator("#panels .chart:has(.main-svg)").count() == 3
    verdict = page.locator("#verdict h2").inner_text()
    page.locator("#overview-scree .chart").hover()
    with page.expect_download() as download:
        page.locator("#overview-scree [data-title='Download as SVG']").click()
    assert download.value.suggested_filename == "overview-scree.svg"
    assert "Strength" in download.value.path().read_text()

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


def test_a_pasted_table_in_seconds_is_asked_about(page):
    text = io.StringIO()
    np.savetxt(text, np.nan_to_num(internet(6)) / 1000, fmt="%.5f", delimiter="\t")
    page.get_by_text("Paste a table instead").click()
    page.get_by_label("Table of RTTs").fill(text.getvalue())
    page.get_by_role("button", name="Read the table").click()
    page.get_by_label("Unit").select_option("s")
    page.get_by_role("button", name="Continue").click()
    expect(page.get_by_text("Does this look right?")).to_be_visible()

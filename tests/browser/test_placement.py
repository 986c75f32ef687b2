from tests.browser.steps import analyse, upload, wait_until_drawn
from tests.networks import csv_bytes
from tests.places import world


def test_both_questions_are_answered_on_the_page_and_fit_a_phone(page):
    analyse(page, csv_bytes(12))
    page.set_viewport_size({"width": 390, "height": 800})
    page.get_by_role("link", name="Placement").click()
    for question, answer in (("Sites", "With sites at"), ("Replicas", "With the leader at")):
        page.get_by_role("link", name=question, exact=True).click()
        page.get_by_role("button", name="Find the best").click()
        page.get_by_text(answer).wait_for()
        wait_until_drawn(page)
        assert page.locator(f"#{question.lower()}-map .legendtext").count() == 3
        assert page.evaluate("document.documentElement.scrollWidth") == 390


def test_world_maps_are_drawn_on_the_server_and_offline(page, tmp_path):
    network = world(13)
    upload(page, network.rtt_csv(12).encode())
    hosts = {"name": "hosts.csv", "mimeType": "text/csv", "buffer": network.hosts_csv().encode()}
    page.get_by_text("Correct the reading").click()
    page.set_input_files("input[name=hosts]", hosts)
    page.get_by_role("button", name="Analyse", exact=True).click()
    wait_until_drawn(page)
    page.get_by_role("link", name="Geography").click()
    page.locator("#world-map .shapelayer path").wait_for()
    assert page.locator("#world-map .scatterlayer .point").count() == 13
    with page.expect_download() as download:
        page.evaluate("document.querySelector('a[href$=\"report.html\"]').click()")
    download.value.save_as(offline := tmp_path / "report.html")
    page.get_by_role("link", name="Placement").click()
    page.get_by_role("button", name="Find the best").click()
    page.locator("#sites-map .shapelayer path").wait_for()
    page.goto(offline.as_uri())
    page.locator("#world-map .shapelayer path").wait_for()

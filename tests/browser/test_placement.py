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

    # A refusal keeps the file, and Back leads to a page.
    page.get_by_role("link", name="Sites", exact=True).click()
    page.get_by_text("Constraints").click()
    page.get_by_label("Sites", exact=True).fill("1")
    file = {"name": "clients.csv", "mimeType": "text/csv", "buffer": b"asia-02,3\n"}
    page.get_by_label("File of clients").set_input_files(file)
    page.get_by_label("Today's sites").fill("typo")
    page.get_by_role("button", name="Find the best").click()
    page.get_by_text("Old answer").wait_for()
    page.get_by_label("Today's sites").fill("asia-01")
    page.get_by_role("button", name="Find the best").click()
    page.get_by_text("With a site at asia-02").wait_for()
    page.go_back()
    page.get_by_text("With a site at asia-02").wait_for()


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

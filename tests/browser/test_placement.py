from tests.browser.steps import analyse, wait_until_drawn
from tests.networks import csv_bytes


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

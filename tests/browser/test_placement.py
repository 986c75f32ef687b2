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

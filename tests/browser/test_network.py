from playwright.sync_api import expect

from tests.browser.steps import upload, wait_until_drawn
from tests.events.worlds import add, nightly, quiet

HOST = "<img src=x onerror=alert(1)>&a=b"


def test_a_fault_is_looked_up_and_accepted_and_the_network_deleted(page, server):
    stack = quiet(5, 12)
    add(stack[3:], [0], 30)
    upload(page, nightly(stack, [HOST, *(f"h{host}" for host in range(1, 12))]).encode())
    page.get_by_label("Network").fill("mesh")
    page.get_by_role("button", name="Keep only a snapshot").click()
    expect(page.get_by_role("heading", name="1 open fault")).to_be_visible()
    wait_until_drawn(page)

    page.get_by_role("link", name=HOST).first.click()
    expect(page.get_by_text(f"{HOST} was probed in 5 of 5 snapshots.")).to_be_visible()
    page.wait_for_selector("#history .main-svg")

    page.get_by_role("link", name="mesh").click()
    page.once("dialog", lambda dialog: dialog.accept())
    page.get_by_role("button", name="Accept").click()
    expect(page.get_by_role("heading", name="No open fault")).to_be_visible()

    page.get_by_role("link", name="Manage").click()
    page.get_by_role("button", name="Delete the network").click()
    page.get_by_role("button", name="Delete it").click()
    expect(page.get_by_text("No reports yet")).to_be_visible()

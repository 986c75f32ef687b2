import pytest
from playwright.sync_api import expect

from analyses.disk import FULL
from tests.browser.steps import upload, wait_until_drawn
from tests.networks import csv_bytes
from tests.services import Gate


def double_click(page, name, outcome):
    """So slowly that the second click lands on the next page."""
    page.get_by_role("button", name=name).hover()
    for click_count in (1, 2):
        page.mouse.down(click_count=click_count)
        page.mouse.up(click_count=click_count)
        expect(outcome).to_be_visible()
    page.wait_for_timeout(400)  # Time for a request that must not come.


def press_twice(page, name, outcome):
    """As Enter does, the second time while the first request is under way."""
    page.get_by_role("button", name=name).evaluate(
        "button => { button.click(); setTimeout(() => button.click(), 5); }"
    )
    expect(outcome).to_be_visible()


@pytest.mark.parametrize("press", [press_twice, double_click])
def test_a_double_click_sends_a_form_once(page, new_page, server, press):
    def send(page, button, outcome):
        posts = []
        page.on("request", lambda request: request.method == "POST" and posts.append(request))
        press(page, button, page.get_by_text(outcome))
        assert len(posts) == 1

    page.get_by_text("Paste a table instead").click()
    page.get_by_label("Table of RTTs").fill(csv_bytes().decode())
    send(page, "Read the table", "Does this look right?")
    page.goto(f"{page.url}share/")
    send(page, "Create a link", "The link is ready")
    page.goto(f"{server.url}/account/")
    page.get_by_label("What it is for").fill("cron")
    send(page, "Create a token", "shown only once")
    page.goto(f"{server.url}/teams/")
    send(page, "Invite someone", "shown only once")

    guest, invitation = new_page(), page.get_by_label("Secret to copy").input_value()
    guest.goto(invitation)
    guest.get_by_label("Username").fill(invitation[-9:-1])
    for field in guest.locator("[type=password]").all():
        field.fill("a long and unusual phrase")
    send(guest, "Create my account", "Welcome")


def test_an_invalid_option_comes_into_view_and_the_file_is_kept(page):
    upload(page, csv_bytes())
    page.get_by_text("Correct the reading").click()
    names = {"name": "names.csv", "mimeType": "text/csv", "buffer": b"id,name\nus-east-01,Oslo\n"}
    page.set_input_files("#id_hosts", names)
    page.get_by_text("Analysis options").click()
    page.locator("#id_dimension").fill("99")
    page.get_by_role("button", name="Read again").click()

    expect(page.get_by_text("less than or equal to 32")).to_be_in_viewport()
    expect(page.locator("#id_dimension")).to_be_focused()
    page.locator("#id_dimension").fill("3")
    page.keyboard.press("Enter")
    page.get_by_role("columnheader", name="Oslo").wait_for()


def test_a_refused_recipe_stays_on_a_page_that_can_refresh_itself(page, server):
    page.get_by_text("Generate a synthetic network").click()
    page.locator("#id_hosts").fill("5000")
    page.get_by_role("button", name="Generate and analyse").click()
    expect(page.get_by_text("At most 1,000 here")).to_be_in_viewport()
    assert page.url == f"{server.url}/"


def test_an_upload_without_a_session_says_what_to_do(page):
    page.context.clear_cookies(name="netsuit_session")
    file = {"name": "rtt.csv", "mimeType": "text/csv", "buffer": csv_bytes()}
    page.set_input_files("input[name=files]", file)
    expect(page.get_by_role("alert")).to_contain_text("Reload the page to sign in")


def test_a_refused_upload_gives_the_servers_reason(page):
    page.route("**/upload/", lambda route: route.fulfill(status=507, json={"detail": FULL}))
    file = {"name": "rtt.csv", "mimeType": "text/csv", "buffer": csv_bytes()}
    page.set_input_files("input[name=files]", file)
    expect(page.get_by_role("alert")).to_have_text(FULL)


def test_a_refused_table_stays_where_it_was_pasted(page):
    page.get_by_text("Paste a table instead").click()
    page.get_by_label("Table of RTTs").fill("a,b,1")
    page.route("**/upload/", lambda route: route.fulfill(status=400, json={"detail": "Too much."}))
    page.get_by_role("button", name="Read the table").click()
    expect(page.get_by_role("alert")).to_have_text("Too much.")
    expect(page.get_by_label("Table of RTTs")).to_have_value("a,b,1")


def test_the_preview_shows_long_names_whole(page):
    upload(page, csv_bytes(6, names=[f"Asia Pacific (Hong Kong) ap-east-{n}" for n in range(6)]))
    cut = "all => all.filter(each => each.scrollWidth > each.clientWidth).length"
    assert page.locator("th").evaluate_all(cut) == 0


def test_a_report_keeps_its_menu_and_focus_while_it_runs_and_its_answers_after_back(page, server):
    upload(page, csv_bytes(12))
    gate = Gate(server, page.url, "grades")
    # Until the routes end, the page learns of no progress but what this test makes up.
    page.route("**/status.json", lambda route: route.fulfill(body="not yet"))
    page.get_by_role("button", name="Analyse", exact=True).click()
    page.wait_for_selector(".sections")
    page.wait_for_load_state()
    later = page.content().replace('data-part="', 'data-part="later ')
    page.get_by_text("Further studies").click()
    page.get_by_text("Download", exact=True).click()
    page.get_by_role("button", name="Cancel").focus()
    page.route(page.url, lambda route: route.fulfill(body=later))
    page.route("**/status.json", lambda route: route.fulfill(json={"stamp": "later"}))
    page.wait_for_selector("#heading[data-part^=later]")
    expect(page.get_by_role("button", name="Cancel")).to_be_focused()
    gate.open()
    page.unroute_all(behavior="wait")
    wait_until_drawn(page)
    expect(page.get_by_role("button", name="Cancel")).to_have_count(0)
    expect(page.get_by_role("link", name="Coordinates, with heights")).to_be_visible()
    expect(page.get_by_role("link", name="Landmarks", exact=True)).to_be_visible()

    # Back leads to the answer of Add a host.
    page.get_by_role("link", name="Add a host").click()
    page.get_by_label("Its pings").fill("asia-01 12,5")
    page.get_by_role("button", name="Estimate").click()
    page.get_by_text("From 1 ping").wait_for()
    page.get_by_role("link", name="What was read").click()
    page.go_back()
    page.get_by_text("From 1 ping").wait_for()
    expect(page.get_by_label("Its pings")).to_have_value("asia-01 12,5")

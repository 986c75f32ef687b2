from axe_playwright_python.sync_playwright import Axe

from netsuit.report.registry import ANALYSES
from tests.browser.steps import ALL_DRAWN, upload, wait_until_drawn
from tests.events.worlds import add, nightly, probed, quiet


def test_no_page_has_a_serious_fault_in_light_dark_or_phone_width(page, server):
    faults = []

    def check():
        page.wait_for_function(ALL_DRAWN)
        for scheme, width in (("light", 1400), ("dark", 390)):
            page.emulate_media(color_scheme=scheme)
            page.set_viewport_size({"width": width, "height": 900})
            page.wait_for_function(f"() => document.documentElement.scrollWidth === {width}")
            found = Axe().run(page).response["violations"]
            faults.extend(
                (page.url, scheme, fault["id"], fault["nodes"][0]["html"][:200])
                for fault in found
                if fault["impact"] in ("serious", "critical")
            )

    stack = probed(quiet(4, 24), 0.9, same_pairs=True)
    add(stack[2:], [0], 30)
    add(stack[1:2], [1], 30)
    upload(page, nightly(stack).encode())
    check()
    page.get_by_label("Network").fill("mesh")
    page.get_by_role("button", name="Analyse", exact=True).click()
    wait_until_drawn(page)
    report = page.url
    further = ["add-host/", *(f"analysis/{a.key}/" for a in ANALYSES.values())]
    for path in ("", *further, "input/", "lookup/?a=0&b=1", "share/", "manage/", "compare/"):
        page.goto(report + path)
        check()
    network = [f"networks/mesh/{path}" for path in ("", "lookup/?a=0", "snapshots/", "manage/")]
    for path in ("", *network, "teams/", "account/", "account/password/", "sign-in/"):
        page.goto(f"{server.url}/{path}")
        check()
    assert faults == []

ALL_DRAWN = """() => document.readyState === 'complete'
    && !document.querySelector('[data-status], [data-refresh]')
    && [...document.querySelectorAll('.chart:not(details:not([open]) *)')]
        .every(chart => chart.querySelector('.main-svg'))"""


def wait_until_drawn(page):
    page.wait_for_selector(".sections, .analysis")
    page.wait_for_function(ALL_DRAWN)


def upload(page, content, name="rtt.csv"):
    page.set_input_files(
        "input[name=files]", {"name": name, "mimeType": "text/csv", "buffer": content}
    )
    page.get_by_text("Does this look right?").wait_for()


def analyse(page, content, name="rtt.csv"):
    upload(page, content, name)
    page.get_by_role("button", name="Analyse", exact=True).click()
    wait_until_drawn(page)

"""A report as one HTML file that needs no server and makes no request."""

from django.template import Context, Engine

from netsuit.report.pages import display
from netsuit.report.pages.assets import PLOTLY_DIR, STATIC_DIR, TEMPLATES_DIR
from netsuit.report.pages.overview import overview
from netsuit.report.registry import ANALYSES, in_menu_order
from netsuit.report.report import Report


def to_html(report: Report, title: str) -> str:
    scripts = (PLOTLY_DIR / "plotly.min.js", STATIC_DIR / "page.js", STATIC_DIR / "charts.js")
    context = {
        "title": title,
        "style": (STATIC_DIR / "netsuit.css").read_text("utf-8"),
        "scripts": [script.read_text("utf-8") for script in scripts],
        "version": report.netsuit_version,
        "overview": overview(report),
        "unfinished": [ANALYSES[key].title for key in report.unfinished],
        "inspection": report.inspection,
        "hide_names": report.naming.hidden,
        "sections": [
            (each, display.show(report.sections[each.key].preview(), report.naming))
            for each in in_menu_order(report.sections)
        ],
    }
    # An engine of its own, so that the command line and notebooks need no Django settings.
    engine = Engine(dirs=[str(TEMPLATES_DIR)], builtins=["netsuit.report.pages.assets"])
    page = engine.get_template("offline.html")
    return page.render(Context(context, use_l10n=False, use_tz=False))

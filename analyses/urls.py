from django.contrib.auth import views as auth
from django.urls import include, path, re_path

from analyses.views import (
    accounts,
    actions,
    downloads,
    draft,
    home,
    lookup,
    report,
    sharing,
    status,
)

# Served under a report's own address, and under each of its share links.
results = [
    path("", report.report, name="report"),
    path("status.json", status.status, name="status"),
    path("report.json", downloads.report_json, name="report-json"),
    path("lookup/", lookup.lookup, name="lookup"),
    path("analysis/<slug:page>/", report.report, name="page"),
    path("<slug:section>/<slug:block>.csv", downloads.table, name="table"),
    path("<slug:section>/<slug:block>/zoom.json", report.zoom, name="zoom"),
]

members_only = [
    path("configure/", draft.configure, name="configure"),
    path("manage/", actions.manage, name="manage"),
    path("delete/", actions.delete, name="delete"),
    path("again/", actions.again, name="again"),
    path("retry/", actions.retry, name="retry"),
    path("cancel/", actions.cancel, name="cancel"),
    path("consul/", actions.consul, name="consul"),
    re_path(r"^full-(?P<form>matrix|pairs)\.csv$", downloads.completed, name="completed"),
    path("files/<int:upload_id>/", downloads.original, name="original"),
    path("share/", sharing.share, name="share"),
    path("share/<int:link_id>/revoke/", sharing.revoke, name="revoke"),
]

urlpatterns = [
    path("", home.home, name="home"),
    path("upload/", home.upload, name="upload"),
    path("generate/", home.generate, name="generate"),
    path("reports/<uuid:report_id>/", include([*members_only, *results])),
    path("shared/<slug:token>/", include(results)),
    path("sign-in/", auth.LoginView.as_view(template_name="accounts/sign_in.html"), name="sign-in"),
    path("sign-in/<int:user_id>/<slug:token>/", accounts.use_sign_in_link, name="sign-in-link"),
    path("sign-out/", auth.LogoutView.as_view(), name="sign-out"),
]

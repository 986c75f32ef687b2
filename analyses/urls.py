from django.urls import include, path, re_path

from analyses import api, health
from analyses.views import (
    accounts,
    actions,
    add_host,
    compare,
    downloads,
    draft,
    home,
    lookup,
    network_actions,
    networks,
    placement,
    report,
    status,
    teams,
)

# Served under a report's own address, and under each of its share links.
results = [
    path("", report.report, name="report"),
    path("status.json", status.status, name="status"),
    path("report.json", downloads.report_json, name="report-json"),
    path("report.html", downloads.report_html, name="report-html"),
    path("input/", report.report, {"page": "input"}, name="input"),
    path("lookup/", lookup.lookup, name="lookup"),
    path("placement/", placement.placement),
    path("placement/<slug:key>/", placement.placement, name="placement"),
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
    path("analysis/<slug:page>/input/", actions.own_input, name="own-input"),
    re_path(r"^full-(?P<form>matrix|pairs)\.csv$", downloads.completed, name="completed"),
    re_path(r"^plan-(?P<goal>accuracy|nearest)\.csv$", downloads.plan, name="plan"),
    path("model.npz", downloads.model, name="model"),
    path("add-host/", add_host.add_host, name="add-host"),
    path("files/<int:upload_id>/", downloads.original, name="original"),
    path("compare/", compare.choose, name="compare"),
    path("compare/<uuid:other_id>/", compare.comparison, name="comparison"),
    path("compare/<uuid:other_id>/<slug:block>.csv", compare.table, name="comparison-table"),
    path("side-by-side/", compare.side_by_side, name="side-by-side"),
    path("side-by-side/<slug:block>.csv", compare.side_by_side),
    path("share/", actions.share, name="share"),
    path("share/<int:link_id>/revoke/", actions.revoke, name="revoke"),
]

people = [
    path("sign-in/", accounts.SignIn.as_view(), name="sign-in"),
    path("sign-in/<int:user_id>/<slug:token>/", accounts.use_sign_in_link, name="sign-in-link"),
    path("sign-out/", accounts.sign_out, name="sign-out"),
    path("sign-up/", accounts.join, name="sign-up"),
    path("join/<slug:token>/", accounts.join, name="invitation"),
    path("reset/<uidb64>/<token>/", accounts.ResetPassword.as_view(), name="reset"),
    path("account/", accounts.account, name="account"),
    path("account/password/", accounts.password, name="password"),
    path("account/tokens/", accounts.create_token, name="create-token"),
    path("account/tokens/<int:token_id>/revoke/", accounts.revoke_token, name="revoke-token"),
    path("teams/", teams.overview, name="teams"),
    path("teams/new/", teams.create, name="create-team"),
    path("teams/<int:team_id>/", teams.team, name="team"),
    path("teams/<int:team_id>/invite/", teams.invite, name="invite"),
    path("teams/<int:team_id>/members/<int:user_id>/", teams.member, name="member"),
    path("teams/<int:team_id>/delete/", teams.delete, name="delete-team"),
    path("invitations/new/", teams.invite_newcomer, name="invite-newcomer"),
    path("invitations/<int:invitation_id>/withdraw/", teams.withdraw, name="withdraw"),
    path("people/<int:user_id>/", teams.person, name="person"),
]

network = [
    path("", networks.page, name="network"),
    path("<slug:block>.csv", networks.table),
    path("lookup/", networks.lookup),
    path("lookup/<slug:block>.csv", networks.lookup),
    path("snapshots/", networks.snapshots, name="snapshots"),
    path("snapshots/<int:snapshot_id>/delete/", network_actions.delete_snapshot),
    path("accept/", network_actions.accept),
    path("manage/", network_actions.manage, name="manage-network"),
    path("prune/", network_actions.prune),
    path("delete/", network_actions.delete),
]

urlpatterns = [
    path("", home.home, name="home"),
    path("upload/", home.upload, name="upload"),
    path("reports/<uuid:report_id>/", include([*members_only, *results])),
    path("shared/<slug:token>/", include(results)),
    path("networks/<name>/", include(network)),
    path("teams/<int:team_id>/networks/<name>/", include(network)),
    path("api/v1/", api.urls()),
    re_path(r"^health/(?:(?P<part>database|broker|workers)/)?$", health.health, name="health"),
    *people,
]

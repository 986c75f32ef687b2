"""Every route, as every kind of visitor."""

from datetime import timedelta
from types import SimpleNamespace

import pytest
from django.contrib.auth.models import User
from django.core.files.uploadedfile import SimpleUploadedFile
from django.db import connection, transaction
from django.test import Client
from django.urls import URLResolver, get_resolver, resolve
from django.utils import timezone

from analyses import accounts, api, reports
from analyses.models import ApiToken, Invitation, Team
from analyses.standing import Standing
from netsuit.network.placement import Question
from tests.events.worlds import add, nightly, quiet
from tests.networks import csv_bytes

PEOPLE = ["admin", "owner", "editor", "viewer", "outsider", "removed", "anonymous"]
EVERYONE = set(PEOPLE)
SIGNED_IN = EVERYONE - {"anonymous"}
OWNERS = {"owner"}
EDITORS = OWNERS | {"editor"}
MEMBERS = EDITORS | {"viewer"}
ADMINS = {"admin"}

# These are also served under /shared/<token>/, to whoever holds a valid link.
RESULTS = [
    "",
    "input/",
    "status.json",
    "report.json",
    "report.html",
    "lookup/?a=0&b=1",
    "analysis/methods/",
    "placement/",
    "placement/replicas/",
    "embedding/errors.csv",
    "clustering/rtt-heatmap/zoom.json?top=0&bottom=2&left=0&right=2",
]
REPORT = {
    **{f"GET {path}": MEMBERS for path in RESULTS},
    "GET full-matrix.csv": MEMBERS,
    "GET full-pairs.csv": MEMBERS,
    "GET model.npz": MEMBERS,
    "GET plan-nearest.csv": MEMBERS,
    "GET add-host/": MEMBERS,
    "POST add-host/": MEMBERS,
    "GET files/{upload}/": MEMBERS,
    "GET manage/": MEMBERS,
    "GET compare/": MEMBERS,
    "GET side-by-side/?with={report}": MEMBERS,
    "GET side-by-side/errors.csv?with={report}": MEMBERS,
    "GET compare/{earlier}/": MEMBERS,
    "POST compare/{earlier}/": MEMBERS,
    "GET compare/{earlier}/key-figures.csv": MEMBERS,
    "POST manage/": EDITORS,
    "POST configure/": EDITORS,
    "POST again/": EDITORS,
    "POST retry/": EDITORS,
    "POST cancel/": EDITORS,
    "POST analysis/consul/input/": EDITORS,
    "POST placement/sites/": EDITORS,
    "GET share/": EDITORS,
    "POST share/": EDITORS,
    "POST share/{link}/revoke/": EDITORS,
    "POST delete/": OWNERS,
}
# Served under a team's address, and for a private network under its name alone.
NETWORK = {
    "GET ": MEMBERS,
    "GET events.csv": MEMBERS,
    "GET lookup/?host=h0": MEMBERS,
    "GET lookup/history.csv?host=h0&other=h1": MEMBERS,
    "GET snapshots/": MEMBERS,
    "POST ": EDITORS,
    "POST accept/": EDITORS,
    "POST snapshots/{snapshot}/delete/": OWNERS,
    "GET manage/": OWNERS,
    "POST manage/": OWNERS,
    "POST prune/": OWNERS,
    "POST delete/": OWNERS,
}
NETWORK_API = {
    "GET ": MEMBERS,
    "GET /metrics": MEMBERS,
    "POST /events/{event}/accept": EDITORS,
    "PATCH ": OWNERS,
    "DELETE ": OWNERS,
}
SITE = {
    "GET /": SIGNED_IN,
    "POST /upload/": SIGNED_IN,
    "POST /": SIGNED_IN,
    "GET /account/": SIGNED_IN,
    "GET /account/password/": SIGNED_IN,
    "POST /account/tokens/": SIGNED_IN,
    "POST /account/tokens/{viewers_token}/revoke/": {"viewer"},
    "GET /teams/": SIGNED_IN,
    "POST /teams/new/": ADMINS,
    "GET /teams/{team}/": MEMBERS,
    "GET /reports/{earlier}/analysis/changes/": MEMBERS,
    "GET /reports/{earlier}/changes/events.csv": MEMBERS,
    "POST /teams/{team}/invite/": OWNERS,
    "POST /teams/{team}/members/{viewer}/": OWNERS,
    "POST /teams/{team}/delete/": OWNERS,
    "POST /invitations/new/": ADMINS,
    "POST /invitations/{invitation_id}/withdraw/": OWNERS,
    "POST /people/{viewer}/": ADMINS,
    "GET /sign-in/": EVERYONE,
    "POST /sign-out/": EVERYONE,
    "GET /sign-up/": set(),
    "GET /join/{invitation}/": EVERYONE,
    "GET /join/guessed/": set(),
    "GET {sign_in_link}": EVERYONE,
    "GET {reset}": EVERYONE,
    "GET /health/database/": EVERYONE,
    "GET /api/v1/": set(),
    "GET /api/v1/openapi.json": EVERYONE,
    "GET /api/v1/reports": SIGNED_IN,
    "POST /api/v1/reports": SIGNED_IN,
    "GET /api/v1/reports/{report}": MEMBERS,
    "DELETE /api/v1/reports/{report}": OWNERS,
    "POST /api/v1/reports/{report}/cancel": EDITORS,
    "POST /api/v1/reports/{report}/retry": EDITORS,
    "DELETE /api/v1/reports/{report}/consul": EDITORS,
    "GET /api/v1/reports/{report}/results": MEMBERS,
    "GET /api/v1/reports/{earlier}/changes": MEMBERS,
    "POST /api/v1/networks/mesh/snapshots": SIGNED_IN,
    "POST /api/v1/networks/mesh/snapshots?team=Core": EDITORS,
    "GET /api/v1/reports/{report}/pair?source=asia-01&target=asia-02": MEMBERS,
    "GET /api/v1/reports/{report}/nearest?host=asia-01": MEMBERS,
    "POST /api/v1/reports/{report}/new-host": MEMBERS,
    "GET /api/v1/reports/{report}/model": MEMBERS,
    "POST /api/v1/reports/{report}/placement": EDITORS,
    "GET /api/v1/reports/{report}/placement/sites": MEMBERS,
    "DELETE /api/v1/reports/{report}/placement/sites": EDITORS,
    "POST /api/v1/reports/{report}/links": EDITORS,
    "DELETE /api/v1/reports/{report}/links/{link}": EDITORS,
}
# What every form accepts.
FILLED_IN = {"hosts": 3, "sites": 1, "name": "new", "pasted": "a,b,1", "before": "2999-01-01"}
FILLED_IN |= {"pings": "asia-01 9"}


def under(address, table, query=""):
    return {line.replace(" ", f" {address}") + query: who for line, who in table.items()}


TABLE = (
    SITE
    | under("/reports/{report}/", REPORT)
    | under("/teams/{team}/networks/mesh/", NETWORK)
    | under("/api/v1/networks/mesh", NETWORK_API, "?team=Core")
    | {
        line.replace("{snapshot}", "{private_snapshot}"): {"outsider"}
        for line in under("/networks/private/", NETWORK)
        | under("/api/v1/networks/private", NETWORK_API)
    }
)


@pytest.fixture
def world(finished, owner, start, work, monkeypatch):
    monkeypatch.setattr(connection, "close", lambda: None)  # `gets_in` has a transaction open.
    users = {name: User.objects.get_or_create(username=name)[0] for name in SIGNED_IN}
    User.objects.filter(username="admin").update(is_superuser=True)
    stack = quiet(3, 12)
    add(stack[1:], [0], 30)
    with monkeypatch.context() as patch:
        patch.setattr(reports, "plan", lambda inputs: [])
        earlier, private = (
            start(nightly(stack).encode(), user=users[who]) for who in ("owner", "outsider")
        )
    team = Team.objects.create(name="Core")
    for role in MEMBERS:
        team.memberships.create(user=users[role], role=role)
    work()
    reports.name_network(private, "private")
    for report in (finished, earlier):
        # Having made a team's report gives no right to it after leaving the team.
        report.team, report.owner = team, users["removed"]
        report.save()
    reports.name_network(earlier, "mesh")
    reports.compare(owner, finished, earlier)
    reports.place(owner, finished, Question(sites=1))
    work()

    links = {name: reports.share(owner, finished, 1, hide_names=False) for name in "ver"}
    links["e"].expires = timezone.now() - timedelta(seconds=1)
    links["e"].save()
    links["r"].delete()
    tokens = {name: ApiToken.issue(user=user, name="test") for name, user in users.items()}
    newcomer = User.objects.create(username="newcomer")
    return SimpleNamespace(
        users=users,
        tokens=tokens,
        links={"valid": links["v"], "expired": links["e"], "revoked": links["r"]},
        names={
            "report": finished.pk,
            "earlier": earlier.pk,
            "upload": finished.uploads.get(holds_rtts=True).pk,
            "link": links["v"].pk,
            "team": team.pk,
            "snapshot": earlier.snapshots.first().pk,
            "private_snapshot": private.snapshots.first().pk,
            "event": Standing(earlier.network).faults[0].id,
            "viewer": users["viewer"].pk,
            "viewers_token": users["viewer"].api_tokens.get().pk,
            "invitation": Invitation.issue(sender=owner, team=team),
            "invitation_id": Invitation.objects.get().pk,
            "sign_in_link": accounts.sign_in_link(newcomer),
            "reset": accounts.new_reset_path(User.objects.create(username="forgetful")),
        },
    )


def gets_in(world, who, line):
    """Try one request, and undo it."""
    method, path = line.format(**world.names).split(" ")
    client, request = Client(), {}
    with transaction.atomic():
        if not path.startswith("/api/"):
            if who in world.users:
                client.force_login(world.users[who])
            request["data"] = FILLED_IN if method == "POST" else None
        elif path.partition("?")[0].endswith(("/reports", "/snapshots")) and method == "POST":
            request["data"] = {"files": SimpleUploadedFile("rtt.csv", csv_bytes())}
        elif method in ("POST", "PATCH"):
            bodies = {"new-host": {"pings": {"asia-01": 9}}, "placement": {"sites": 1}}
            body = bodies.get(path.rpartition("/")[2], {})
            request |= {"data": body, "content_type": "application/json"}
        if path.startswith("/api/") and who in world.tokens:
            request["headers"] = {"Authorization": f"Bearer {world.tokens[who]}"}
        response = getattr(client, method.lower())(path, **request)
        transaction.set_rollback(True)
    to_sign_in = response.get("Location", "").startswith("/sign-in/?next=")
    assert response.status_code in (200, 201, 202, 204, 302, 401, 403, 404), (who, line)
    return response.status_code < 400 and not to_sign_in


def test_each_route_admits_exactly_those_in_the_table(world):
    admitted = {line: {who for who in PEOPLE if gets_in(world, who, line)} for line in TABLE}
    assert admitted == TABLE


def test_a_link_opens_the_results_alone_and_only_while_it_is_valid(world):
    for state, link in world.links.items():
        for line in REPORT:
            shared = line.replace(" ", f" {link.get_absolute_url()}")
            expected = state == "valid" and line.removeprefix("GET ") in RESULTS
            # A link gives a member nothing more, and a stranger nothing less.
            for who in ("anonymous", "owner"):
                assert gets_in(world, who, shared) == expected, (state, line, who)


def test_the_address_of_every_form_leads_to_a_page(world, client, owner):
    """Browsers come to them by GET after a reload, or after signing in again."""
    User.objects.filter(pk=owner.pk).update(is_superuser=True)
    for line in TABLE:
        method, path = line.format(**world.names).split(" ")
        if method == "POST" and not path.startswith(("/api/", "/networks/private/")):
            assert client.get(path, follow=True).status_code == 200, line


def routes(patterns, prefix=""):
    for pattern in patterns:
        route = prefix + str(pattern.pattern).removeprefix("^" if prefix else "\0")
        if isinstance(pattern, URLResolver):
            yield from routes(pattern.url_patterns, route)
        else:
            yield route


def test_the_table_has_every_route_and_every_api_operation(world):
    lines = [*TABLE, *(f"GET /shared/token/{path}" for path in RESULTS)]
    requests = [line.format(**world.names).partition("?")[0].split(" ") for line in lines]
    tried = {(method, resolve(path).route) for method, path in requests}
    assert {route for _, route in tried} == set(routes(get_resolver().url_patterns))
    operations = sum(map(len, api.api.get_openapi_schema()["paths"].values()))
    assert operations == sum(
        route.startswith(("api/v1/reports", "api/v1/networks")) for _, route in tried
    )


def test_a_private_report_is_hidden_even_from_administrators_and_comparisons(world, finished):
    reports.move(world.users["owner"], finished, None)
    for line in ("GET /reports/{report}/", "POST /reports/{earlier}/compare/{report}/"):
        assert {who for who in PEOPLE if gets_in(world, who, line)} == OWNERS


def test_a_session_does_not_open_the_api_nor_a_token_the_pages(world, client):
    assert client.get("/api/v1/reports").status_code == 401
    bearer = {"Authorization": f"Bearer {world.tokens['owner']}"}
    assert Client().get("/", headers=bearer).status_code == 302

from datetime import timedelta

import pytest
from django.contrib.auth.models import User
from django.core.files.base import ContentFile
from django.test import Client
from django.utils import timezone

from analyses import quotas, reports
from analyses.models import Invitation, Report
from tests.web.people import confirm, form_data, id_of, secret, sign_up


def manage(client, url, **changes):
    return client.post(f"{url}manage/", form_data(client.get(f"{url}manage/")) | changes)


@pytest.fixture
def member(invite):
    return sign_up(invite("editor"), "member")[0]


@pytest.fixture
def theirs(member, team, start):
    """A report that the member brought to the team, and shared."""
    report = start(user=User.objects.get(username="member"))
    assert manage(member, report.get_absolute_url(), team=team.pk).status_code == 302
    member.post(f"{report.get_absolute_url()}share/")
    return report


@pytest.fixture
def change_member(client, team, member):
    return lambda **fields: client.post(
        f"/teams/{team.pk}/members/{id_of('member')}/", fields, follow=True
    )


def test_an_invitation_makes_one_account_with_its_role(team, invite):
    link = invite("editor")
    assert "Your role in Edge is editor" in sign_up(link, "first")[0].get("/").text
    refusal = sign_up(link, "second")[1]
    assert refusal.status_code == 404
    assert "Ask whoever sent it for a new one" in refusal.text
    assert team.memberships.get(user__username="first").role == "editor"
    assert not User.objects.get(username="first").is_superuser


def test_an_expired_invitation_is_refused(invite):
    link = invite("viewer")
    Invitation.objects.update(expires=timezone.now() - timedelta(seconds=1))
    assert sign_up(link, "late")[1].status_code == 404


def test_an_invitation_raises_the_role_of_a_member(team, invite):
    viewer, _ = sign_up(invite("viewer"), "member")
    assert "Your role in Edge is editor" in viewer.post(invite("editor"), follow=True).text
    assert team.memberships.get(user__username="member").role == "editor"


def test_an_invitation_is_not_spent_on_one_who_gains_nothing(client, team, invite, member):
    to_the_server = secret(client.post("/invitations/new/", follow=True))
    for link in (invite("viewer"), invite("editor"), to_the_server):
        assert "It is unused" in member.post(link, follow=True).text
    assert Invitation.objects.count() == 3
    assert team.memberships.get(user__username="member").role == "editor"


def test_removing_a_member_ends_their_access_and_their_links(client, member, theirs, change_member):
    urls = theirs.get_absolute_url(), theirs.links.get().get_absolute_url()
    question = change_member(remove="")
    assert "This ends 1 share link that they made" in question.text
    assert "1 report of theirs will pass to owner" in question.text
    assert [member.get(url).status_code for url in urls] == [200, 200]

    assert "member is no longer in Edge" in confirm(client, question).text
    assert [member.get(url).status_code for url in urls] == [404, 404]
    assert client.get(urls[0]).status_code == 200
    assert Report.objects.get().owner.username == "owner"


def test_leaving_waits_to_be_confirmed(team, member):
    question = member.post(f"/teams/{team.pk}/members/{id_of('member')}/", {"remove": ""})
    assert team.memberships.count() == 2
    confirm(member, question)
    assert team.memberships.count() == 1


@pytest.mark.parametrize("fields", [{"remove": ""}, {"role": "editor"}])
@pytest.mark.parametrize("stage", [{}, {"confirmed": ""}])
def test_the_last_owner_cannot_step_down(client, team, owner, fields, stage):
    response = client.post(f"/teams/{team.pk}/members/{owner.pk}/", fields | stage, follow=True)
    assert "needs an owner" in response.text
    assert team.memberships.get().role == "owner"


def test_a_demotion_that_is_undone_costs_nothing(client, team, member, theirs, change_member):
    assert "is now owner" in change_member(role="owner").text
    invitation = secret(member.post(f"/teams/{team.pk}/invite/", {"role": "owner"}, follow=True))
    links = invitation, theirs.links.get().get_absolute_url()

    def holdings():
        statuses = [Client().get(link).status_code for link in links]
        may_delete = "Delete the report" in member.get(f"{theirs.get_absolute_url()}manage/").text
        return statuses, may_delete, quotas.stored_bytes(theirs.owner) > 0

    question = change_member(role="viewer")
    assert "This pauses 1 share link and 1 invitation" in question.text
    assert holdings() == ([200, 200], True, True)
    confirm(client, question)
    assert holdings() == ([404, 404], False, False)
    assert "Paused" in member.get("/account/").text
    change_member(role="editor")
    assert holdings() == ([404, 200], True, True)
    change_member(role="owner")
    assert holdings() == ([200, 200], True, True)


def test_a_move_out_of_a_team_names_its_losses_and_waits(client, team, theirs):
    question = manage(client, theirs.get_absolute_url(), title="Mine", team="")
    assert "This ends 1 share link that others made" in question.text
    assert "will pass from member to you" in question.text
    assert (Report.objects.get().team, theirs.links.count()) == (team, 1)
    confirm(client, question)
    assert Report.objects.values_list("title", "team").get() == ("Mine", None)
    assert not theirs.links.exists()


def test_an_old_page_changes_only_what_was_changed_on_it(
    client, team, member, start, change_member
):
    url = start().get_absolute_url()
    while_private = form_data(client.get(f"{url}manage/"))
    manage(client, url, team=team.pk)
    as_editor = form_data(member.get(f"{url}manage/"))
    change_member(role="owner")
    for visitor, data, title in ((member, as_editor, "One"), (client, while_private, "Two")):
        assert visitor.post(f"{url}manage/", data | {"title": title}).status_code == 302
        assert Report.objects.values_list("title", "team").get() == (title, team.pk)
    member.post(f"{url}manage/", as_editor)
    assert Report.objects.get().title == "Two"


def test_an_editor_cannot_take_data_out_of_the_team_even_in_a_copy(client, team, member, start):
    url = start().get_absolute_url()
    manage(client, url, team=team.pk)
    move = {"title": "Mine", "team": "", "initial-team": team.pk, "confirmed": ""}
    for each in (url, member.post(f"{url}again/").url):
        member.post(f"{each}manage/", move)
    assert list(Report.objects.values_list("title", "team")) == [("Mine", team.pk)] * 2


def test_a_file_added_to_a_private_report_is_not_served_by_its_sibling(client, owner, finished):
    private = reports.analyse_again(owner, finished)
    reports.configure(owner, private, reports.Setup(hosts_file=ContentFile(b"a\n", "secret.csv")))
    path = f"files/{private.hosts_file_id}/"
    assert client.get(private.get_absolute_url() + path).status_code == 200
    assert client.get(finished.get_absolute_url() + path).status_code == 404


def test_suspending_the_only_owner_leaves_the_team_manageable(client, team, invite, owner):
    sign_up(invite("owner"), "lead")
    confirm(client, client.post(f"/teams/{team.pk}/members/{owner.pk}/", {"remove": ""}))
    assert client.get(team.get_absolute_url()).status_code == 404
    question = client.post(f"/people/{id_of('lead')}/", {"active": "no"})
    assert "You will become an owner of Edge" in question.text
    confirm(client, question)
    assert team.memberships.get(user=owner).role == "owner"


def test_each_change_to_teams_and_tokens_says_that_it_was_made(client, owner, invite):
    invite("viewer")
    client.post("/account/tokens/", {"name": "cron"}, follow=True)
    for path in (
        f"/account/tokens/{owner.api_tokens.get().pk}/revoke/",
        f"/invitations/{Invitation.objects.get().pk}/withdraw/",
        f"/teams/{owner.memberships.get().team_id}/delete/",
        "/teams/new/",
        "/sign-out/",
    ):
        page = client.post(path, {"name": "Core"}, follow=True)
        assert [message.level_tag for message in page.context["messages"]] == ["success"], path


def test_a_teams_page_lists_its_reports_and_no_others(client, team, owner, start):
    shared, _ = start(name="shared.csv"), start(name="private.csv")
    reports.move(owner, shared, team)
    page = client.get(team.get_absolute_url()).text
    assert ("shared.csv" in page, "private.csv" in page) == (True, False)

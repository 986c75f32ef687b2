import re
from datetime import timedelta

import pytest
from django.contrib.auth.models import User
from django.core.files.base import ContentFile
from django.test import Client
from django.utils import timezone

from analyses import reports
from analyses.models import Invitation, Report, Team

PASSWORD = "a long and unusual phrase"


def secret(response):
    return re.search(r'readonly value="([^"]+)"', response.text)[1]


def sign_up(link, name):
    visitor = Client()
    data = {"username": name, "password1": PASSWORD, "password2": PASSWORD}
    return visitor, visitor.post(link, data)


def signs_in(name, password):
    return Client().post("/sign-in/", {"username": name, "password": password}).status_code


@pytest.fixture
def team(client, owner):
    User.objects.filter(pk=owner.pk).update(is_superuser=True)
    client.post("/teams/new/", {"name": "Edge"})
    return Team.objects.get()


@pytest.fixture
def invite(client, team):
    return lambda role: secret(
        client.post(f"/teams/{team.pk}/invite/", {"role": role}, follow=True)
    )


def test_an_invitation_makes_one_account_with_its_role(team, invite):
    link = invite("editor")
    assert sign_up(link, "first")[1].status_code == 302
    assert sign_up(link, "second")[1].status_code == 404
    assert team.memberships.get(user__username="first").role == "editor"
    assert not User.objects.get(username="first").is_superuser


def test_an_expired_invitation_is_refused(invite):
    link = invite("viewer")
    Invitation.objects.update(expires=timezone.now() - timedelta(seconds=1))
    assert sign_up(link, "late")[1].status_code == 404


def test_sign_up_can_be_opened(settings):
    assert sign_up("/sign-up/", "first")[1].status_code == 404
    settings.OPEN_SIGN_UP = True
    assert sign_up("/sign-up/", "first")[1].status_code == 302


def test_removing_a_member_ends_their_access_and_their_links(client, team, invite, finished):
    member, _ = sign_up(invite("editor"), "member")
    url = finished.get_absolute_url()
    assert member.get(url).status_code == 404
    client.post(f"{url}manage/", {"title": "Ours", "team": team.pk})
    member.post(f"{url}share/")
    own_report, link = member.post(f"{url}again/").url, finished.links.get().get_absolute_url()
    assert [member.get(each).status_code for each in (url, own_report, link)] == [200] * 3

    client.post(
        f"/teams/{team.pk}/members/{User.objects.get(username='member').pk}/", {"remove": ""}
    )

    assert [member.get(each).status_code for each in (url, own_report, link)] == [404] * 3
    assert client.get(own_report).status_code == 200


def test_an_editor_cannot_take_a_report_out_of_the_team(client, team, invite, finished):
    member, _ = sign_up(invite("editor"), "member")
    client.post(f"{finished.get_absolute_url()}manage/", {"title": "Ours", "team": team.pk})
    member.post(f"{finished.get_absolute_url()}manage/", {"title": "Mine", "team": ""})
    assert Report.objects.values_list("title", "team").get() == ("Mine", team.pk)


def test_a_file_added_to_a_private_report_is_not_served_by_its_sibling(client, owner, finished):
    private = reports.analyse_again(owner, finished)
    reports.configure(owner, private, reports.Setup(hosts_file=ContentFile(b"a\n", "secret.csv")))
    path = f"files/{private.hosts_file_id}/"
    assert client.get(private.get_absolute_url() + path).status_code == 200
    assert client.get(finished.get_absolute_url() + path).status_code == 404


def test_the_last_owner_cannot_leave(client, team, owner):
    response = client.post(f"/teams/{team.pk}/members/{owner.pk}/", {"remove": ""}, follow=True)
    assert "needs an owner" in response.text
    assert team.memberships.count() == 1


def test_a_reset_link_sets_a_password_once_and_ends_old_sessions(client, invite):
    member, _ = sign_up(invite("viewer"), "member")
    link = secret(client.post(f"/people/{User.objects.get(username='member').pk}/", follow=True))
    visitor, new = Client(), "quite another phrase"
    visitor.post(visitor.get(link).url, {"new_password1": new, "new_password2": new})
    assert (signs_in("member", new), signs_in("member", PASSWORD)) == (302, 200)
    assert "has been used" in Client().get(link).text
    assert member.get("/").status_code == 302


def test_a_suspended_account_is_locked_out_everywhere(client, invite):
    member, _ = sign_up(invite("viewer"), "member")
    token = secret(member.post("/account/tokens/", {"name": "cron"}, follow=True))
    client.post(f"/people/{User.objects.get(username='member').pk}/", {"active": "no"})
    assert member.get("/").status_code == 302
    assert (
        member.get("/api/v1/reports", headers={"Authorization": f"Bearer {token}"}).status_code
        == 401
    )


def test_changing_a_password_needs_the_old_one(client):
    data = {"new_password1": PASSWORD, "new_password2": PASSWORD}
    assert client.post("/account/password/", data).status_code == 200
    client.post("/account/password/", data | {"old_password": "correct horse battery"})
    assert signs_in("owner", PASSWORD) == 302


def test_guessing_locks_that_account_alone(owner):
    User.objects.create_user("other", password=PASSWORD)
    assert [signs_in("owner", "guess") for _ in range(5)] == [200] * 4 + [429]
    assert (signs_in("owner", "correct horse battery"), signs_in("other", PASSWORD)) == (429, 302)


def test_an_editor_cannot_take_the_data_out_through_a_copy(client, team, invite, finished):
    member, _ = sign_up(invite("editor"), "member")
    client.post(f"{finished.get_absolute_url()}manage/", {"title": "Ours", "team": team.pk})
    copy = member.post(f"{finished.get_absolute_url()}again/").url
    member.post(f"{copy}manage/", {"title": "Mine", "team": ""})
    assert Report.objects.get(title="Mine").team == team


def test_suspending_the_only_owner_leaves_the_team_manageable(client, team, invite, owner):
    sign_up(invite("owner"), "lead")
    client.post(f"/teams/{team.pk}/members/{owner.pk}/", {"remove": ""})
    assert client.get(team.get_absolute_url()).status_code == 404
    client.post(f"/people/{User.objects.get(username='lead').pk}/", {"active": "no"})
    assert team.memberships.get(user=owner).role == "owner"

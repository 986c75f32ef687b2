from datetime import datetime, timedelta

import pytest
from axes.models import AccessAttempt
from django.contrib.auth.models import User
from django.db.models import F
from django.test import Client

from analyses import accounts, reports
from tests.web.people import PASSWORD, confirm, id_of, secret, sign_up

NEW_PASSWORD = "quite another phrase"


def signs_in(name, password):
    return Client().post("/sign-in/", {"username": name, "password": password}).status_code


def opens_reset_form(link):
    return "Set a password for member" in Client().get(link, follow=True).text


def reset_password(link):
    visitor, data = Client(), {"new_password1": NEW_PASSWORD, "new_password2": NEW_PASSWORD}
    return visitor.post(visitor.get(link).url, data, follow=True)


@pytest.fixture
def member(invite):
    return sign_up(invite("viewer"), "member")[0]


@pytest.fixture
def administer(client, member):
    """Press a button beside the member's name. With no fields, it is the one for a reset link."""
    return lambda **fields: client.post(f"/people/{id_of('member')}/", fields, follow=True)


@pytest.fixture
def set_link_age(monkeypatch):
    return lambda age: monkeypatch.setattr(
        accounts.OneTimeTokens, "_now", lambda _: datetime.now() + age
    )


def test_sign_up_can_be_opened(settings):
    assert sign_up("/sign-up/", "first")[1].status_code == 404
    settings.OPEN_SIGN_UP = True
    assert sign_up("/sign-up/", "first")[1].status_code == 302


def test_a_sign_in_link_works_once():
    link = accounts.sign_in_link(accounts.local_owner())
    reached = [Client().get(link, follow=True).request["PATH_INFO"] for _ in "ab"]
    assert reached == ["/", "/sign-in/"]


@pytest.mark.parametrize(("hours", "works"), [(71, True), (73, False)])
def test_sign_in_and_reset_links_last_three_days(administer, set_link_age, hours, works):
    reset, sign_in = secret(administer()), accounts.sign_in_link(accounts.local_owner())
    set_link_age(timedelta(hours=hours))
    assert opens_reset_form(reset) == works
    assert ("has expired" not in Client().get(sign_in, follow=True).text) == works


def test_a_reset_link_sets_a_password_once_and_ends_old_sessions(administer, member):
    link = secret(administer())
    assert "The password of member is set" in reset_password(link).text
    assert "has been used" in Client().get(link).text
    assert (signs_in("member", NEW_PASSWORD), signs_in("member", PASSWORD)) == (302, 200)
    assert member.get("/").status_code == 302


def test_only_the_newest_reset_link_works(administer):
    links = [secret(administer()) for _ in "ab"]
    assert [opens_reset_form(link) for link in links] == [False, True]


def test_a_suspension_names_its_losses_and_waits_to_be_confirmed(client, administer, member):
    token = secret(member.post("/account/tokens/", {"name": "cron"}, follow=True))
    script = Client(headers={"Authorization": f"Bearer {token}"})

    def statuses():
        return member.get("/").status_code, script.get("/api/v1/reports").status_code

    question = administer(active="no")
    assert "This ends 1 API token" in question.text
    assert statuses() == (200, 200)
    assert "member is suspended" in confirm(client, question).text
    assert statuses() == (302, 401)


def test_restoring_an_account_revives_no_session_or_link(client, administer, member):
    reset = secret(administer())
    sign_in = accounts.sign_in_link(User.objects.get(username="member"))
    confirm(client, administer(active="no"))
    assert not opens_reset_form(reset)
    assert "Restore the account first" in administer().text

    assert "can sign in again" in administer(active="yes").text
    assert member.get("/").status_code == 302
    assert not opens_reset_form(reset)
    assert "has expired" in Client().get(sign_in, follow=True).text
    assert signs_in("member", PASSWORD) == 302


def test_changing_a_password_needs_the_old_one(client):
    data = {"new_password1": PASSWORD, "new_password2": PASSWORD}
    assert client.post("/account/password/", data).status_code == 200
    client.post("/account/password/", data | {"old_password": "correct horse battery"})
    assert signs_in("owner", PASSWORD) == 302


def test_guessing_locks_that_account_alone(owner):
    User.objects.create_user("other", password=PASSWORD)
    assert [signs_in("owner", "guess") for _ in range(5)] == [200] * 4 + [429]
    assert (signs_in("owner", "correct horse battery"), signs_in("other", PASSWORD)) == (429, 302)


@pytest.mark.parametrize(("minutes", "status"), [(14, 429), (16, 302)])
def test_a_lockout_lasts_a_quarter_of_an_hour(member, minutes, status):
    assert [signs_in("member", "guess") for _ in range(5)][-1] == 429
    AccessAttempt.objects.update(attempt_time=F("attempt_time") - timedelta(minutes=minutes))
    assert signs_in("member", PASSWORD) == status


def test_a_reset_lifts_the_lockout(administer):
    assert [signs_in("member", "guess") for _ in range(5)][-1] == 429
    reset_password(secret(administer()))
    assert signs_in("member", NEW_PASSWORD) == 302


@pytest.mark.parametrize("path", ["/account/tokens/", "{report}cancel/"])
def test_a_form_sent_without_a_session_says_so_and_leads_back(start, path):
    visitor, path = Client(), path.format(report=start().get_absolute_url())
    asked = visitor.post(path, follow=True)
    assert "that was not done" in asked.text
    data = {"username": "owner", "password": "correct horse battery", "next": asked.context["next"]}
    page = visitor.post("/sign-in/", data, follow=True)
    assert (page.status_code, page.request["PATH_INFO"]) == (200, path.rsplit("/", 2)[0] + "/")


def test_revoking_a_link_under_account_stays_there(client, owner, start):
    link = reports.share(owner, report := start(), 1, hide_names=False)
    assert 'name="from_account"' in client.get("/account/").text
    url = f"{report.get_absolute_url()}share/{link.pk}/revoke/"
    assert client.post(url, {"from_account": ""}).url == "/account/"
    assert not report.links.exists()

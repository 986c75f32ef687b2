"""What people do in a browser, for the test client."""

import re

from bs4 import BeautifulSoup
from django.contrib.auth.models import User
from django.test import Client

PASSWORD = "a long and unusual phrase"


def secret(response):
    return re.search(r'readonly value="([^"]+)"', response.text)[1]


def sign_up(link, name):
    visitor = Client()
    data = {"username": name, "password1": PASSWORD, "password2": PASSWORD}
    return visitor, visitor.post(link, data)


def id_of(name):
    return User.objects.get(username=name).pk


def form_data(response, selector="main form"):
    """What the first such form would send, untouched."""
    form = BeautifulSoup(response.text, "html.parser").select_one(selector)
    sent = form.select("input[name]:not([type=file], [type=checkbox]:not([checked]))")
    data = {field["name"]: field.get("value", "on" * field.has_attr("checked")) for field in sent}
    data |= {field["name"]: field.text.strip() for field in form.select("textarea")}
    return data | {each.parent["name"]: each["value"] for each in form.select("option[selected]")}


def confirm(client, question):
    assert 'name="confirmed"' in question.text
    data = form_data(question) | {"confirmed": ""}
    return client.post(question.request["PATH_INFO"], data, follow=True)

"""The number formats of sentences, as template filters."""

from django.template import Library

from netsuit.report import words

register = Library()
for name in ("count", "duration", "listing", "number", "percent", "whole"):
    register.filter(getattr(words, name))

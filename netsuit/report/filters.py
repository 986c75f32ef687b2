"""The number formats of sentences, as template filters."""

from django.template import Library

from netsuit.report import words

register = Library()
for function in (words.count, words.duration, words.number, words.percent, words.whole):
    register.filter(function)

"""Answers to one question each, from results that are there already."""

"""Sections laid out for the dashboard, the offline file and the terminal."""

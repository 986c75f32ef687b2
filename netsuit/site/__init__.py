"""Wiring of the dashboard: settings, the web server and the workers."""

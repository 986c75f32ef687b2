from importlib import import_module

from django.apps import AppConfig


class AnalysesConfig(AppConfig):
    name = "analyses"

    def ready(self) -> None:
        import_module("analyses.cleanup")

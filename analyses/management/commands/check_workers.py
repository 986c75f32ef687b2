from socket import gethostname
from typing import Any

from django.core.management.base import BaseCommand, CommandError

from analyses.health import has_workers


class Command(BaseCommand):
    help = "Exit with an error unless this machine's workers are alive."
    requires_system_checks = []

    def handle(self, *args: Any, **options: Any) -> None:
        if not has_workers(gethostname()):
            raise CommandError("This machine's workers have not reported lately.")

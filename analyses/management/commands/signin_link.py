from typing import Any

from django.conf import settings
from django.core.management.base import BaseCommand, CommandParser

from analyses import accounts


class Command(BaseCommand):
    help = "Print a one-time link that signs in the owner."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument(
            "--port", type=int, help="Used without NETSUIT_URL. Default: the latest server's."
        )

    def handle(self, *args: Any, port: int | None, **options: Any) -> None:
        latest = settings.PORT_FILE.read_text() if settings.PORT_FILE.exists() else 8000
        address = f"http://127.0.0.1:{port or latest}"
        self.stdout.write(accounts.sign_in_link(accounts.local_owner(), address))

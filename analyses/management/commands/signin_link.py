from typing import Any

from django.core.management.base import BaseCommand, CommandParser

from analyses import accounts


class Command(BaseCommand):
    help = "Print a one-time link that signs in the owner."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("--port", type=int, default=8000, help="Used without NETSUIT_URL.")

    def handle(self, *args: Any, port: int, **options: Any) -> None:
        self.stdout.write(accounts.sign_in_link(accounts.local_owner(), f"http://127.0.0.1:{port}"))

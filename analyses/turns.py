"""How many requests work at a time, which bounds their memory and their database connections.

Every request starts with a light turn. One that comes upon heavy work trades it for a heavy one,
so however many of those wait, the light ones go on.
"""

import threading
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager
from contextvars import ContextVar

from django.db import connection

LIGHT = threading.BoundedSemaphore(8)
HEAVY = threading.BoundedSemaphore(2)

_light_turn: ContextVar[ExitStack | None] = ContextVar("light_turn", default=None)


@contextmanager
def _holding(turns: threading.BoundedSemaphore) -> Iterator[None]:
    with turns:
        try:
            yield
        finally:
            connection.close()


@contextmanager
def turn() -> Iterator[None]:
    with ExitStack() as held, _light_turn.set(held):
        held.enter_context(_holding(LIGHT))
        yield


def become_heavy() -> None:
    """For the rest of this request, if there is one. A transaction must not wait, so it goes on."""
    if (held := _light_turn.get()) and not connection.in_atomic_block:
        _light_turn.set(None)
        held.close()
        held.enter_context(_holding(HEAVY))


def in_heavy_turns(parts: Iterable[str]) -> Iterator[str]:
    """For a response that is computed as it is sent. It holds no turn while its client reads."""
    remaining = iter(parts)
    while True:
        with HEAVY:
            part = next(remaining, None)
        if part is None:
            return
        yield part

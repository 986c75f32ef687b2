"""Compiled kernels on all cores.

Kernels release the GIL and run on plain threads. Unlike numba's own thread pool this is safe
across forks, and lets a worker renew its lease meanwhile.
"""

import logging
import os
from collections import deque
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor, wait
from functools import cache
from pathlib import Path
from typing import Any, cast

import numba
import numpy as np
from numba.core import event
from numba.core.compiler_lock import global_compiler_lock
from numba.extending import intrinsic

from netsuit.network.arrays import row_blocks
from netsuit.network.links import Links, Rows
from netsuit.numerics import kernel_cache

CORES: int = numba.config.NUMBA_DEFAULT_NUM_THREADS

logger = logging.getLogger(__name__)


class _FirstCompilation(event.Listener):
    """Logs it, so that the command line can explain the wait."""

    has_begun = False

    def on_start(self, started: event.Event) -> None:
        module = str(started.data["dispatcher"].py_func.__module__)
        if module.startswith("netsuit.") and not self.has_begun:
            self.has_begun = True
            logger.info(
                "Compiling numerical code, which can take half a minute. %s",
                "Later runs will reuse it."
                if kernel_cache.folder()
                else "To keep it, set NUMBA_CACHE_DIR to a private, writable folder.",
            )

    def on_end(self, ended: event.Event) -> None:
        pass


event.register("numba:compile", _FirstCompilation())


def kernel[Function: Callable[..., object]](function: Function, **options: bool) -> Function:
    """Compile `function`. Sums may be reordered, which vectorises them; NaN keeps its meaning."""
    fastmath = {"reassoc", "contract", "nsz"}
    # A callee that is not inlined is optimised again for the cache, and then rounds differently.
    compiled = numba.njit(
        nogil=True, forceinline=True, error_model="numpy", fastmath=fastmath, **options
    )(function)
    if folder := kernel_cache.folder():
        _cache(compiled, folder)
    return cast(Function, compiled)


def _cache(dispatcher: Any, folder: Path) -> None:
    """Of the processes that need a kernel, one compiles it, and the others wait and load it."""
    with global_compiler_lock:
        # The setting is for all of numba, and the caller may have functions of its own.
        theirs, numba.config.CACHE_DIR = numba.config.CACHE_DIR, str(folder)
        dispatcher.enable_caching()
        numba.config.CACHE_DIR = theirs
    load_or_compile = dispatcher.compile
    lock = Path(dispatcher.stats.cache_path, f"{dispatcher.__module__}.{dispatcher.__name__}.lock")

    def in_turn(signature: Any) -> Any:
        # numba's lock comes first, as it does when one kernel calls another.
        with global_compiler_lock, kernel_cache.locked(lock):
            return load_or_compile(signature)

    dispatcher.compile = in_turn


def bare_kernel[Function: Callable[..., object]](function: Function) -> Function:
    """For one that allocates nothing. It then counts no references, which would stall its loops."""
    return kernel(function, _nrt=False)


@intrinsic
def bit_count(_: Any, word: Any) -> Any:
    """For kernels, which lack `int.bit_count`."""
    return word(word), lambda _context, builder, _signature, values: builder.ctpop(*values)


@cache
def _pool(process_id: int) -> ThreadPoolExecutor:
    return ThreadPoolExecutor(CORES, thread_name_prefix=f"netsuit-kernels-{process_id}")


def in_parallel[Item, Result](
    work: Callable[[Item], Result], items: Iterable[Item]
) -> list[Result]:
    """Map on all cores, in order. The caller works too, and so do any threads that are idle.

    Nobody waits for a thread to become free, so calls can be nested.
    """
    waiting, results = deque(enumerate(items)), {}

    def drain() -> None:
        try:
            while True:
                try:
                    position, item = waiting.popleft()
                except IndexError:
                    return
                results[position] = work(item)
        finally:
            waiting.clear()  # A failure stops the others too.

    helpers = [_pool(os.getpid()).submit(drain) for _ in range(min(CORES, len(waiting)) - 1)]
    try:
        drain()
    finally:
        started = [helper for helper in helpers if not helper.cancel()]
        wait(started)
    for helper in started:
        helper.result()
    return [results[position] for position in range(len(results))]


def by_rows[Result](
    work: Callable[[slice], Result], hosts: int, rows: int | None = None
) -> list[Result]:
    return in_parallel(work, row_blocks(hosts, rows))


def over_links[Result](work: Callable[[Rows], Result], links: Links) -> list[Result]:
    return in_parallel(lambda hosts: work(links.rows(hosts)), links.row_blocks())


def per_host(work: Callable[[Rows], np.ndarray], links: Links) -> np.ndarray:
    """Join the results of `work`, which gives one entry for each host of its rows."""
    return np.concatenate(over_links(work, links))


def per_row(work: Callable[[slice], np.ndarray], hosts: int) -> np.ndarray:
    """The same for a square array, in no more memory than the result takes."""
    first, *others = row_blocks(hosts)
    head = work(first)
    joined = np.empty((hosts, *head.shape[1:]), head.dtype)
    joined[first] = head
    in_parallel(lambda rows: joined.__setitem__(rows, work(rows)), others)
    return joined

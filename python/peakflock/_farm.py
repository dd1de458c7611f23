"""Runs tasks on an executor, and takes their results as they come."""

from collections.abc import Callable
from concurrent.futures import Executor, Future
from queue import SimpleQueue


class Farm:
    """Leaving its `with` block cancels the tasks that have not begun."""

    def __init__(self, executor: Executor, work: Callable[..., bytes]) -> None:
        # A Dask client has `submit` too, but gives futures of its own kind.
        self._executor: Executor = executor.get_executor() if hasattr(executor, "get_executor") else executor
        self._work = work
        self._open: set[Future[bytes]] = set()
        self._done: SimpleQueue[Future[bytes]] = SimpleQueue()

    def __enter__(self) -> "Farm":
        return self

    def __exit__(self, *_: object) -> None:
        for future in self._open:
            future.cancel()

    def submit(self, *arguments: object) -> Future[bytes]:
        future = self._executor.submit(self._work, *arguments)
        self._open.add(future)
        future.add_done_callback(self._done.put)
        return future

    def next(self) -> bytes:
        """Waits for any task, and gives its result or raises its exception."""
        future = self._done.get()
        self._open.remove(future)
        return future.result()

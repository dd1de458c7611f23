"""Shows a job's progress and warnings."""

import logging
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from tqdm import tqdm

Monitor = Callable[[tuple[int, int] | None, list[str]], None]

LOG = logging.getLogger("peakflock")
QUIET_SECONDS = 2.0


def silent(progress: tuple[int, int] | None, warnings: list[str]) -> None:
    """For work that is brief, or is a part of a job that is shown already."""


@contextmanager
def monitored(job: str, unit: str | None, is_shown: bool) -> Iterator[Monitor]:
    """Work that has no `unit` shows only its time."""
    with tqdm(
        desc=job,
        unit=unit or "",
        bar_format=None if unit else "{desc}: {elapsed}",
        delay=QUIET_SECONDS,
        miniters=0,
        leave=False,
        disable=not is_shown,
    ) as bar:

        def show(progress: tuple[int, int] | None, warnings: list[str]) -> None:
            for warning in warnings:
                LOG.warning(warning)
            done, bar.total = progress or (bar.n, bar.total)
            bar.update(done - bar.n)

        yield show

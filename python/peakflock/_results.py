"""What the results of all jobs share."""

import html
from typing import TYPE_CHECKING, Any

from ._native import Failed

if TYPE_CHECKING:
    import xarray as xr

    from ._native import Mapped


def framed(report: str) -> str:
    """The report for a notebook, in a frame that keeps its style and scripts apart from the notebook's."""
    style = "width: 100%; height: 760px; border: 0"
    return f'<iframe sandbox="allow-scripts" style="{style}" srcdoc="{html.escape(report)}"></iframe>'


class Result:
    """A job's result that has a map.

    Attributes:
        report: The text of `report.html`.
        crs: The coordinate system of every position, or None for plain lengths.
    """

    def __init__(self, mapped: "Mapped") -> None:
        self._summary: dict[str, Any] = mapped["summary"]
        self.report: str = mapped["report"]
        self.crs: str | None = mapped["crs"]
        self._layers = mapped["layers"]

    @property
    def summary(self) -> dict[str, Any]:
        """What the command prints with `--json`."""
        return self._summary

    def to_xarray(self) -> "xr.Dataset":
        """The map's `mean`, `sd`, `low`, `high` and any `p_above`, over `y` and `x`."""
        from ._arrays import dataset_of

        if self._layers is None:
            raise Failed("there is no map, since no agent was left at the end")
        return dataset_of(*self._layers, self.crs)

    def __repr__(self) -> str:
        return f"<{type(self).__name__}: estimate {self._summary['estimate']}>"

    def _repr_html_(self) -> str:
        return framed(self.report)

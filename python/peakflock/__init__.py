"""A swarm of sensing agents that maps a changing field and finds its peak over a bad network.

`map`, `run`, `compare` and `learn` are the command line's jobs, with the same settings and the same results.
"""

from importlib import import_module
from typing import TYPE_CHECKING

from ._native import VERSION as __version__
from ._native import BadInput, Failed

if TYPE_CHECKING:
    from ._compare import Comparison, compare
    from ._kriging import Kriging
    from ._learn import learn
    from ._map import MapResult, map
    from ._model import Model, load
    from ._run import RunResult, run
    from ._strategy import Situation
else:
    # Each agent's process imports this package, and has no use for pandas or scikit-learn.
    _HOMES = {
        "Comparison": "_compare",
        "compare": "_compare",
        "Kriging": "_kriging",
        "learn": "_learn",
        "MapResult": "_map",
        "map": "_map",
        "Model": "_model",
        "load": "_model",
        "RunResult": "_run",
        "run": "_run",
        "Situation": "_strategy",
    }

    def __getattr__(name: str) -> object:
        if name not in _HOMES:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)

    def __dir__() -> list[str]:
        return list(__all__)


__all__ = [
    "BadInput",
    "Comparison",
    "Failed",
    "Kriging",
    "MapResult",
    "Model",
    "RunResult",
    "Situation",
    "__version__",
    "compare",
    "learn",
    "load",
    "map",
    "run",
]

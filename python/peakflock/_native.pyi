from collections.abc import Callable, Sequence
from os import PathLike
from typing import Any, Protocol, TypeAlias, TypedDict, final, type_check_only

import numpy as np
from numpy.typing import NDArray
from typing_extensions import Self

from ._learn import OwnAward
from ._request import Request

_Array: TypeAlias = NDArray[np.float64]
_Path: TypeAlias = str | PathLike[str]
_Monitor: TypeAlias = Callable[[tuple[int, int] | None, list[str]], None]
_Destination: TypeAlias = tuple[_Path | None, bool]
_Strategy: TypeAlias = tuple[str, Callable[..., list[float]] | None]
_Task: TypeAlias = tuple[list[tuple[str, object]], int, int]

@type_check_only
class _Turns(Protocol):
    def submit(self, welcome: bytes, turn: bytes, /) -> object: ...
    def next(self) -> bytes: ...

@type_check_only
class Mapped(TypedDict):
    summary: dict[str, Any]
    report: str
    crs: str | None
    layers: tuple[_Array, _Array, dict[str, _Array]] | None

@type_check_only
class _Compared(TypedDict):
    summary: dict[str, Any]
    report: str
    cases: list[dict[str, Any]]
    runs: list[dict[str, Any]]

@type_check_only
class _Learnt(TypedDict):
    function: Function
    summary: dict[str, Any]
    report: str
    samples: list[list[float]]

__all__ = [
    "VERSION",
    "BadInput",
    "Failed",
    "Function",
    "Scenario",
    "Surface",
    "compare",
    "learn",
    "main",
    "map",
    "run",
    "turn",
]

VERSION: str

class BadInput(ValueError): ...
class Failed(RuntimeError): ...

@final
class Function:
    def __new__(cls, json: str) -> Self: ...
    @staticmethod
    def read(path: _Path) -> Function: ...
    def to_json(self) -> str: ...
    def __getnewargs__(self) -> tuple[str]: ...
    def names(self) -> tuple[list[str], list[str]]: ...
    def respond(self, observations: _Array, monitor: _Monitor) -> _Array: ...

@final
class Scenario:
    def __new__(cls, request: Request, monitor: _Monitor) -> Self: ...
    def trial(self, strategy: _Strategy, seeds_on: int, monitor: _Monitor) -> bytes: ...

@final
class Surface:
    def __new__(cls, places: _Array, values: _Array, noise_sd: float | None, monitor: _Monitor) -> Self: ...
    def at(self, places: _Array, monitor: _Monitor) -> list[_Array]: ...

def main(program: Sequence[str], arguments: Sequence[str]) -> int: ...
def map(
    request: Request, logs: Sequence[_Path], at: _Path | None, destination: _Destination, monitor: _Monitor
) -> tuple[Mapped, dict[str, _Array] | None]: ...
def run(
    request: Request, strategy: _Strategy | None, destination: _Destination, monitor: _Monitor
) -> tuple[Mapped, dict[str, _Array | list[str | None]]]: ...
def compare(
    request: Request,
    strategies: Sequence[_Strategy],
    seeds: int,
    sweeps: Sequence[tuple[str, Sequence[object]]],
    farm: Callable[[list[_Task]], list[bytes]] | None,
    destination: _Destination,
    monitor: _Monitor,
) -> _Compared: ...
def learn(
    request: Request,
    award: OwnAward | None,
    farm: _Turns | None,
    destination: _Destination,
    same_award: bool,
    monitor: _Monitor,
) -> _Learnt: ...
def turn(welcome: bytes, turn: bytes, award: OwnAward | None) -> bytes: ...

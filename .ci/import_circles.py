"""Fails if source files of one crate import each other in a circle.

A name that a file only passes on with `pub use` is followed to the file that defines it. Tests are left out.
"""

from __future__ import annotations

import graphlib
import re
import sys
from collections.abc import Iterator
from pathlib import Path

Module = tuple[str, ...]
USE = re.compile(r"^\s*(pub\S* )?use ([^;]+);", re.MULTILINE)
INLINE_PATH = re.compile(r"\b(?:\w+::)+\w+")


def paths_in(tree: str) -> Iterator[Module]:
    """`a::{b, c::d}` gives (a, b) and (a, c, d)."""
    open_groups: list[Module] = [()]
    for text, mark in re.findall(r"([^{},]*)([{},]|$)", re.sub(r"\s+as\s+\w+|\s", "", tree)):
        path = open_groups[-1] + tuple(filter(None, text.split("::")))
        if mark == "{":
            open_groups.append(path)
        elif text:
            yield path
        if mark == "}":
            open_groups.pop()


class Crate:
    def __init__(self, source: Path) -> None:
        self.files: dict[Module, Path] = {}
        self.used: dict[Module, list[Module]] = {}
        self.passed_on: dict[Module, dict[str, Module]] = {}
        for file in sorted(source.rglob("*.rs")):
            parts = file.relative_to(source).with_suffix("").parts
            module = parts[:-1] if parts[-1] in ("lib", "mod") else parts
            if parts[-1] not in ("tests", "main"):
                self.read(module, file)

    def read(self, module: Module, file: Path) -> None:
        code = re.sub(r"//.*", "", file.read_text().split("#[cfg(test)]\nmod tests {")[0])
        body = re.sub(r"\bmod \w+;", "", USE.sub("", code))
        named = set(re.findall(r"\w+", body))
        uses = [(public, path) for public, tree in USE.findall(code) for path in paths_in(tree)]
        self.files[module] = file
        self.passed_on[module] = {path[-1]: path for _, path in uses}
        self.used[module] = [path for public, path in uses if not public or path[-1] in named]
        self.used[module] += [tuple(path.split("::")) for path in INLINE_PATH.findall(body)]

    def home(self, module: Module, path: Module) -> Module | None:
        """The file that defines what `path` names in `module`, or None if it is of another crate."""
        if path[0] not in ("crate", "self", "super") and (*module, path[0]) not in self.files:
            return None
        for step in path:
            if step == "crate":
                module = ()
            elif step == "super":
                module = module[:-1]
            elif (*module, step) in self.files:
                module = (*module, step)
            elif step in self.passed_on[module]:
                return self.home(module, self.passed_on[module][step])
            elif step != "self":
                break
        return module

    def circle(self) -> list[Path]:
        imports = {
            module: {self.home(module, path) for path in paths} - {module} for module, paths in self.used.items()
        }
        try:
            graphlib.TopologicalSorter(imports).prepare()
        except graphlib.CycleError as error:
            return [self.files[module] for module in reversed(error.args[1])]
        return []


if __name__ == "__main__":
    sources = [*sorted(Path("crates").glob("*/src")), Path("python/src")]
    circles = [circle for source in sources if (circle := Crate(source).circle())]
    for circle in circles:
        print(" -> ".join(map(str, circle)))
    sys.exit(bool(circles))

#!/usr/bin/env python3
"""Checks the structure of the sources: the size of folders, their order, and circles of includes.

usage: scripts/check-layout.py [ROOT]

Prints a line for each fault, and exits with 1 if there is any.
"""
from __future__ import annotations

import os
import re
import sys
from collections import Counter, defaultdict, deque
from dataclasses import dataclass
from pathlib import Path
from typing import Iterator

MOST_FILES = 20

# A folder includes only those before it, and so does a subfolder. "." is the folder's own files.
LAYERS = {
    "base": ["."],
    "topology": ["."],
    "counters": ["catalog", "pmu", "plan", "doctor"],
    "recording": ["."],
    "symbols": ["base", "elf", "dwarf", "decode", "code", "loops", "unwind", "."],
    "probes": [".", "agents", "preload", "mpi", "timer", "follow"],
    "sampling": ["base", "process", "loops", "ceilings", "target", "probes", "record", "count",
                 "import", "divert", "simulate"],
    "analysis": ["base", "parts", "waits", "model", "sources", "threads", "sums", "query", "views",
                 "mca", "evidence", "rules", "loops", "timing", "ranks", "annotate", "findings",
                 "summary", "diff", "merge"],
    "plots": ["base", "tables", "files", "console", "export", "figures/drawing",
              "figures/variables", "figures", "html", "report"],
    "cli": ["common", "launch", "commands", ".", "mpi"],
}
ORDER = [Path(top, subfolder) for top, subfolders in LAYERS.items() for subfolder in subfolders]

# The recording is their only link.
KEPT_APART = {"sampling", "analysis"}

# Programs that the tests measure.
INPUTS = Path("tests/programs")

COMMENT = re.compile(r"/\*.*?\*/", re.DOTALL)
INCLUDE = re.compile(r'^[ \t]*#[ \t]*include[ \t]*"([^"]+\.[ch])"', re.MULTILINE)
# clang-format starts a line with a function or a variable only outside of any braces.
PUBLIC_NAME = re.compile(
    r"^(?!static\b|typedef\b)(?:\w[\w *]*[ *])?([a-z]\w*)(?:[(\[;]| =)", re.MULTILINE)


@dataclass
class Source:
    includes: list[Path]
    names: set[str]  # what a header declares, or what a .c file defines for others


Tree = dict[Path, Source]
# For each module, those that it uses, with an include that shows it.
Graph = dict[Path, dict[Path, str]]


def read_source(root: Path, path: Path) -> Source:
    text = COMMENT.sub("", (root / path).read_text(encoding="utf-8"))

    includes = []
    for name in INCLUDE.findall(text):
        beside = path.parent / name
        found = beside if (root / beside).exists() else name
        includes.append(Path(os.path.normpath(found)))

    return Source(includes, set(PUBLIC_NAME.findall(text)))


def read_tree(root: Path) -> Tree:
    paths = [file.relative_to(root)
             for top in [*LAYERS, "tests"] for file in (root / top).rglob("*.[ch]")]
    return {path: read_source(root, path) for path in sorted(paths) if INPUTS not in path.parents}


def implemented_headers(tree: Tree, path: Path) -> list[Path]:
    """The headers that declare something which this file defines."""
    if path.suffix != ".c":
        return []

    seen: set[Path] = set()
    waiting = list(tree[path].includes)
    while waiting:
        header = waiting.pop()
        if header in tree and header not in seen:
            seen.add(header)
            waiting += tree[header].includes

    return sorted(header for header in seen if tree[header].names & tree[path].names)


def crowded_folders(root: Path, tree: Tree) -> Iterator[str]:
    files = [path for path in tree if path.suffix == ".c"]
    files += [file.relative_to(root) for file in (root / "tests/e2e").rglob("test_*.py")]

    for folder, count in sorted(Counter(path.parent for path in files).items()):
        if count > MOST_FILES:
            yield f"{folder}: has {count} source files; at most {MOST_FILES} belong in a folder"


def objection(user: Path, used: Path) -> str | None:
    """Why a file in the first folder may not use one in the second."""
    if used not in ORDER:
        return f"{used} is not among the layers"
    if {user.parts[0], used.parts[0]} == KEPT_APART:
        return f"{user.parts[0]} and {used.parts[0]} never include each other"
    if ORDER.index(used) > ORDER.index(user):
        return f"{used} comes after {user}"
    return None


def breaches_of_order(tree: Tree) -> Iterator[str]:
    for path, source in tree.items():
        if path.parts[0] == "tests":
            continue
        if path.parent not in ORDER:
            yield f"{path}: {path.parent} is not among the layers of scripts/check-layout.py"
            continue

        for header in source.includes:
            if reason := objection(path.parent, header.parent):
                yield f"{path}: includes {header}, but {reason}"

        for header in implemented_headers(tree, path):
            if header.parent in ORDER and (reason := objection(header.parent, path.parent)):
                yield f"{header}: declares what {path} defines, but {reason}"


def module_graph(tree: Tree) -> Graph:
    """A module is NAME.h, NAME.c and any other file that implements a part of NAME.h."""
    graph: Graph = defaultdict(dict)
    for path, source in tree.items():
        modules = {file.with_suffix("") for file in [path, *implemented_headers(tree, path)]}
        for header in source.includes:
            used = header.with_suffix("")
            if used in modules:
                continue
            for module in modules:
                graph[module].setdefault(used, f"{path} includes {header}")
    return graph


def shortest_circle(graph: Graph, start: Path) -> list[Path]:
    """The modules on the shortest way from `start` back to it; none if there is no way."""
    seen = {start}
    ways = deque([[start]])
    while ways:
        way = ways.popleft()
        for used in graph.get(way[-1], {}):
            if used == start:
                return way
            if used not in seen:
                seen.add(used)
                ways.append([*way, used])
    return []


def circles(tree: Tree) -> Iterator[str]:
    graph = module_graph(tree)
    told: set[Path] = set()
    for module in sorted(graph):
        circle = shortest_circle(graph, module)
        if not circle or module in told:
            continue
        told.update(circle)
        steps = [graph[user][used] for user, used in zip(circle, [*circle[1:], module])]
        yield f"{module}: is in a circle: " + "; ".join(steps)


def main() -> int:
    root = Path(sys.argv[1]) if len(sys.argv) > 1 else Path(__file__).resolve().parent.parent
    tree = read_tree(root)
    if not tree:
        print(f"{root}: holds none of the project's sources")
        return 1

    faults = [*crowded_folders(root, tree), *breaches_of_order(tree), *circles(tree)]
    for fault in faults:
        print(fault)
    return 1 if faults else 0


if __name__ == "__main__":
    sys.exit(main())

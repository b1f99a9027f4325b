"""A loop has the lines and the function of its own statement."""
import os
import re
import shutil
from pathlib import Path

import pytest

from harness import SOURCES, need, record, report, run

ONE_THREAD = {**os.environ, "OMP_NUM_THREADS": "1"}


def marked_loops(source):
    for number, line in enumerate(source.read_text().splitlines(), 1):
        if mark := re.search(r"(?://|!) loop \+(\d+) (\w+)$", line):
            yield f"{source}:{number}-{number + int(mark[1])}", mark[2]


def record_copy(name, *command):
    need(command[0])
    source = Path(shutil.copy(SOURCES / "loops" / name, Path.cwd()))
    run(*command, "-g", "-fopenmp", source, "-o", "program")
    record("./program", flags=("-F", 10000), env=ONE_THREAD)
    return source


def functions_by_loop():
    return {row["loop"]: row["function"] for row in report(by="loop").rows if row["loop"]}


@pytest.mark.parametrize("name, command", [
    ("statements.cpp", ("g++", "-O3")),
    ("statements.cpp", ("clang++", "-O2")),
    ("statements.f90", ("gfortran", "-O2", "-fno-inline")),
])
def test_loops_are_named_after_their_statements(name, command):
    source = record_copy(name, *command)
    found = functions_by_loop()
    wanted = dict(marked_loops(source))

    assert len(wanted) >= 2
    for loop, function in wanted.items():
        assert function in found.get(loop, ""), (loop, found)
    if name.endswith(".cpp"):
        assert not any("scale" in function for function in found.values())
        assert any("stl_numeric.h:" in loop and "accumulate" in function
                   for loop, function in found.items())


def test_without_the_source_a_loop_has_the_lines_of_its_code():
    source = record_copy("statements.cpp", "g++", "-O3")
    (statement,) = (loop for loop, function in marked_loops(source) if function == "kernel")
    first, last = map(int, statement.rpartition(":")[2].split("-"))
    source.unlink()

    (loop,) = (loop for loop, function in functions_by_loop().items() if "kernel" in function)
    begins, ends = map(int, loop.rpartition(":")[2].split("-"))
    assert first <= begins <= first + 2 and first + 6 <= ends <= last

"""The summary and the plots charge libraries' headers and runtimes to the user's own lines."""
import shutil
from pathlib import Path

import pytest
from harness import SOURCES, line_of, parse_csv, record, report, run

MAIN = "headers/app/main.cpp"


@pytest.fixture(scope="module", params=["g++", "clang++"])
def program(request, tmp_path_factory):
    if not shutil.which(request.param):
        pytest.skip(f"{request.param} is not installed")
    path = tmp_path_factory.mktemp("headers") / "app"
    run(request.param, "-O2", "-g", SOURCES / MAIN, "-o", path,
        "-I", SOURCES / "headers/app/include", "-I", SOURCES / "headers/vendor/include")
    return path


def top_line(*flags):
    row = report("rec", "line", *flags).rows[0]
    return Path(row["file"] or "").name, row["line"]


@pytest.mark.parametrize("mode, header", [("lambda", "each.hpp"), ("atomic", "atomic_base.h")])
def test_inlined_library_code_counts_on_the_line_that_used_it(program, mode, header):
    summary = record(program, mode, verb="run").stderr
    line = line_of(MAIN, mode)
    assert f"main.cpp:{line}" in summary
    assert parse_csv(Path("rec/report/lines.csv").read_text())[0]["line"] == str(line)
    assert f"main.cpp:{line}" in Path("rec/report/lines.svg").read_text()

    assert top_line("--own-code") == ("main.cpp", line)
    assert top_line()[0] == header
    assert report("rec", "line", "--own-code").total("cpu_clock") == report().total("cpu_clock")


def test_the_projects_own_header_keeps_its_lines(program):
    record(program, "own_header")
    line = line_of("headers/app/include/own.hpp", "own_header")
    assert top_line("--own-code") == ("own.hpp", line)


def test_a_template_that_is_not_inlined_gets_what_is_inlined_into_it(program):
    record(program, "kept_apart")
    assert "each::fold" in report("rec", "function", "--own-code").rows[0]["function"]
    assert "each::quotient" in report().rows[0]["function"]


def test_the_math_library_is_named_and_not_its_sources(program):
    assert "libm.so" in record(program, "math", verb="run").stderr
    in_libm = [row for row in report("rec", "line", "--own-code").rows if "/libm." in row["module"]]
    assert sum(row["percent"] for row in in_libm) > 50
    assert {(row["file"], row["line"]) for row in in_libm} == {(None, None)}


def test_with_stacks_the_math_library_counts_on_its_caller(program):
    summary = record(program, "math", verb="run", flags=["-g"]).stderr
    line = line_of(MAIN, "math")
    row = report("rec", "line", "--own-code").rows[0]
    assert (Path(row["file"]).name, row["line"]) == ("main.cpp", line)
    assert "sin" in row["function"] and "/libm." in row["module"]
    assert f"main.cpp:{line}" in summary

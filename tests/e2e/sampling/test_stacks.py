"""-g, on `paths`, whose stacks are known. It is built without frame pointers."""
import os
from pathlib import Path
import re

import pytest

import mpi
from call_trees import assert_two_paths, stacks_of, tree
from harness import (PROGRAMS, SOURCES, about_percent, assert_says, compile_program, lastprof,
                     line_of, need, record, report, run)

PATHS = PROGRAMS / "paths"


@pytest.fixture(scope="module")
def paths(tmp_path_factory):
    folder = tmp_path_factory.mktemp("paths") / "rec"
    record(PATHS, 400, to=folder, flags=["-g"], events=("-e", "cpu-clock,page-faults@1"))
    return folder


def test_two_paths_get_their_split_with_exact_stacks(paths):
    assert_two_paths(stacks_of(tree(paths)))


def test_inclusive_values_count_recursion_once(paths):
    table = report(paths)
    stacks = stacks_of(tree(paths), column="cpu_clock")
    recurse = table.row(function="recurse")
    assert recurse["cpu_clock"] == 0
    assert recurse["cpu_clock_inclusive"] == pytest.approx(min(stacks.values()), rel=0.05)
    assert 95 < table.row(function="main")["percent_inclusive"] <= 100
    assert table.row(function="main")["page_faults_inclusive"] > 0
    assert table.total("cpu_clock") == report(paths, "thread").total("cpu_clock")


def test_lines_of_calls_get_inclusive_values(paths):
    table = report(paths, "line")
    for function in "direct", "inlined":
        row = table.row(function=function, line=line_of("paths.c", function))
        assert row["percent_inclusive"] == about_percent(75, table.total("cpu_clock_samples"))


def test_callers_lead_upwards(paths):
    table = tree(paths, "--callers", "leaf")
    assert [(row["depth"], row["function"]) for row in table.rows[:4]] == [
        (0, "leaf"), (1, "inlined"), (2, "direct"), (3, "main")]
    callers = [table.total("cpu_clock_inclusive", function=name) for name in ("inlined", "compare")]
    assert sum(callers) == table.rows[0]["cpu_clock_inclusive"]
    assert_says(lastprof("report", paths, "--callers", "laef", status=1).stderr, "laef")


def test_terminal_tree_fits_the_screen(paths):
    lines = lastprof("report", paths, "--tree").stdout.splitlines()
    (share,) = re.findall(r"^ +(\d+\.\d)% +0\.0% +direct$", "\n".join(lines), re.M)
    table = report(paths)
    assert float(share) == pytest.approx(table.row(function="direct")["percent_inclusive"],
                                         abs=0.06)
    assert float(share) == about_percent(75, table.total("cpu_clock_samples"))
    assert max(map(len, lines)) <= 120

    indents = {line.split()[-1]: line.rindex(" ") for line in lines[:lines.index("")]}
    assert indents["_start"] < indents["main"] < indents["direct"]


def test_merge_keeps_the_stacks(paths):
    lastprof("merge", paths, "-o", "merged")
    assert tree("merged").rows == tree(paths).rows


@pytest.mark.parametrize("way, pattern", [
    ("signal", "_start;.*;main;.*raise;.*;handler;whole;leaf"),
    ("thread", "[^[].*;in_thread;whole;leaf"),
    ("context", "[^;]*(unknown|context)[^;]*;in_coroutine;whole;leaf"),
    ("deep", r"\[truncated\];deep;whole;leaf"),
    ("bare", r"\[truncated\];bare;whole;leaf"),
])
def test_odd_frames(way, pattern):
    record(PATHS, 60, way, flags=["-g"])
    table = tree()
    (stack,) = stacks_of(table)
    assert re.fullmatch(pattern, stack.replace("[unknown", "unknown"))
    if "truncated" in pattern:
        assert_says(table.notes, "truncated", "--stack-size" if way == "deep" else "unwind tables")


def test_larger_copy_reaches_further():
    record(PATHS, 60, "deep", flags=["--stack-size", "40k"])
    (stack,) = stacks_of(tree())
    assert stack.startswith("_start;")


def test_no_larger_copy_is_advised_where_none_would_reach():
    record(PATHS, 60, "huge", flags=["-g"])
    table = tree()
    assert list(stacks_of(table)) == ["[truncated];huge;whole;leaf"]
    assert "--stack-size" not in table.notes
    assert_says(table.notes, "-fno-omit-frame-pointer", "--unwind fp")


@pytest.mark.parametrize("compiler_flags, unwinding, pattern", [
    ([], "dwarf", r"\[truncated\];smoothing::solver"),
    (["-fno-omit-frame-pointer"], "dwarf", ".*;main;automatic_array;smoothing::solver"),
    (["-fno-omit-frame-pointer"], "fp", ".*;main;automatic_array;smoothing::solver"),
])
def test_callers_are_found_behind_an_automatic_array(compiler_flags, unwinding, pattern):
    program = compile_program("gfortran", "automatic_array.f90", "-g", "-Ofast", "-fno-inline",
                              *compiler_flags)
    record(program, 20000, flags=["--unwind", unwinding])
    table = tree()
    stacks = stacks_of(table, "smoothing::smooth")
    usual = max(stacks, key=stacks.get)
    assert re.fullmatch(f"{pattern};smoothing::smooth", usual)
    assert ("truncated" in usual) == (not compiler_flags)


def test_goroutines_have_whole_stacks():
    need("go")
    run("go", "build", "-o", "app", SOURCES / "goroutines.go",
        env={**os.environ, "GOCACHE": os.path.abspath("cache"), "CGO_ENABLED": "0"})
    record("./app", flags=["-g"])
    in_main, in_worker = sorted(stacks_of(tree(), "main.leaf"), key=lambda stack: "worker" in stack)
    assert in_main == "runtime.goexit;runtime.main;main.main;main.leaf"
    assert re.fullmatch("runtime.goexit;.*main.worker;main.leaf", in_worker)


def test_frame_pointers():
    program = compile_program("gcc", "paths.c", "-g", "-O0", "-fno-omit-frame-pointer", "-pthread")
    record(program, 100, flags=["--unwind", "FP"])
    (direct,) = (stack for stack in stacks_of(tree()) if "direct" in stack)
    assert direct.endswith("main;direct;inlined;leaf") and "truncated" not in direct


def test_broken_tables_end_the_stack_and_not_the_recorder():
    need("objcopy")
    run("objcopy", "--dump-section", ".eh_frame=tables", PATHS, "app")
    noise = bytes(byte * 37 % 251 for byte in range(os.path.getsize("tables")))
    with open("tables", "wb") as out:
        out.write(noise)
    run("objcopy", "--update-section", ".eh_frame=tables", "app")
    record("./app", 60, flags=["-g"])
    assert list(stacks_of(tree())) == ["[truncated];leaf"]


def test_tree_without_stacks_says_to_add_them(shares_recording):
    for flags in ["--tree"], ["--callers", "main"]:
        assert_says(lastprof("report", shares_recording, *flags, status=1).stderr, "-g")
    assert "percent_inclusive" not in report(shares_recording).columns


def test_imported_stacks_are_unwound():
    need("perf")
    run("perf", "record", "--no-bpf-event", "-N", "-q", "-e", "cpu-clock:u", "-c", 1_000_003,
        "--call-graph", "dwarf", "-m", 1024, "-o", "perf.data", PATHS, 200)
    lastprof("import", "perf.data", "-o", "rec")
    assert_two_paths(stacks_of(tree()))


@pytest.mark.parametrize("library", mpi.BOTH, ids=str)
def test_waiting_is_charged_to_the_mpi_call_and_its_line(library, tmp_path):
    program = library.compile("mpi/uneven.c", tmp_path)
    record(program, 100, flags=["-g", "-F", 5000], under=(*mpi.isolated(), *library.launcher(2)))
    table = report("rec", "line,activity", "--where", "rank=0")
    row = table.row(function="MPI_Barrier")
    assert (row["line"], row["activity"]) == (line_of("mpi/uneven.c", "barrier"), "mpi")
    assert row["cpu_clock"] > 0
    assert table.total("cpu_clock") == report(by="rank").row(rank=0)["cpu_clock"]
    assert tree("rec", "--callers", "MPI_Barrier").rows[1]["function"] == "main"
    modules = report(by="module")
    for module in modules.values("module")[:3]:
        chosen = report("rec", "function", "--where", f"module={module}")
        assert chosen.total("cpu_clock") == modules.total("cpu_clock", module=module)
    assert "libc_start" not in lastprof("annotate", "rec", "uneven.c").stdout
    lastprof("plot", "rec")
    assert "MPI_Barrier(" in Path("rec/report/index.html").read_text()

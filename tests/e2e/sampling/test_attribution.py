"""Time lands on the function and line that spent it."""
import os
import shutil

import pytest

from harness import (CPUS, FAULTS, MS, PROGRAMS, SHARES, SOURCES, Noisy, about, assert_known_shares,
                     assert_says, compile_program, counted_time, line_of, need, record, report, run,
                     stolen_ns)


def test_known_shares_within_three_points():
    record(SHARES, 2000)
    lines, functions = report(by="line"), report(by="function")
    for function, percent in ("sixty", 60), ("thirty", 30), ("ten", 10):
        line = lines.row(file=str(SOURCES / "shares.c"), line=line_of("shares.c", function))
        assert line["function"] == function
        for row in line, functions.row(function=function):
            assert row["percent"] == Noisy(percent, abs=3)
            assert row["cpu_clock"] == about(20 * percent * MS, MS)
    assert functions.row(function="sixty")["module"] == str(SHARES)


def test_lines_of_several_binaries_do_not_depend_on_the_cores():
    record("sh", "-c", '"$0" 50; "$1" 100', SHARES, FAULTS,
           events=("-e", "page-faults@1,cpu-clock"))
    table = report(by="line")
    assert table.row(function="many", line=line_of("faults.c", "many"))["page_faults"] == 300
    assert table.row(function="sixty", line=line_of("shares.c", "sixty"))["cpu_clock"] > 0
    assert table.rows == report(by="line", under=("taskset", "-c", CPUS[0])).rows


def test_seconds_are_estimated_from_the_share():
    before = stolen_ns()
    record(SHARES, 500)
    known = counted_time(300, stolen_ns() - before, rel=0.1)
    assert report().row(function="sixty")["seconds_est"] * 1000 * MS == known


def test_inlined_code_has_its_own_function_but_its_callers_symbol():
    record(SHARES, 500)
    symbols = report(by="symbol")
    assert not symbols.where(symbol="thirty")
    assert symbols.row(symbol="thirty_caller")["cpu_clock"] == about(150 * MS, MS)


def test_every_page_fault_lands_on_its_line():
    record(FAULTS, 1000, events=("-e", "page-faults@1"))
    table = report(by="line")
    for mark, faults in ("many", 3000), ("few", 1000):
        row = table.row(function=mark, line=line_of("faults.c", mark))
        assert row["page_faults"] == row["page_faults_samples"] == faults


@pytest.mark.parametrize("toolchain", [
    "gcc -no-pie -gdwarf-4",
    "gcc -static",
    "gcc -flto -fuse-ld=gold",
    "gcc -gsplit-dwarf -fuse-ld=mold",
    "clang -gdwarf-5 -fuse-ld=lld",
])
def test_toolchains_give_the_same_lines(toolchain):
    compiler, *flags = toolchain.split()
    need(*(f"ld.{flag.split('=')[1]}" for flag in flags if flag.startswith("-fuse-ld")))
    record(compile_program(compiler, "shares.c", "-g", *flags), 400)
    assert_known_shares()


def test_fortran_module_procedures():
    record(compile_program("gfortran", "shares.f90", "-g"))
    assert_known_shares(source="shares.f90")


def test_separate_debug_file_travels_with_the_recording():
    os.mkdir("bin")
    shutil.copy(SHARES, "bin/shares")
    run("objcopy", "--only-keep-debug", "bin/shares", "bin/shares.debug")
    run("objcopy", "--strip-all", "--add-gnu-debuglink=bin/shares.debug", "bin/shares")
    record("bin/shares", 400, verb="run")
    shutil.rmtree("bin")
    assert_known_shares()


def test_without_debug_information_symbols_remain():
    program = compile_program("gcc", "shares.c", to="./plain_app")
    record(program, 300)
    table = report(by="line")
    row = table.row(function="sixty")
    assert row["cpu_clock"] == about(180 * MS, MS) and row["line"] is None
    (note,) = (note for note in table.notes.splitlines() if program.name in note)
    assert_says(note, "-g")


def test_stripped_code_borrows_no_name():
    starts = {name: int(address, 16) for address, _, name in
              map(str.split, run("nm", "--defined-only", SHARES).stdout.splitlines())}
    run("strip", "--strip-all", "--keep-symbol=main", SHARES, "-o", "bare_app")
    record("./bare_app", 300)
    table = report()
    for symbol, ms in ("sixty", 180), ("thirty_caller", 90), ("ten", 30):
        row = table.row(function=f"[unknown {starts[symbol]:#x}]")
        assert row["cpu_clock"] == about(ms * MS, MS)
    (note,) = (note for note in table.notes.splitlines() if "bare_app" in note)
    assert_says(note, "-g")


def test_plt_stubs_the_vdso_and_anonymous_code():
    record(PROGRAMS / "foreign", 200, flags=("-F", 4000))
    table = report()
    assert table.row(function="nothing@plt")["module"] == str(PROGRAMS / "foreign")
    assert table.total("cpu_clock", module="[vdso]") > 20 * MS
    # The copy of `original` is in no file, so it has no name.
    assert not table.where(function="original")
    anonymous = [row for row in table.where(function="[unknown]") if row["module"] != "[vdso]"]
    assert sum(row["cpu_clock"] for row in anonymous) == about(200 * MS, MS)

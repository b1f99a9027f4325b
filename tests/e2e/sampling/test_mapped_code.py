"""Code keeps its names however it came to be mapped, and generated code gets its jitdump's."""
import os
import re
import shutil
from pathlib import Path

import pytest

from call_trees import stacks_of, tree
from harness import (PROGRAMS, SHARES, SOURCES, TIMER, about_percent, assert_known_shares,
                     assert_says, compile_program, lastprof, line_of, record, recorder, report, run,
                     started, wait_until)

REMAPS = PROGRAMS / "remaps"
DUMPS_CODE = PROGRAMS / "dumps_code"
SAMPLERS = pytest.mark.parametrize("under", [(), (PROGRAMS / "without_perf",)],
                                   ids=["perf events", "timers"])
# Without capabilities, /proc/PID/map_files cannot be opened.
UNPRIVILEGED = ("setpriv", "--bounding-set=-all") if os.geteuid() == 0 else ()


@pytest.fixture(scope="module")
def library(tmp_path_factory):
    return compile_program("gcc", "libraries/spin.c", "-g", "-shared", "-fPIC",
                           to=tmp_path_factory.mktemp("spin") / "spin.so")


def events_for(under):
    """Timers stand in only for the default events."""
    return () if under else TIMER


def has_samples():
    done = lastprof("report", "rec", "--by", "module", "--format", "full", status=None)
    return "%" in done.stdout


def record_remaps(*arguments, under=(), flags=()):
    """The program lives until the recorder has seen it, however busy the machine is."""
    command = [*UNPRIVILEGED, *map(str, under),
               *recorder(REMAPS, *arguments, events=events_for(under), flags=flags)]
    with started(command) as process:
        assert process.stdout.readline() == "done\n", process.stderr.read()
        wait_until(has_samples)
        process.communicate()
        assert process.returncode == 0


@SAMPLERS
@pytest.mark.parametrize("way", ["anonymous", "file", "swapped"])
def test_a_program_that_copies_its_own_code_keeps_names_and_callers(way, under):
    record_remaps(way, 100, under=under, flags=["-g"])
    (stack,) = stacks_of(tree(), "own_work")
    assert re.fullmatch("_start;.*;main;own_work", stack)
    assert report().row(function="own_work")["percent"] > 80


@pytest.mark.parametrize("way", ["copied", "later", "moved", "memfd", "deleted", "renamed"])
def test_a_library_keeps_its_lines(way, library):
    record_remaps(way, 100, shutil.copy(library, "./spin.so"))
    row = report(by="line").row(file=str(SOURCES / "libraries/spin.c"),
                                line=line_of("libraries/spin.c", "spin"))
    assert row["function"] == "spin" and row["percent"] > 80


@SAMPLERS
@pytest.mark.parametrize("linker", ["bfd", "lld"])
def test_a_library_that_is_left_only_in_memory_keeps_its_exported_names(linker, under):
    library = compile_program("gcc", "libraries/spin.c", "-shared", "-fPIC", f"-fuse-ld={linker}")
    record_remaps("closed", 100, library, under=under, flags=["-g"])
    (stack,) = stacks_of(tree(), "spin")
    assert re.fullmatch("_start;.*;main;spin", stack)


def test_generated_code_does_not_inherit_the_names_of_an_unloaded_library(library):
    record_remaps("unloaded", 100, library)
    table = report()
    assert table.rows[0]["function"] == "[unknown]" and not table.where(function="spin")
    assert_says(table.notes, "generated", "perf-PID.map", "jitdump")


def test_attaching_finds_code_that_was_copied_before():
    with started([REMAPS, "swapped", "100000"]) as process:
        maps = Path(f"/proc/{process.pid}/maps")
        wait_until(lambda: re.search(r"r-xp 00000000 00:00 0 *\n", maps.read_text()))
        lastprof("record", "-o", "rec", "-e", "cpu-clock", "-p", process.pid, "--duration", "0.5")
    assert report().rows[0]["function"] == "own_work"


def test_a_program_that_is_started_by_the_loader_keeps_its_lines():
    (loader,) = re.findall(r"interpreter: (.*)\]", run("readelf", "-l", SHARES).stdout)
    record(loader, SHARES, 200)
    assert_known_shares()


def assert_heavy_and_light():
    table = report(by="line")
    for function, line, percent in ("heavy", 1, 75), ("light", 2, 25):
        row = table.row(function=function)
        assert (row["file"], row["line"]) == ("/none/shares.jl", line)
        assert row["percent"] == about_percent(percent, table.total("cpu_clock_samples"))
    assert "generated" not in table.notes


@SAMPLERS
def test_a_jitdump_names_the_code_that_was_there_at_the_time(under):
    record(DUMPS_CODE, 400, events=events_for(under),
           under=("env", "ENABLE_JITPROFILING=1", *under))
    (dump,) = Path().glob("jit-*.dump")
    dump.unlink()
    assert_heavy_and_light()


def test_julia_writes_its_jitdump_in_private_and_leaves_nothing():
    os.mkdir("tmp")
    os.symlink(DUMPS_CODE, "julia")
    temporary = Path("tmp").resolve()
    done = record("./julia", 400, verb="run", under=("env", f"TMPDIR={temporary}"))
    folder, mode = done.stdout.split()[:2]
    assert Path(folder).parent == temporary and mode == "700"
    assert not os.listdir("tmp")
    assert_heavy_and_light()


@pytest.mark.parametrize("variables, flags, has_dump", [(["ENABLE_JITPROFILING=0"], [], False),
                                                        (["ENABLE_JITPROFILING=1"], [], True),
                                                        ([], ["--no-agents"], False)])
def test_the_users_choice_for_julia_stands(variables, flags, has_dump):
    os.symlink(DUMPS_CODE, "julia")
    record("./julia", 100, flags=flags, under=("env", *variables))
    assert any(Path().glob("jit-*.dump")) == has_dump
    assert ("ENABLE_JITPROFILING=1" in report().notes) != has_dump

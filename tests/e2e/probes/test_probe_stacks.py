"""Probes charge hot calls to the right stacks, also when they recognise those without a walk."""
import collections
import re
from pathlib import Path

import pytest

from harness import PROGRAMS, compile_program, lastprof, record, report
from probed import on_line

TURNS = 20_000
# Of the numbers below TURNS, each on a line.
PRINTED_BYTES = sum(len(f"{i}\n") for i in range(TURNS))


def below_main(event):
    """The event's values by stack. No stack may be truncated, or hold one of lastprof's frames."""
    folded = lastprof("export", "rec", "--format", "folded", "--event", event).stdout
    assert "[truncated]" not in folded
    return {stack: int(value) for stack, value in re.findall(r";main;(.*) (\d+)$", folded, re.M)}


@pytest.mark.parametrize("compiler, flags", [("gcc", ()), ("gcc", ("-O0",)), ("clang", ())],
                         ids=["gcc", "unoptimised", "clang"])
def test_alike_stacks_are_told_apart(compiler, flags):
    libraries = [compile_program("gcc", "libraries/call_back.c", "-shared", "-fPIC",
                                 f"-DFRAME_BYTES={size}", to=f"lib{size}.so")
                 for size in (256, 2048)]
    program = compile_program(compiler, "alike_stacks.c", "-g", *flags)
    record(program, *libraries, flags=("--io", "--heap-exact", "-g"))

    expected = {"left;emit": 1000, "right;emit": 2000, "large_frame;pad_to_mark;emit": 3000,
                "small_frame;pad_to_mark;emit": 4000, "realigned;emit": 5000,
                "interrupted;on_signal;emit": 6000, "call_library;call_back;emit": 17_000}
    for path in range(64):
        turns = (("zero", "one")[path >> level & 1] for level in range(6))
        expected["".join(f"branch;{turn};" for turn in turns) + "branch;emit"] = 7000

    # The stream's buffer is allocated by the first write.
    for event, buffer_bytes in ("write_bytes", 0), ("alloc_bytes", 4096):
        found = collections.Counter()
        for stack, value in below_main(event).items():
            if stack.endswith("emit"):
                found[re.sub("interrupted;.*on_signal", "interrupted;on_signal", stack)] += value
        assert found == {**expected, "left;emit": 1000 + buffer_bytes}


@pytest.mark.parametrize("call, size", [("fprintf", PRINTED_BYTES), ("fwrite", 8 * TURNS),
                                        ("putc", TURNS)])
def test_hot_calls_are_exact(call, size):
    record(PROGRAMS / "prints", call, TURNS, 3, flags=("--io", "-g"))
    stack = "descend;" * 4 + "dump"
    assert (below_main("io_calls"), below_main("write_bytes")) == ({stack: TURNS}, {stack: size})
    assert below_main("io_ns")[stack] > 0


def test_scanned_bytes_are_exact_across_buffers():
    gaps = " ", "\n", "\r\n\t", " " * 700, " " * 5000
    text = "".join(f"{gaps[i % 5 if i % 100 < 5 else 0]}{i}" for i in range(TURNS))
    Path("numbers").write_text(text)
    record(PROGRAMS / "prints", "fscanf", TURNS, 0, flags=("--io", "-g"))
    assert below_main("read_bytes") == {"descend;dump": len(text)}


@pytest.mark.parametrize("flags", [(), ("-g",)], ids=["flat", "stacks"])
def test_hot_calls_through_the_cpp_library(flags):
    record(compile_program("g++", "prints.cpp", "-g"), TURNS, flags=("--io", *flags))
    assert on_line(report(by="line"), "write", "io_calls", "write_bytes", source="prints.cpp") == (
        2 * TURNS, PRINTED_BYTES)


def test_hot_calls_through_the_fortran_library():
    record(compile_program("gfortran", "prints.f90", "-g"), TURNS, flags=("--io", "-g"))
    assert on_line(report(by="line"), "write", "write_bytes", source="prints.f90") == (
        PRINTED_BYTES,)

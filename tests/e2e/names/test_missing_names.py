"""Code that cannot be named gets a note with the way to name it."""
import struct
from pathlib import Path

import pytest

from harness import assert_says, compile_program, need, record, report, run

LINK = ("objcopy --only-keep-debug program program.debug; strip {} program;"
        "objcopy --add-gnu-debuglink=program.debug program; rm program.debug")


@pytest.mark.parametrize("flags, script, words", [
    ((), LINK.format("-s"), ("is stripped", "program.debug is missing")),
    ((), LINK.format("-g"), ("no line information", "program.debug is missing")),
    ((), "cp program twin; dwz -m common.dwz -M common.dwz program twin; rm common.dwz",
     ("inlined", "common.dwz is missing")),
    (("-gsplit-dwarf",), "rm *.dwo", ("inlined", ".dwo is missing")),
], ids=["debug-file", "only-lines", "dwz", "dwo"])
def test_missing_file_is_named(flags, script, words):
    need("dwz")
    program = compile_program("gcc", "shares.c", "-g", *flags)
    run("sh", "-ec", script)
    record(program, 100)
    assert_says(report().notes, *words)


def test_binary_without_section_headers():
    program = compile_program("gcc", "shares.c", "-g")
    image = bytearray(program.read_bytes())
    struct.pack_into("Q", image, 0x28, 0)  # e_shoff
    struct.pack_into("HH", image, 0x3c, 0, 0)  # e_shnum, e_shstrndx
    program.write_bytes(image)

    record(program, 100)
    assert_says(report().notes, "section headers")


def test_folded_functions_have_both_names():
    need("ld.lld")
    Path("folded.c").write_text("""#include "work.h"
        APART void never_called(long ms) { BURN_MS(ms); }
        APART void used(long ms) { BURN_MS(ms); }
        int main(int argc, char **argv) { argc > 5 ? never_called(1) : used(100); }""")
    record(compile_program("gcc", Path("folded.c").resolve(), "-g", "-ffunction-sections",
                           "-fuse-ld=lld", "-Wl,--icf=all"))

    for key in "function", "line", "loop":
        table = report("rec", key, "--where", "function=used")
        assert table.rows[0]["function"] == "never_called or used"

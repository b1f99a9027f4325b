"""What a report has looked up in compressed DWARF answers later tables, but never wrongly."""
import os
import shutil
import stat
from pathlib import Path

import pytest

from harness import compile_program, lastprof, record, report


def checksum(data):
    """As in docs/format.md."""
    odd, mask = 0x9e3779b97f4a7c15, 2**64 - 1
    total = (len(data) + 1) * odd & mask
    for at in range(0, len(data), 8):
        total = (total ^ int.from_bytes(data[at:at + 8], "little")) * odd & mask
        total ^= total >> 29
    return total.to_bytes(8, "little")


def build(folder, name, *flags):
    """Whatever the flags, it has the same build ID."""
    ballast = folder / "ballast.s"
    ballast.write_text('.section .note.GNU-stack,""\n.section .debug_str,""\n'
                       ".fill 2000000, 1, 1\n.byte 0\n")
    return compile_program("gcc", "shares.c", "-g", "-D_GNU_SOURCE", ballast, *flags,
                           "-Wl,--compress-debug-sections=zlib,--build-id=0x" + "5a" * 20,
                           to=folder / name)


@pytest.fixture(scope="module")
def reported(tmp_path_factory):
    folder = tmp_path_factory.mktemp("lookups")
    record(build(folder, "program"), 100, to=folder / "rec")
    rows = report(folder / "rec", "line").rows
    lastprof("plot", folder / "rec")
    return folder / "rec", rows


@pytest.fixture
def kept(reported):
    """The file that has the program's functions, in a copy of the recording."""
    shutil.copytree(reported[0], "rec")
    (path,) = (path for path in Path("rec").glob("*.lpjob/files/lookups/*")
               if b"sixty\0" in path.read_bytes())
    return path


def rename_within(kept, *also):
    body = kept.read_bytes()[8:]
    for old, new in (b"sixty\0", b"fifty\0"), *also:
        assert old in body
        body = body.replace(old, new)
    kept.write_bytes(checksum(body) + body)


def test_a_later_table_is_answered_from_the_file(reported, kept):
    assert report("rec", "line").rows == reported[1]
    assert stat.S_IMODE(kept.stat().st_mode) == 0o600

    rename_within(kept)
    assert "fifty" in report("rec", "line").values("function")


@pytest.mark.parametrize("fault", ["changed", "cut", "empty", "of another lastprof"])
def test_a_file_that_is_not_sound_is_ignored_and_replaced(reported, kept, fault):
    whole = kept.read_bytes()
    renamed = whole.replace(b"sixty\0", b"fifty\0")
    if fault == "of another lastprof":
        rename_within(kept, (b" by lastprof ", b" by lastprof 0"))
    else:
        kept.write_bytes({"changed": renamed, "cut": renamed[:-3], "empty": b""}[fault])
    assert report("rec", "line").rows == reported[1]

    lastprof("plot", "rec")
    assert b"sixty\0" in kept.read_bytes() and b"fifty" not in kept.read_bytes()


def test_other_dwarf_under_the_same_build_id_is_read(kept):
    (copy,) = Path("rec").glob("*.lpjob/files/5a5a*")
    shutil.copy(build(Path.cwd(), "renamed", "-Dsixty=forty"), copy)
    functions = report("rec", "line").values("function")
    assert "forty" in functions and "sixty" not in functions


def test_force_removes_the_file(kept):
    lastprof("record", "--force", "-o", "rec", "--", "true")
    assert not os.path.lexists(kept.parents[2])

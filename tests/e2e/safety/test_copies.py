"""A recording keeps of a binary what reports need, within --max-size."""
import os
import shutil
import subprocess
from pathlib import Path

import pytest

from harness import (SHARES, assert_known_shares, assert_says, compile_program, lastprof, need,
                     record, recorder, report, run)

MIB = 1 << 20
BALLAST = {"data": ".data", "constants": ".rodata", "code": ".text",
           "fat binary": '.nv_fatbin,"a"', "dwarf": '.debug_str,""',
           "locations": '.debug_loclists,""', "macros": '.debug_macro,""'}


def build(*ballast, source="shares.c", flags=(), to="./program", mib=6):
    Path("ballast.s").write_text('.section .note.GNU-stack,""\n' + "".join(
        f".section {BALLAST[kind]}\n.fill {mib * MIB}, 1, 1\n.byte 0\n" for kind in ballast))
    return compile_program("gcc", source, "-g", "-D_GNU_SOURCE", "ballast.s", *flags, to=to)


def kept_bytes(recording="rec"):
    return sum(path.stat().st_size for path in Path(recording).glob("*.lpjob/files/**/*")
               if path.is_file() and path.parent.name != "sources")


def answers():
    tables = [report("rec", key, "--where=module=program") for key in ("symbol", "line", "loop")]
    assert all(table.rows for table in tables)
    return [table.rows for table in tables], lastprof("annotate", "rec", "sixty", "--asm").stdout


@pytest.mark.parametrize("build_id", ["sha1", "none"])
def test_what_no_report_reads_is_left_out(build_id):
    need("objdump")
    program = build("data", "constants", "fat binary", "macros",
                    flags=[f"-Wl,--build-id={build_id}"])
    assert "--max-size" not in record(program, 200).stderr
    assert kept_bytes() < 5 * MIB

    # With its copy hidden, the answers come from the whole binary.
    (files,) = Path("rec").glob("*.lpjob/files")
    files.rename("hidden")
    of_original = answers()
    Path("hidden").rename(files)
    program.unlink()
    assert answers() == of_original
    assert_known_shares()


def test_variables_keep_their_names_without_their_contents():
    program = build("data", source="data.c", flags=["-pthread"])
    record(program, events=("-e", "page-faults@1"), flags=["--data-addresses"])
    program.unlink()
    assert report(by="data").where(data="filled") and kept_bytes() < 5 * MIB


def test_debug_information_goes_before_symbols_and_code():
    need("objdump")
    program = build("dwarf")
    said = record(program, 200, flags=["--max-size", "1M"]).stderr
    assert_says(said, "--max-size", "debug information", program)
    assert kept_bytes() <= MIB
    assert_known_shares()
    assert_says(report().notes, "--max-size", "need the original")

    functions = report(by="symbol").rows
    build(source="faults.c")
    assert report(by="symbol").rows == functions
    assert report(by="loop").where(function="sixty")
    assert_says(report(by="line").notes, "has no lines", "--max-size", "changed or gone")


def test_code_that_does_not_fit_leaves_names_and_lines():
    program = build("code")
    assert_says(record(program, 200, flags=["--max-size", "1M"]).stderr, "the code of")
    assert kept_bytes() <= MIB
    program.unlink()
    assert_known_shares()
    assert_says(report().notes, "has no loops", "--max-size")


def test_the_least_limit_goes_to_the_program_and_not_the_system():
    shutil.copy(SHARES, "app")
    record("sh", "-c", "i=0; while [ $i -lt 20000 ]; do i=$((i+1)); done; ./app 100", to="rec",
           flags=["--max-size", "64K"])
    assert kept_bytes() <= 64 << 10
    before = report(by="line").rows
    os.remove("app")
    assert report(by="line").rows == before and report().where(function="sixty")


def test_later_binary_takes_the_room_of_earlier_debug_information():
    first, second = build("dwarf", to="./first"), build("code", to="./second")
    said = record("sh", "-c", "./first 100; ./second 100", flags=["--max-size", "8M"]).stderr
    assert_says(said, "debug information", first)
    assert str(second) not in said and kept_bytes() <= 8 * MIB
    first.unlink()
    second.unlink()
    assert len(report(by="module,function").where(function="sixty")) == 2


def test_ranks_share_one_limit():
    programs = [build("dwarf", to=f"./program{i}", mib=2 + i) for i in range(3)]
    job = {"SLURM_JOB_ID": "77", "SLURM_STEP_ID": "0", "SLURM_NTASKS": "6",
           "SLURM_STEP_NUM_TASKS": "6"}
    ranks = [subprocess.Popen(recorder(programs[rank % 3], 30, flags=["--max-size", "6M"]),
                              env={**os.environ, **job, "SLURM_PROCID": str(rank)})
             for rank in range(6)]
    assert [rank.wait() for rank in ranks] == [0] * 6
    assert 2 * MIB < kept_bytes() <= 6 * MIB
    for program in programs:
        program.unlink()
    assert len(report(by="module,function").where(function="sixty")) == 3


def split_off_debug_file(program):
    need("objcopy")
    run("objcopy", "--only-keep-debug", program, "program.debug")
    run("objcopy", "--strip-all", "--add-gnu-debuglink=program.debug", program)


def test_locations_of_variables_are_kept_but_give_way_to_lines():
    program = build("locations", "data")
    record(program, 20)
    assert 6 * MIB < kept_bytes() < 12 * MIB

    shutil.rmtree("rec")
    assert "--max-size" not in record(program, 200, flags=["--max-size=5M"]).stderr
    assert kept_bytes() < 5 * MIB
    program.unlink()
    assert any(row["line"] for row in report("rec", "line", "--where=module=program").rows)


@pytest.mark.parametrize("build_id", ["sha1", "none"])
def test_debug_file_is_kept_without_what_no_report_reads(build_id):
    program = build("macros", flags=[f"-Wl,--build-id={build_id}"])
    split_off_debug_file(program)
    record(program, 200)
    lastprof("merge", "rec", "-o", "merged")
    os.remove("program.debug")
    program.unlink()
    assert_known_shares("merged")

    # Without a build ID it is known by the checksum of all its bytes.
    sizes = [path.stat().st_size for path in Path("merged").glob("*.lpjob/files/debug/*")]
    assert min(sizes) < MIB if build_id == "sha1" else max(sizes) > 6 * MIB


def test_debug_file_beyond_the_limit_leaves_its_symbols():
    program = build("dwarf", flags=["-Wl,--build-id"])
    split_off_debug_file(program)
    record(program, 200, flags=["--max-size", "4M"])
    assert_says(lastprof("plot", "rec").stderr, "--max-size", "debug information")
    assert kept_bytes() <= 4 * MIB
    assert_known_shares()
    assert_says(report(by="line").notes, "--max-size", "need the original")

    os.remove("program.debug")
    table = report(by="line")
    assert table.where(function="sixty")
    assert_says(table.notes, "has no lines", "--max-size")

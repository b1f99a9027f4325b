"""`--data-addresses`, and the `data` and `level` keys."""
import os
import shutil

import pytest

from harness import (SOURCE, assert_says, compile_program, lastprof, need, record,
                     record_without_loss, report, run)

FLAGS = ["--data-addresses"]
EVERY_FAULT = ("-e", "cpu-clock,page-faults@1")
PAGES = {"zeroed": 3000, "filled": 200, "local": 700, "[heap]": 500, "[stack]": 600,
         "[anonymous 16 MiB #1]": 4000, "[anonymous 16 MiB #2]": 1000,
         "[anonymous 8 MiB #1]": 2000}
MEM_WEIGHT = SOURCE.parent / "shared/data/perf-data/mem-weight.data"


def pages(count):
    return pytest.approx(count * 4096 / max(4096, os.sysconf("SC_PAGESIZE")), abs=8)


def faults(recording="rec"):
    return {row["data"]: row["page_faults"] for row in report(recording, "data").rows}


def assert_known_pages():
    known = {**PAGES, os.path.abspath("mapped file"): 300}
    found = faults()
    assert {name: found.get(name) for name in known} == {
        name: pages(count) for name, count in known.items()}
    assert "[unknown]" not in found
    assert [name for name in found if name][:2] == ["[anonymous 16 MiB #1]", "zeroed"]


@pytest.mark.parametrize("flags", [("-fPIE", "-pie"), ("-fno-PIE", "-no-pie"), ("-static",)])
def test_every_kind_of_memory_gets_its_faults(flags):
    program = compile_program("gcc", "data.c", "-pthread", *flags)
    record_without_loss(program, events=EVERY_FAULT, flags=FLAGS)
    program.unlink()
    assert_known_pages()
    table = report(by="data,thread")
    assert table.row(data="local")["thread"] == 1 and table.row(data="zeroed")["thread"] == 0
    assert table.total("page_faults", data=None) == 0
    assert table.total("cpu_clock", data=None) == table.total("cpu_clock")
    assert table.total("page_faults") == report(by="module").total("page_faults")
    assert "latency" not in table.columns
    lastprof("merge", "rec", "-o", "merged")
    before = faults()
    shutil.rmtree("rec")
    assert faults("merged") == before


def test_fortran_module_array_and_common_block():
    record_without_loss(compile_program("gfortran", "data.f90"), events=EVERY_FAULT, flags=FLAGS)
    found = faults()
    assert (found["grid::field"], found["state_"]) == (pages(256), pages(128))


def test_page_faults_are_added_and_place_data_on_nodes():
    done = record(compile_program("gcc", "data.c", "-pthread"), flags=FLAGS)
    assert_says(done.stderr, "only page faults")
    rows = report(by="data,numa").where(data="zeroed")
    assert all(row["numa"] is not None for row in rows)
    assert sum(row["page_faults"] for row in rows) == pytest.approx(pages(3000).expected, rel=0.05)


def test_without_the_option_the_key_is_empty_and_a_note_says_why():
    record_without_loss("true", events=EVERY_FAULT)
    table = report(by="data")
    assert [row["data"] for row in table.rows] == [None]
    assert_says(table.notes, "--data-addresses")


def test_perfs_page_faults_get_the_same_names():
    need("perf")
    program = compile_program("gcc", "data.c", "-pthread")
    run("perf", "record", "-N", "-d", "-e", "page-faults:u", "-c", 1, "-m", "1M",
        "-o", "perf.data", program)
    lastprof("import", "perf.data", "-o", "rec")
    assert_known_pages()


def test_real_loads_have_the_latencies_and_levels_of_perf_script():
    if not MEM_WEIGHT.exists():
        pytest.skip("../shared/data is absent")
    known = {"L1": [71, 92, 81, 168], "fill buffer": [225, 96, 70, 89, 249], "L2": [77],
             "L3": [240, 70, 117, 80]}
    lastprof("import", MEM_WEIGHT, "-o", "rec")
    lastprof("merge", "rec", "-o", "merged")
    for recording in "rec", "merged":
        assert {row["level"]: row["latency"] for row in report(recording, "level").rows} == {
            level: pytest.approx(sum(all) / len(all), abs=0.06) for level, all in known.items()}
        assert report(recording, "data").row(data="[kernel]")["latency"] == pytest.approx(
            (96 + 71 + 77 + 70 + 81 + 80 + 89 + 249) / 8, abs=0.06)

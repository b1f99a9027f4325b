"""`lastprof ceilings`, the roofline, and the rates that loops give without counters.

The machine may be busy with other tests, so nothing here depends on a figure's size, or on whether
it was kept. bench/ceilings.py compares the figures with likwid-bench."""
import os
import re
import shutil
from pathlib import Path

import pmu_machine
import pytest
from fake_ranks import launcher
from harness import (CPUS, PROGRAMS, SHARES, Noisy, Table, assert_says, lastprof, parse_csv, record,
                     recorder, report, run, sample_file)

KNOWN_FLOPS = PROGRAMS / "known_flops"
ONE_CPU = ("taskset", "-c", str(CPUS[0]))
MADE_UP = """[ceilings]
threads=1
peak=64000000000
L1=128000000000
L2=32000000000
L3=0
memory=8000000000
vectors=Made-up vectors
"""


@pytest.fixture(scope="module")
def measured(tmp_path_factory):
    folder = tmp_path_factory.mktemp("cache")
    environment = {**os.environ, "LASTPROF_CEILINGS": "", "XDG_CACHE_HOME": str(folder)}
    return Table(lastprof("ceilings", "--format=json", under=ONE_CPU, env=environment)), folder


@pytest.fixture
def none_kept(monkeypatch):
    monkeypatch.setenv("LASTPROF_CEILINGS", str(Path("kept").resolve()))


@pytest.fixture
def kept(measured, none_kept):
    (name,) = re.findall(r"ceilings-\w+-one-core", measured[0].notes)
    Path("kept").mkdir()
    Path("kept", name).write_text(MADE_UP)


def unpacked(path):
    shutil.copy(path, "packed")
    run("sh", "-c", "tail -c +17 packed | zstd -dc >unpacked")
    return Path("unpacked").read_bytes()


def has_measured_ceilings(path):
    return re.search(rb"(AVX-512|AVX2 with FMA|AVX|SSE2|SVE|Neon)\0", unpacked(path)) is not None


def test_a_bound_process_measures_only_its_core(measured):
    table, cache = measured
    assert table.columns[:4] == ["ceiling", "threads", "gflops", "gb_per_s"]
    assert set(table.values("threads")) == {1}
    assert table.row(ceiling="peak")["gflops"] > 0
    assert table.row(ceiling="peak")["gb_per_s"] is None
    assert table.row(ceiling="memory")["gflops"] is None

    files = [path.name[-8:] for path in cache.glob("lastprof/*")]
    assert files == ([] if "not kept" in table.notes else ["one-core"])


def test_kept_ceilings_travel_in_the_recording_and_its_merge(kept):
    done = record(SHARES, 20, verb="run", flags=["--roofline"], under=ONE_CPU)
    assert "measuring" not in done.stderr
    assert b"Made-up vectors" in unpacked(sample_file())

    lastprof("merge", "rec", "-o", "merged")
    (pack,) = Path("merged").glob("*.lpjob/*.lppack")
    assert b"Made-up vectors" in unpacked(pack)


def test_a_loop_stands_under_the_recorded_roofs(kept):
    done = record(KNOWN_FLOPS, 100, 0, verb="run", flags=["-m", "flops"], under=ONE_CPU)
    assert re.search(r"gflops(_est)? \d", done.stderr)
    shutil.rmtree("kept")
    lastprof("plot", "rec")

    (row,) = parse_csv(Path("rec/report/roofline.csv").read_text())
    assert (row["function"], row["flops_per_byte"]) == ("counted", "0.25")
    assert float(row["gflops_est"]) == Noisy(float(done.stdout), rel=0.1)
    roofs = [row[f"{level}_roof_gflops"] for level in ("l1", "l2", "l3", "memory")]
    assert (roofs, row["peak_gflops"]) == (["32", "8", "", "2"], "64")
    assert "counted" in Path("rec/report/roofline.svg").read_text()
    assert '"roofline":{"columns":' in Path("rec/report/index.html").read_text()


def test_rates_come_from_loops_where_those_cover_the_time():
    if pmu_machine.can_count() == "hardware":
        pytest.skip("this machine has counters for these sets")
    done = record(KNOWN_FLOPS, 100, 200, events=(), flags=["-m", "FLOPS,memory"])
    assert report().row(function="uncounted")["gflops_est"] is None
    assert report(by="process").row()["gflops_est"] is None
    assert_says(report().notes, "gflops_est and gb_per_s_est", "--simulate")

    row = report().row(function="counted")
    assert row["gflops_est"] == Noisy(float(done.stdout), rel=0.1)
    assert row["gb_per_s_est"] == pytest.approx(4 * row["gflops_est"], rel=1e-3)

    assert_says(lastprof("plot", "rec").stderr, "for a roofline", "--roofline")
    assert not list(Path("rec/report").glob("roofline.*"))


def test_the_sets_are_no_error_where_perf_events_are_denied():
    record(SHARES, 50, events=(), flags=["-m", "flops,memory"], under=[PROGRAMS / "without_perf"])
    assert {"gflops_est", "gb_per_s_est"} <= set(report().columns)


def test_without_a_loop_to_place_there_is_no_plot(kept):
    done = record("sleep", "0.01", verb="run", flags=["--roofline"], under=ONE_CPU)
    assert_says(done.stderr, "no roofline")
    assert_says(Path("rec/report/index.html").read_text(), "no roofline")
    assert not list(Path("rec/report").glob("roofline.*"))


def test_one_rank_measures_when_all_have_ended_and_keeps_the_status(none_kept):
    program = "sh", "-c", 'sleep 0.$((SLURM_PROCID * 3)); echo rank ends >&2; exit 7'
    done = run(*ONE_CPU, *launcher(2), *recorder(*program, verb="run", flags=["--roofline"]),
               status=7)
    order = re.findall("(?m)^rank ends|measuring", done.stderr)
    assert order == ["rank ends"] * 2 + ["measuring"]

    assert sum(map(has_measured_ceilings, Path("rec").glob("*.lpjob/*.lprec"))) == 1
    assert "damaged" not in report(by="rank").warnings


def test_nothing_is_measured_beside_unrecorded_ranks(none_kept):
    done = run(*launcher(2), *recorder("true", verb="run", flags=["--roofline", "--ranks=0"]))
    assert_says(done.stderr, "not measured", "still be running", "lastprof ceilings")
    assert not has_measured_ceilings(sample_file())


def test_nothing_is_measured_beside_a_running_process():
    done = lastprof("run", "--roofline", "-p", os.getpid(), status=125)
    assert_says(done.stderr, "--roofline", "lastprof ceilings")

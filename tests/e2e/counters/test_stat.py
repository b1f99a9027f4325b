"""`stat`, against programs that take a known number of page faults."""
import os
import signal
from pathlib import Path
from xml.etree import ElementTree

import pytest

from harness import (CPUS, FAULTS, LASTPROF, PROGRAMS, SHARES, Table, assert_says, lastprof, need,
                     parse_csv, report, started, wait_until)

THREADS = PROGRAMS / "faulting_threads"
N = 25_000


def stat(*arguments, events="page-faults", **options):
    done = lastprof("stat", "-e", events, "--format", "json", "-o", "counts.json", *arguments,
                    **options)
    done.stdout = Path("counts.json").read_text()
    return Table(done)


def exactly(count):
    return pytest.approx(count, rel=0.002)


def test_total_of_a_command_and_its_children():
    (row,) = stat("--", "sh", "-c", f"{FAULTS} {N} & {FAULTS} {N}; wait").rows
    assert row["page_faults"] == exactly(8 * N)
    assert row["page_faults_running"] == 1 and row["seconds"] > 0
    assert row["cycles"] is row["ipc"] is None


@pytest.mark.parametrize("pin", [(), ("--pin", f"cpu:{CPUS[0]}")])
def test_each_thread_gets_its_own_faults(pin):
    table = stat("--by", "thread", *pin, "--", THREADS, 2 * N, events="page-faults,cpu-clock")
    assert table.values("thread") == [0, 1, 2, 3]
    assert table.values("page_faults") == [exactly(k * 2 * N) for k in (1, 2, 3, 4)]
    assert table.total("percent") == pytest.approx(100, abs=0.01)


def test_thread_that_outlives_the_program_is_not_charged_to_main():
    with started([LASTPROF, "stat", "--by", "thread", "--save", "rec", "--", "sh", "-c",
                  "sleep 600 & sleep 0.1"]) as job:
        assert job.wait() == 0
    table = report(by="thread")
    assert None in table.values("thread")
    assert_says(table.notes, "outlived")


@pytest.mark.parametrize("key", ["cpu", "core", "numa", "package"])
def test_places_add_up(key):
    table = stat("--by", key, "--", FAULTS, N)
    assert table.total("page_faults") == exactly(4 * N) and None not in table.values(key)


def test_each_cpu_gets_what_ran_on_it():
    if len(CPUS) < 2:
        pytest.skip("this needs two CPUs")
    script = f"taskset -c {CPUS[0]} {FAULTS} {2 * N}; taskset -c {CPUS[1]} {FAULTS} {4 * N}"
    table = stat("--by", "cpu", "--", "sh", "-c", script)
    assert [table.total("page_faults", cpu=cpu) for cpu in CPUS[:2]] == [exactly(8 * N),
                                                                         exactly(16 * N)]


PHASES = ("sh", "-c", f"{FAULTS} {N}; sleep 0.5; {FAULTS} {N}")


def test_intervals_show_a_pause_and_add_up():
    table = stat("--interval", "50ms", "--", *PHASES)
    assert table.total("page_faults") == exactly(8 * N)
    times = [row["time"] for row in table.rows if row["page_faults"]]
    assert times[0] < 0.5 and max(b - a for a, b in zip(times, times[1:])) >= 0.35
    assert 0 in table.values("page_faults")


def svg_text(path):
    return " ".join(ElementTree.parse(path).getroot().itertext())


@pytest.mark.parametrize("name", ["series", "<`touch ran` it's"])
def test_time_series_is_plotted_beside_its_csv(name):
    need("gnuplot")
    lastprof("stat", "-e", "page-faults,cpu-clock", "--interval", "20ms", "--by", "cpu", "--format",
             "csv", "-o", f"{name}.csv", "--save", "rec", "--", *PHASES)
    for path in f"{name}.svg", "rec/report/intervals.svg":
        assert_says(svg_text(path), "page faults per second", "busy CPUs")
        assert "multiplexed" not in svg_text(path)
    assert Path("rec/report/counts.csv").read_text() == Path(f"{name}.csv").read_text()
    assert not Path("ran").exists()


def test_own_script_of_the_same_name_is_kept():
    Path("series.gp").write_text("mine")
    done = lastprof("stat", "--interval", "20ms", "--format", "csv", "-o", "series.csv", "--",
                    "true")
    assert_says(done.stderr, "series.gp")
    assert Path("series.gp").read_text() == "mine"


def test_repeats_rewind_the_input_and_give_a_mean_with_its_interval():
    Path("input").write_text(f"{N}\n")
    # The runs take 1, 2 and 3 times the faults: mean 2, margin 4.303 / sqrt(3).
    script = f'read n; echo >>runs; {FAULTS} $((n * $(wc -l <runs)))'
    with open("input") as stdin:
        (row,) = stat("--repeat", 3, "--", "sh", "-c", script, stdin=stdin).rows
    assert row["page_faults"] == exactly(8 * N)
    assert row["page_faults_high"] - row["page_faults"] == pytest.approx(2.484 * 4 * N, rel=0.005)


def test_repeats_by_thread_have_a_row_for_each_thread():
    table = stat("--repeat", 2, "--by", "thread", "--", THREADS, 5000)
    assert table.values("page_faults") == [pytest.approx(k * 5000, abs=100) for k in (1, 2, 3, 4)]


def test_repeat_that_is_killed_stays_out_of_the_mean():
    script = f'echo >>runs; [ $(wc -l <runs) -lt 3 ] || kill -KILL $$; {FAULTS} {2 * N}'
    table = stat("--repeat", 5, "--", "sh", "-c", script, status=-signal.SIGKILL)
    assert table.rows[0]["page_faults"] == exactly(8 * N)
    assert_says(table.warnings, "means of 2 runs", "run 3 of 5")


def test_program_keeps_its_streams_and_status():
    done = lastprof("stat", "-e", "page-faults", "--format", "csv", "--", "sh", "-c", "cat; exit 7",
                    input="text", status=7)
    assert done.stdout == "text"
    assert int(parse_csv(done.stderr)[0]["page_faults"]) > 0


def test_table_lists_the_totals():
    lines = lastprof("stat", "-e", "page-faults", "--", FAULTS, 1000).stderr.splitlines()
    assert any(line.split()[1:] == ["page_faults"] and line.split()[0].startswith("4,0")
               for line in lines if line)


@pytest.mark.parametrize("arguments, word", [
    (["--by", "function"], "lastprof run"),
    (["--by", "time"], "--interval"),
    (["--by", "thread", "--interval", "1"], "--interval"),
    (["--repeat", "2", "--interval", "1"], "--repeat"),
    (["--repeat", "0"], "--repeat"),
    (["--repeat", "2"], "pipe"),
    (["-o", "absent/file"], "absent/file"),
    (["--format", "xml"], "json"),
])
def test_refusals(arguments, word):
    done = lastprof("stat", *arguments, "--", "touch", "started", input="", status=125)
    assert_says(done.stderr, word)
    assert not os.listdir()


def test_missing_program_leaves_the_output_file_alone():
    Path("old").write_text("earlier counts")
    for name in "old", "new":
        lastprof("stat", "-o", name, "--force", "--save", "rec", "--", "./absent", status=127)
    assert os.listdir() == ["old"] and Path("old").read_text() == "earlier counts"


def test_full_disk_puts_the_table_on_stderr():
    assert_says(lastprof("stat", "-e", "page-faults", "-o", "/dev/full", "--", "true").stderr,
                "no space", "page_faults")


def test_saved_counts_add_up_but_do_not_split():
    table = stat("--by", "thread", "--save", "rec", "--", THREADS, 5000)
    assert report(by="thread").rows == table.rows
    assert report(by="host").values("page_faults") == [table.total("page_faults")]
    assert_says(lastprof("report", "rec", "--by", "line", status=1).stderr, "lastprof record")


def test_killed_run_keeps_its_saved_counts():
    def saved():
        done = lastprof("report", "rec", "--format", "json", status=None)
        return done.returncode == 0 and Table(done).total("cpu_clock") >= 100e6

    with started([LASTPROF, "stat", "-e", "cpu-clock", "--save", "rec", "--", "sh", "-c",
                  f"{SHARES} 120; sleep 600"]):
        wait_until(saved)
    assert saved()
    assert_says(report(by="host").notes, "incomplete")


def test_table_survives_a_job_that_removes_its_file():
    assert stat("--", "rm", "counts.json").rows[0]["page_faults"] > 0


def test_repeat_that_fails_stays_out_of_the_mean():
    table = stat("--repeat", 3, "--", "sh", "-c", f"mkdir once && {FAULTS} {2 * N}", status=1)
    assert table.rows[0]["page_faults"] == exactly(8 * N)

"""--rotate, --repeat and --max-overhead, and the privacy of recordings."""
import calendar
import gzip
import os
import re
import stat
import time
from pathlib import Path

import pytest

import mpi
from harness import (MS, PROGRAMS, SHARES, TIMER, Noisy, about, assert_known_shares, assert_says,
                     lastprof, line_of, need, record, record_without_loss, recorder, report, run,
                     started, wait_until)

CHURN = PROGRAMS / "churn"


def files(pattern="*.lprec"):
    return sorted(Path("rec").glob(f"*/{pattern}"))


def test_no_sample_falls_between_periods():
    done = record_without_loss(CHURN, 2, events=("-e", "page-faults@1"),
                               flags=("--rotate", "100ms"))
    turns = int(done.stdout)
    periods = len(files())
    touches = {"function": "touch", "line": line_of("churn.c", "touches")}
    whole = report(by="line")
    assert periods >= 5 and "none lost" in whole.notes and "incomplete" not in whole.notes
    assert whole.row(**touches)["page_faults"] == 2 * 100 * turns
    each = [report(f"rec@{number}", "line") for number in range(1, periods + 1)]
    assert sum(table.total("page_faults", **touches) for table in each) == 2 * 100 * turns
    assert_says(whole.notes, "explain 100%")
    assert len(report(by="thread").rows) == 1 + 2 * turns


def test_periods_join_into_the_whole_run_with_its_stacks():
    record(SHARES, 1000, flags=("--rotate", "200ms", "-g", "--pprof"))
    assert_known_shares()
    folded = lastprof("export", "rec", "--format", "folded").stdout
    assert "main;sixty " in folded and "main;ten " in folded and "truncated" not in folded
    assert "sixty;ten" not in folded and "thirty_caller;ten" not in folded
    assert not report("rec@1").where(function="ten")
    parts = report("rec@1-2").total("cpu_clock") + report("rec@3-").total("cpu_clock")
    assert parts == report().total("cpu_clock")
    assert report("rec@LAST").rows == report(f"rec@{len(files())}").rows
    assert_says(lastprof("report", "rec@2-3").stdout, "periods 2-3")
    assert_says(lastprof("report", "rec@99", status=1).stderr, "only the periods 1 to")
    assert len(files("pprof/*.pb.gz")) == len(files())
    assert any(b"sixty" in gzip.decompress(path.read_bytes()) for path in files("pprof/*"))
    assert [path.read_bytes() for path in files("files/*")].count(SHARES.read_bytes()) == 1
    lastprof("merge", "rec", "-o", "merged")
    assert report("merged@2-3").rows == report("rec@2-3").rows


def test_keep_deletes_only_its_own_files():
    with started(recorder("cat", flags=("--rotate", "100ms", "--keep", "3"))) as process:
        wait_until(lambda: files("0.p*"))
        job = files()[0].parent
        (job / "notes.txt").write_text("mine")
        (job / "0.p0.lprec").write_text("mine")
        wait_until(lambda: max(int(path.name[3:-6]) for path in files("0.p*")) > 8)
        process.communicate()
    assert (job / "notes.txt").read_text() == (job / "0.p0.lprec").read_text() == "mine"
    assert len(files()) == 3 + 1


def test_keep_spares_exports_and_periods_that_the_user_has_changed():
    flags = "--rotate", "200ms", "--keep", "8", "--pprof"
    with started(recorder("cat", flags=flags)) as process:
        wait_until(lambda: files("pprof/0.p2.pb.gz") and files("0.p4.lprec"))
        job = files()[0].parent
        mine = {job / "pprof/0.p2.pb.gz": b"edited", job / "pprof/0.p12.pb.gz": b"there first",
                job / "0.p2.lprec": b"x" * (job / "0.p2.lprec").stat().st_size}
        for path, content in mine.items():
            path.write_bytes(content)
        wait_until(lambda: files("0.p22.lprec"))
        said = process.communicate()[1]
    assert {path: path.read_bytes() for path in mine} == mine
    assert not files("pprof/0.p3.pb.gz") and not files("0.p3.lprec") and not files("pprof/.*")
    assert_says(said, "0.p12.pb.gz")


def test_max_size_bounds_all_periods_together():
    done = record(CHURN, 5, events=("-e", "page-faults@1"),
                  flags=("--rotate", "100ms", "--max-size", "100K"))
    assert sum(path.stat().st_size for path in files()) <= 100 * 1024
    assert_says(done.stderr, "oldest periods")


def test_killed_recorder_leaves_its_complete_periods():
    with started(recorder(SHARES, 60_000, flags=("--rotate", "200ms"))) as process:
        # Whole periods may pass before the program has started.
        wait_until(lambda: files("0.p2.lprec") and report().where(function="sixty"))
        seen = len(files())
        wait_until(lambda: files(f"0.p{seen + 2}.lprec"))
        process.kill()
    complete = report(f"rec@1-{seen}")
    assert "incomplete" not in complete.notes + report("rec@last").notes
    assert complete.row(function="sixty")["cpu_clock"] > 0


def test_ranks_rotate_and_report_once(tmp_path):
    program = mpi.OPEN_MPI.compile("mpi/uneven.c", tmp_path)
    done = record(program, 200, verb="run", flags=("--rotate", "300ms"),
                  under=mpi.OPEN_MPI.mpirun(2))
    assert done.stderr.count("Report:") == 1 and len(files()) > 2
    mpi.assert_last_rank_is_slow(ranks=2)


def test_repeats_are_summed():
    done = record("sh", "-c", f"read word; echo $word; exec {SHARES} 200", flags=("--repeat", 3),
                  stdin=open(__file__))
    assert len(done.stdout.splitlines()) == 3 and len(set(done.stdout.splitlines())) == 1
    table = report()
    assert table.row(function="sixty")["cpu_clock"] == about(3 * 120 * MS, MS)
    assert_says(table.notes, "3 runs")


def test_repeats_stop_when_a_run_fails():
    done = record("sh", "-c", "test ! -e ran && touch ran", flags=("--repeat", 5), status=1)
    assert_says(done.stderr, "stopped after run 2 of 5")


def test_max_overhead_samples_less_and_keeps_the_weights():
    record(SHARES, 2000, events=("-e", "cpu-clock@50000"), flags=("-g", "--max-overhead", "1%"))
    table = report()
    assert_says(table.notes, "--max-overhead")
    assert table.total("cpu_clock_samples") < 2000 * MS / 50_000 / 3
    assert table.row(function="thirty")["cpu_clock"] == Noisy(600 * MS, rel=0.1)
    assert table.row(function="ten")["cpu_clock"] == Noisy(200 * MS, rel=0.2)


def test_generous_limit_changes_nothing():
    record(SHARES, 500, flags=("--max-overhead", "50"))
    assert "--max-overhead" not in report().notes
    assert_known_shares()


def test_recordings_are_private():
    record(SHARES, 50, to="above/rec/", umask=0)
    assert stat.S_IMODE(Path("above").stat().st_mode) == 0o777
    assert all(not path.stat().st_mode & 0o077 for path in Path("above").rglob("*"))


@pytest.mark.parametrize("flags", [("--keep", 2), ("--pprof",), ("--rotate", 1, "--repeat", 2),
                                   ("--rotate", 1, "--simulate")])
def test_wrong_usage(flags):
    assert_says(record("true", flags=flags, status=125).stderr, "--rotate")


def test_program_that_cannot_start_leaves_no_period():
    done = record("./absent", flags=("--rotate", 1, "--pprof"), status=127)
    assert len(done.stderr.splitlines()) == 1 and not Path("rec").exists()


def test_gap_between_periods_is_stated():
    with started(recorder("cat", flags=("--rotate", "100ms"))) as process:
        wait_until(lambda: files("0.p4.lprec"))
        process.communicate()
    files("0.p2.lprec")[0].unlink()
    assert_says(report().notes, "1 of the periods are missing")
    assert "missing" not in report("rec@3-").notes


def test_blocked_time_and_stacks_add_up_over_periods():
    start_ns = time.monotonic_ns()
    record("sh", "-c", '"$0" 200; sleep 0.7; true', SHARES,
           flags=("--rotate", "100ms", "--off-cpu", "-g"))
    elapsed_ns = time.monotonic_ns() - start_ns
    each = [report(f"rec@{number}", "module") for number in range(1, len(files()) + 1)]
    whole = report(by="module")
    assert sum(table.total("off_cpu_ns") for table in each) == whole.total("off_cpu_ns")
    slept_ns = report(by="command").row(command="sleep")["off_cpu_ns"]
    assert 690 * MS < slept_ns < elapsed_ns - 200 * MS
    folded = lastprof("export", "rec", "--format", "folded").stdout
    assert "main;sixty " in folded and "main;ten " in folded and "sixty;ten" not in folded


def test_probes_add_up_over_periods():
    record(PROGRAMS / "swarm", 2000, 0, flags=("--rotate", "100ms", "--heap-exact"))
    row = report(by="line").row(function="visit", line=line_of("swarm.c", "allocates"))
    assert (row["alloc_count"], row["peak_bytes"], row["leaked_bytes"]) == (2000, 200_000, 0)


def test_periods_can_be_read_while_they_are_deleted():
    with started(recorder(CHURN, 600, events=("-e", "page-faults@1"),
                          flags=("--rotate", "100ms", "--keep", 3))):
        wait_until(lambda: any(int(path.name[3:-6]) > 4 for path in files("0.p*")))
        # It reads the samples again for each of its many outputs.
        lastprof("plot", "rec", "-o", "out")
    assert "touch" in Path("out/lines.csv").read_text()


def test_pprof_has_the_time_of_its_period():
    need("go")
    before = time.time()
    record("sleep", 0.7, flags=("--rotate", "300ms", "--pprof"))
    after = time.time()
    home = {name: os.getcwd() for name in ("HOME", "GOCACHE", "GOPATH", "PPROF_TMPDIR")}
    environment = {**os.environ, **home, "GOPROXY": "off", "GOTOOLCHAIN": "local", "TZ": "UTC"}
    starts = []
    for path in files("pprof/*"):
        raw = run("go", "tool", "pprof", "-raw", path, env=environment).stdout
        assert_says(raw, "PeriodType: cpu_clock nanoseconds")
        assert int(re.search(r"^Period: (\d+)", raw, re.M)[1]) == pytest.approx(MS, rel=0.02)
        day, fraction = re.search(r"^Time: (\S+ [\d:]+)(\S*)", raw, re.M).groups()
        starts.append(calendar.timegm(time.strptime(day, "%Y-%m-%d %H:%M:%S"))
                      + float(fraction or 0))
    assert before < starts[0] and starts[0] + 0.29 < starts[1] <= starts[-1] < after


@pytest.mark.parametrize("flags", [("--repeat", 2), ("--rotate", "300ms")],
                         ids=["repeat", "rotate"])
def test_with_a_launcher(flags, tmp_path):
    program = mpi.OPEN_MPI.compile("mpi/uneven.c", tmp_path)
    done = run(*mpi.isolated(), *mpi.job_command(
        "option", mpi.OPEN_MPI.launcher(2), ("run", "-o", "rec", *TIMER, *flags), program, 100))
    assert done.stderr.count("Report:") == 1 and "2 ranks" in done.stderr
    assert mpi.work_by_rank() == mpi.known_work(200 if "--repeat" in flags else 100, 2)
    mpi.assert_last_rank_is_slow(ranks=2)

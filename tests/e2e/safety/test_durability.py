"""A recording outlives the binary, the machine, the recorder and damage."""
import os
import re
import shutil
import signal
import struct
from pathlib import Path

import pytest

from harness import (FAULTS, FILL_DISK, MS, SHARES, about, assert_known_shares, assert_says,
                     compile_program, contents, lastprof, need, on_small_disk, record,
                     record_without_loss, recorder, report, run, sample_file, started, wait_until)

HEADER_BYTES = 16
ZSTD_MAGIC = struct.pack("<I", 0xFD2FB528)


@pytest.mark.parametrize("build_id", ["sha1", "none"])
def test_binary_rebuilt_then_deleted(build_id):
    link = f"-Wl,--build-id={build_id}"
    record(compile_program("gcc", "shares.c", "-g", link), 300)
    before = report(by="line").rows
    assert_known_shares()
    program = compile_program("gcc", "faults.c", "-g", "-D_GNU_SOURCE", link)
    assert report(by="line").rows == before
    program.unlink()
    assert report(by="line").rows == before


def test_binary_replaced_during_the_run():
    script = 'rm -f app; cp "$0" app; ./app 600; rm app; cp "$1" app; ./app 400'
    record_without_loss("sh", "-ec", script, SHARES, FAULTS,
                        events=("-e", "cpu-clock,page-faults@1"))
    table = report()
    assert table.row(function="sixty")["cpu_clock"] == about(360 * MS, MS)
    assert table.row(function="many")["page_faults"] == 1200


def test_moved_recording_gives_the_same_report_and_is_only_read():
    record(SHARES, 200)
    before = report(by="core,line").rows
    shutil.copytree("rec", "elsewhere/renamed")
    shutil.rmtree("rec")
    files = contents("elsewhere")
    # The reporting machine's own shape must not matter.
    other_machine = dict(os.environ, HWLOC_SYNTHETIC="package:3 core:5 pu:4")
    assert report("elsewhere/renamed", "core,line", env=other_machine).rows == before
    assert contents("elsewhere") == files


def test_binary_is_kept_once():
    record("sh", "-c", '"$0" 30; "$0" 30; cp "$0" twin; ./twin 30', SHARES)
    assert list(contents("rec").values()).count(SHARES.read_bytes()) == 1


def test_environment_is_not_recorded():
    record(SHARES, 30, env=dict(os.environ, SOME_TOKEN="not-for-the-recording"))
    need("zstd")
    Path("frames").write_bytes(sample_file().read_bytes()[HEADER_BYTES:])
    records = run("zstd", "-dc", "frames").stdout
    assert str(SHARES) in records and "not-for-the-recording" not in records


def test_killed_recorder_leaves_the_job_and_what_was_flushed():
    def flushed():
        done = lastprof("report", "rec", "--by", "function", "--format", "csv", status=None)
        return "\nten," in done.stdout

    with started(recorder("sh", "-c", '"$0" 500; read go; echo alive', SHARES)) as job:
        wait_until(flushed)
        job.kill()
        job.wait()
        job.stdin.close()
        assert job.stdout.read() == "alive\n"
    table = report()
    assert table.row(function="sixty")["cpu_clock"] == about(300 * MS, MS)
    assert_says(table.warnings, "incomplete")
    assert_says(lastprof("report", "rec").stdout, "sixty", "incomplete")


@pytest.fixture(scope="module")
def long_recording(tmp_path_factory):
    """Several chunks of samples: `sixty` is in the first, `ten` in the last."""
    folder = tmp_path_factory.mktemp("long") / "rec"
    record(SHARES, 3500, to=folder)
    return folder


def damage(recording, change):
    shutil.copytree(recording, "rec", dirs_exist_ok=True)
    sample_file().write_bytes(change(sample_file(recording).read_bytes()))


def flip(data, offset):
    return data[:offset] + bytes([data[offset] ^ 0x55]) + data[offset + 1:]


def test_intact_recording_has_no_warning(long_recording):
    assert not re.search("damaged|incomplete", report(long_recording).warnings)


def test_cut_recording_yields_more_the_later_the_cut(long_recording):
    whole = report(long_recording).total("cpu_clock_samples")
    samples = []
    for part in 0.5, 0.75, 0.99:
        damage(long_recording, lambda data: data[:int(part * len(data))])
        table = report()
        assert re.search("cut|incomplete", table.warnings)
        samples.append(table.total("cpu_clock_samples"))
    assert samples == sorted(samples) and samples[0] < samples[-1] <= whole


def test_damaged_chunk_costs_only_itself(long_recording):
    def damage_a_middle_chunk(data):
        # The description comes first, and then the chunk that names the program.
        starts = [found.start() for found in re.finditer(re.escape(ZSTD_MAGIC), data)]
        return flip(data, starts[2] + 20)

    whole = report(long_recording)
    damage(long_recording, damage_a_middle_chunk)
    table = report()
    assert_says(table.warnings, "damaged")
    assert table.total("cpu_clock_samples") < whole.total("cpu_clock_samples")
    assert table.row(function="ten")["cpu_clock"] == whole.row(function="ten")["cpu_clock"]


def test_damage_anywhere_is_noticed(long_recording):
    size = sample_file(long_recording).stat().st_size
    whole = report(long_recording, "module").rows
    for offset in [0, 8, *range(HEADER_BYTES, size, size // 20), size - 1]:
        damage(long_recording, lambda data: flip(data, offset))
        done = lastprof("report", "rec", "--by", "module", status=None)
        assert done.returncode in (0, 1), f"at {offset}: {done.stderr}"
        if done.returncode == 1:
            assert done.stderr.startswith("lastprof: ")
        else:
            table = report(by="module")
            assert re.search("damaged|incomplete", table.warnings) or table.rows == whole


@pytest.mark.parametrize("data, word", [
    (b"", "rec"),
    (b"something else entirely", "rec"),
    (b"LASTPROF" + struct.pack("<II", 999, 0), "version"),
])
def test_unreadable_file_is_an_error(shares_recording, data, word):
    damage(shares_recording, lambda _: data)
    assert_says(lastprof("report", "rec", status=1).stderr, "lastprof: ", word)


def test_damaged_copy_of_a_binary_costs_only_names():
    shutil.copy(SHARES, "app")
    record("./app", 100)
    total = report().total("cpu_clock")
    os.remove("app")
    for path in sample_file().parent.glob("files/**/*"):
        if path.is_file():
            path.chmod(0o644)
            os.truncate(path, 100)
    table = report()
    assert table.total("cpu_clock") == total and not table.where(function="sixty")
    assert_says(table.warnings, "app")


# After a flush of `shares`, the page faults outgrow the space left.
FILL = ("sh", "-c", '"$0" 300; sleep 1.5; eval "$2"; "$1" 50000; echo finished; exit 5', SHARES,
        FAULTS)
MANY_SAMPLES = ("-e", "cpu-clock,page-faults@1")


def assert_survived(done, cause):
    assert done.stdout == "finished\n"
    assert done.stderr.lower().count(cause) == 1, done.stderr
    table = report()
    assert table.total("cpu_clock", module=str(SHARES)) == about(300 * MS, MS)
    assert_says(table.warnings, "incomplete")


def test_disk_fills():
    done = record(*FILL, FILL_DISK, to="disk/rec", status=5, events=MANY_SAMPLES,
                  under=on_small_disk())
    assert_survived(done, "no space")


def test_file_size_limit_is_reached():
    need("prlimit")
    limit = "prlimit --pid $PPID --fsize=$(($(cat rec/*/*.lprec | wc -c) + 500))"
    assert_survived(record(*FILL, limit, events=MANY_SAMPLES, status=5), "too large")


def test_dropped_samples_are_counted():
    script = 'echo ready; read go; "$0" 50000; echo finished; read go; true'
    with started(recorder("sh", "-c", script, FAULTS, events=("-e", "page-faults@1"))) as job:
        # While the recorder is stopped, nothing empties the rings.
        assert job.stdout.readline() == "ready\n"
        job.send_signal(signal.SIGSTOP)
        print(file=job.stdin, flush=True)
        assert job.stdout.readline() == "finished\n"
        job.send_signal(signal.SIGCONT)
        job.stdin.close()
        assert job.wait() == 0
    table = report()
    lost = int(re.search(r"([\d,]+) lost", table.notes)[1].replace(",", ""))
    # Starting the shell and the program takes a few hundred more.
    assert lost > 0 and lost + table.total("page_faults_samples") == pytest.approx(200_500, abs=500)
    assert_says(lastprof("report", "rec").stdout, f"{lost:,}")
    need("gnuplot")
    lastprof("plot", "rec")
    assert f"{lost:,} samples were lost" in Path("rec/report/functions.svg").read_text()


def test_removed_output_folder_does_not_stop_the_job():
    # A binary that is being kept just then makes rm fail.
    script = 'until rm -r rec; do :; done; "$0" 50; echo finished; exit 5'
    done = record("sh", "-c", script, SHARES, verb="run", status=5)
    assert done.stdout == "finished\n"
    assert_says(done.stderr, "lastprof: ", "rec")
    assert not Path("rec/report/functions.svg").exists()


def test_force_spares_a_job_that_still_runs():
    with started(recorder("sh", "-c", 'echo ready; read go; "$0" 100', SHARES)) as job:
        assert job.stdout.readline() == "ready\n"
        assert_says(record("true", flags=["--force"], status=125).stderr, "still runs")
        job.stdin.close()
        assert job.wait() == 0
    assert report().row(function="sixty")["cpu_clock"] == about(60 * MS, MS)


def test_child_that_outlives_the_program_is_noted():
    with started(recorder("sh", "-c", "sleep 600 & true")) as job:
        assert job.wait() == 0
    assert re.search(r"1 child process outlived the program \((sh|sleep)\)", report().notes)
    record("sh", "-c", "sleep 0.01 & wait", flags=["--force"])
    assert "outlived" not in report().notes


def test_descriptor_that_the_program_closes_is_closed():
    ours, theirs = os.pipe()
    with started(recorder("bash", "-c", f"exec {theirs}>&-; read go"), pass_fds=[theirs]):
        os.close(theirs)
        assert os.read(ours, 1) == b""
    os.close(ours)

"""Bad input is refused with its cause, before anything runs."""
import os
import shutil
from pathlib import Path

import pytest

from harness import (PROGRAMS, SHARES, assert_says, contents, lastprof, record, report,
                     sample_file)


def assert_refused(*words, **options):
    done = record("touch", "started", status=125, **options)
    assert done.stderr.startswith("lastprof: ") and done.stdout == ""
    assert_says(done.stderr, *words)
    assert not os.path.exists("started")


@pytest.mark.parametrize("flags, words", [
    ("-e cylces", ["cylces", "cycles"]),
    ("-e PAPI_NO_SUCH", ["PAPI_NO_SUCH"]),
    ("-e cpu-clock,,page-faults", ["event"]),
    ("-e cpu-clock,cpu-clock", ["cpu_clock"]),
    ("-e page-faults@0", ["period"]),
    ("-e context-switches", ["--kernel"]),
    ("--pin nonsense", ["nonsense", "core:"]),
    ("--pin core:99999", ["99999"]),
    ("--pin core:3-1", ["3-1"]),
    ("-F 0", ["0"]),
    ("-F fast", ["fast"]),
    ("-c -5", ["-5"]),
    ("-F 100 -c 100000", ["-F", "-c"]),
    ("--delay soon", ["--delay", "soon"]),
    ("--delay -1", ["--delay"]),
    ("--max-size 1K", ["--max-size", "64K"]),
    ("--max-size huge", ["--max-size", "huge"]),
    ("--no-such-option", ["--no-such-option"]),
])
def test_bad_option(flags, words):
    assert_refused(*words, events=(), flags=flags.split())
    assert os.listdir() == []


@pytest.mark.parametrize("verb", ["record", "run"])
def test_no_command(verb):
    assert_says(record(verb=verb, status=125).stderr, "lastprof: ", "program")


@pytest.mark.parametrize("program, status", [
    ("no-such-program", 127), ("./no-such-program", 127), ("../text", 126), ("..", 126),
    ("../bad-interpreter", 127),
])
def test_program_that_cannot_start(program, status):
    Path("text").write_text("not executable\n")
    Path("bad-interpreter").write_text("#!/no/such/shell\n")
    os.chmod("bad-interpreter", 0o755)
    os.mkdir("here")
    done = record(program, verb="run", status=status, cwd="here")
    assert_says(done.stderr, "lastprof: ", program)
    # Nothing is left that would make the corrected command need --force.
    assert os.listdir("here") == []


def test_output_folder_without_permission():
    os.mkdir("locked", 0o555)
    ordinary = ("setpriv", "--bounding-set=-dac_override") if os.geteuid() == 0 else ()
    for folder in "locked", "locked/rec":
        assert_refused(folder, "permission denied", to=folder, under=ordinary)


def test_output_folder_is_a_file():
    Path("taken").write_text("precious")
    assert_refused("taken", to="taken")
    assert_refused("taken", to="taken", flags=["--force"])
    assert Path("taken").read_text() == "precious"


def test_another_recording_is_left_alone(shares_recording):
    shutil.copytree(shares_recording, "rec")
    assert_refused("rec", "--force")
    assert contents("rec") == contents(shares_recording)


def test_force_removes_only_the_other_recording():
    record(SHARES, 100, verb="run")
    old = sample_file()
    mine = [Path("rec/notes.txt"), Path("rec/report/mine.txt")]
    for path in mine:
        path.write_text("precious")
    record("true", flags=["--force"])
    assert sample_file() != old and not report().where(function="sixty")
    assert not os.path.exists("rec/report/functions.csv")
    assert [path.read_text() for path in mine] == ["precious"] * 2


@pytest.mark.parametrize("flags, program", [("-e cylces", "true"), ("", "no-such-program")])
def test_refused_run_does_not_use_its_force(shares_recording, flags, program):
    shutil.copytree(shares_recording, "rec")
    assert record(program, flags=["--force", *flags.split()], status=None).returncode in (125, 127)
    assert contents("rec") == contents(shares_recording)


def test_named_event_in_a_container_that_blocks_perf_events():
    assert_refused("perf_event_open", "seccomp", under=[PROGRAMS / "without_perf"])


@pytest.mark.parametrize("flags, words", [
    ("--by fucntion", ["fucntion", "function"]),
    ("--by function --sort nonsense", ["nonsense"]),
    ("--by function --where nonsense=1", ["nonsense"]),
    ("--by function --where function", ["="]),
    ("--by function --top many", ["many"]),
    ("--by function --top -1", ["-1"]),
    ("--by function --format xml", ["xml", "csv"]),
    ("--no-such-option", ["--no-such-option"]),
])
def test_bad_report_option(shares_recording, flags, words):
    done = lastprof("report", shares_recording, *flags.split(), status=2)
    assert_says(done.stderr, "lastprof: ", *words)
    assert done.stdout == ""


@pytest.mark.parametrize("verb", ["report", "plot"])
def test_not_a_recording(verb):
    os.mkdir("empty")
    Path("plain").write_text("text")
    for path in "absent", "empty", "plain":
        assert_says(lastprof(verb, path, status=1).stderr, "lastprof: ", path)
    assert_says(lastprof(verb, status=2).stderr, "lastprof: ")
    assert sorted(os.listdir()) == ["empty", "plain"] and os.listdir("empty") == []


def test_unknown_command():
    assert_says(lastprof("reprot", status=2).stderr, "reprot")


def test_report_that_cannot_be_written(shares_recording):
    with open("/dev/full", "w") as full:
        done = lastprof("report", shares_recording, "--by", "line", stdout=full, status=1)
    assert_says(done.stderr, "no space")

"""--help, the manual pages and the completion agree with the parser; output suits a pipe."""
import contextlib
import os
import re
import shlex
import signal
import subprocess
from pathlib import Path

import pytest

from harness import BUILD, LASTPROF, SHARES, SOURCE, assert_says, lastprof, need, recorder, run
from terminal import on_terminal

COMMANDS = re.findall(r'{"(\w+)", lp_\w+_command', (SOURCE / "cli/main.c").read_text())
PAGES = BUILD / "man/man1"


def options_in_help(command):
    text = lastprof(command, "--help").stdout
    return {name for pair in re.findall(r"^  (?:(-\w), |    )(--[\w-]+)", text, re.M)
            for name in pair if name}


def rendered(page):
    need("groff")
    done = run("groff", "-man", "-Tutf8", "-P-cbou", "-ww", PAGES / f"{page}.1")
    assert not done.stderr
    return done.stdout


def examples_in(text):
    return [line.strip() for line in re.findall(r"^ +# .*\n(.*)", text, re.M)]


def complete(line):
    """What Tab offers at the end of the line, which is split as bash does."""
    words = re.findall(r"[=:@]|[^ =:@]+", line) + [""] * line.endswith(" ")
    script = """source "$1"; compopt() { echo "<$2>"; }
        COMP_WORDS=("${@:2}") COMP_CWORD=$(($# - 2)); last=${COMP_WORDS[-1]}
        _lastprof "$2" "${last#[=:]}"; printf '%s\\n' "${COMPREPLY[@]}" """
    done = run("bash", "-c", script, "bash", SOURCE / "packaging/completion.sh", LASTPROF, *words)
    assert not done.stderr
    return set(done.stdout.split())


def test_every_command_is_listed():
    assert "run" in COMMANDS
    assert re.findall(r"^  (\w+)  ", lastprof("--help").stdout, re.M) == COMMANDS
    assert re.findall(r"^ +lastprof-(\w+)\(1\)$", rendered("lastprof"), re.M) == COMMANDS
    assert complete(" ") == {*COMMANDS, "help", "--help", "--version"}
    assert {path.stem for path in (SOURCE / "cli/manual").iterdir()} == {*COMMANDS, "lastprof"}


def test_every_option_in_the_source_is_in_some_help():
    source = "".join(path.read_text() for path in (SOURCE / "cli").rglob("*.[ch]"))
    declared = {f"--{name}" for name in re.findall(r'LP_(?:FLAG|VALUES?)\(\s*"([^"]+)"', source)}
    shown = set().union(*map(options_in_help, COMMANDS))
    assert declared == {name for name in shown if name.startswith("--")}


@pytest.mark.parametrize("command", COMMANDS)
def test_help_page_and_completion_agree(command):
    text, page = lastprof(command, "--help").stdout, rendered(f"lastprof-{command}")
    options = options_in_help(command)
    assert len(options) > 2 and max(map(len, text.splitlines())) <= 100
    listed = re.search(r"^OPTIONS$(.*?)^EXAMPLES$", page, re.M | re.S)[1]
    assert options == {name for pair in re.findall(r"^ {1,7}(?:(-\w), )?(--[\w-]+)", listed, re.M)
                       for name in pair if name}
    assert complete(f"{command} -") == {name for name in options if name.startswith("--")}
    assert len(examples_in(text)) >= 2 and examples_in(text) == examples_in(page)
    assert re.search(r"^DESCRIPTION\n +\w", page, re.M)


@pytest.mark.parametrize("page", [*COMMANDS, "lastprof"])
def test_pages_name_only_what_exists(page):
    text = (SOURCE / f"cli/manual/{page}.txt").read_text()
    for example in examples_in(text):
        command, rest = re.search(r"lastprof (\w+)(.*?)(?: -- | \| |$)", example).groups()
        assert set(re.findall(r" (--?\w[\w-]*)", rest)) <= options_in_help(command), example
    assert set(re.findall(r"`lastprof-(\w+)`", text)) <= set(COMMANDS)
    documents = re.findall(r"docs/\w+\.md", text)
    assert documents and all((SOURCE / path).exists() for path in documents)


@pytest.mark.parametrize("line, offered", [
    ("re", "record report"),
    ("help rep", "report"),
    ("report prof --fo", "--format"),
    ("export prof --format f", "folded flamegraph"),
    ("export prof --format=p", "pprof"),
    ("report --by rank,li", "rank,line"),
    ("report --across ", "rank thread"),
    ("run --unwind ", "dwarf fp"),
    ("run -m t", "tlb topdown topdown2"),
    ("stat -e cpu-cl", "cpu-clock"),
    ("run -o ", "<dirnames>"),
    ("run --pin core:0 --heap-", "--heap-exact"),
    ("run -o prof -g --dur", "--duration"),
    ("run -F ", ""),
    ("report ", "<default>"),
    ("run -- ./app --fo", "<default>"),
    ("run -g ./app --fo", "<default>"),
])
def test_completion(line, offered):
    assert complete(line) == set(offered.split())


def test_completion_of_the_program():
    assert "sleep" in complete("run -o prof -- slee")


def test_version_names_the_libraries_in_use():
    need("ldd")
    first, *rest = lastprof("--version").stdout.splitlines()
    assert re.fullmatch(r"lastprof \d+\.\d+\.\d+", first)
    libraries = {name: (version, path) for name, version, path in
                 (re.fullmatch(r"  (\S+) +(.*\d.*?) +(/.*)", line).groups() for line in rest)}
    assert set(libraries) >= {"PAPI", "libpfm4", "hwloc", "elfutils", "GLib", "zstd", "zlib",
                              "jansson"}
    loaded = set(map(os.path.realpath, re.findall(r"=> (\S+)", run("ldd", LASTPROF).stdout)))
    assert {path for _, path in libraries.values()} <= loaded
    for name in "PAPI", "elfutils", "zstd", "zlib":
        version, path = libraries[name]
        assert version in Path(path).name


PRINTERS = [
    "--help", "--version", "report --help", "events", "topology", "report REC",
    "report REC --by line --format csv", "annotate REC", "export REC --format callgrind",
    "top REC -n 2 --interval 100ms",
]


def command_line(printer, recording):
    return [LASTPROF, *(recording if word == "REC" else word for word in shlex.split(printer))]


@contextlib.contextmanager
def closed_pipe():
    reader, writer = os.pipe()
    os.close(reader)
    with open(writer, "w") as pipe:
        yield pipe


@pytest.mark.parametrize("printer", PRINTERS)
def test_pipes_and_no_color(printer, shares_recording):
    command = command_line(printer, shares_recording)
    piped = run(*command, env={**os.environ, "TERM": "xterm"})
    assert piped.stdout and "\033" not in piped.stdout + piped.stderr
    assert not re.search(rb"\033\[[\d;]*m", on_terminal(command, NO_COLOR="1"))
    assert b"\033" not in on_terminal(command, TERM="dumb")


def test_a_terminal_does_get_colour(shares_recording):
    assert b"\033[1m" in on_terminal([LASTPROF, "annotate", shares_recording])


@pytest.mark.parametrize("ignored", [False, True], ids=["default", "ignored"])
@pytest.mark.parametrize("printer", PRINTERS)
def test_a_reader_that_left_is_not_complained_of(printer, ignored, shares_recording):
    with closed_pipe() as pipe:
        done = run(*command_line(printer, shares_recording), stdout=pipe, status=None,
                   restore_signals=not ignored)
    assert done.returncode in (-signal.SIGPIPE, 1)
    assert "cannot write" not in done.stderr


@pytest.mark.parametrize("printer", ["report --help", "report REC"])
def test_a_full_disk_is_complained_of(printer, shares_recording):
    with open("/dev/full", "w") as full:
        done = run(*command_line(printer, shares_recording), stdout=full, status=1)
    assert_says(done.stderr, "cannot write")


def test_run_reports_though_the_summary_has_no_reader():
    with closed_pipe() as pipe:
        assert subprocess.run(recorder(SHARES, 100, verb="run"), stderr=pipe).returncode == 0
    assert os.path.getsize("rec/report/index.html") > 0

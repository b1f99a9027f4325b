"""Runs the built lastprof, reads its tables, and knows how much noise a sample count allows."""
import contextlib
import csv
import io
import json
import math
import os
import shutil
import signal
import subprocess
import time
from pathlib import Path

import pytest

SOURCE = Path(__file__).resolve().parents[2]
SOURCES = SOURCE / "tests/programs"
BUILD = Path(os.environ.get("LASTPROF_BUILD", SOURCE / "build")).resolve()
LASTPROF = BUILD / "lastprof"
PROGRAMS = BUILD / "tests/programs"
SHARES = PROGRAMS / "shares"
FAULTS = PROGRAMS / "faults"

# The timer behaves the same on every machine; the default events do not.
TIMER = ("-e", "cpu-clock")
MS = 1_000_000
CPUS = sorted(os.sched_getaffinity(0))
# Only ends a test that hangs. Nothing is asserted about how long anything takes.
PATIENCE_S = 120
# A recorder that crashes still ends with the program's status, and says this.
BROKE_DOWN = "lastprof has broken down"
# Several times, since a binary whose copy runs out of room gives that room back.
FILL_DISK = "for i in 1 2 3 4 5; do cat /dev/zero >>disk/ballast 2>&-; sleep 0.1; done"
# In a shell: whether this is the simulated run.
UNDER_VALGRIND = '[ "${LD_PRELOAD#*vgpreload}" != "$LD_PRELOAD" ]'


def sanitized():
    return b"__asan_init" in LASTPROF.read_bytes()


def run(*command, status=0, **options):
    """Runs a command to its end, and checks its status unless that is None."""
    if "input" not in options:
        options.setdefault("stdin", subprocess.DEVNULL)
    options.setdefault("timeout", PATIENCE_S)
    options.setdefault("stdout", subprocess.PIPE)
    done = subprocess.run([str(word) for word in command], stderr=subprocess.PIPE,
                          encoding="utf-8", errors="surrogateescape", **options)
    assert status in (None, done.returncode), f"{command} gave {done.returncode}:\n{done.stderr}"
    assert BROKE_DOWN not in done.stderr, done.stderr
    return done


def lastprof(*arguments, under=(), **options):
    """`under` is a command that starts lastprof, such as taskset."""
    return run(*under, LASTPROF, *arguments, **options)


def recorder(*command, verb="record", to="rec", events=TIMER, flags=()):
    """The command line that records a command."""
    return [str(word) for word in (LASTPROF, verb, "-o", to, *events, *flags, "--", *command)]


def record(*command, verb="record", to="rec", events=TIMER, flags=(), under=(), **options):
    return run(*under, *recorder(*command, verb=verb, to=to, events=events, flags=flags), **options)


def record_without_loss(*command, to="rec", **options):
    """At a sample for every fault, a recorder that gets no CPU for a moment falls behind. So the
    program must fit a ring, with under 3,000 samples, or wait for the recorder through paced.h."""
    done = record(*command, to=to, **options)
    assert_says(report(to, "host").notes, "none lost")
    return done


@contextlib.contextmanager
def started(command, **options):
    """A command in a session of its own, on pipes. The session does not outlive the block."""
    for stream in "stdin", "stdout", "stderr":
        options.setdefault(stream, subprocess.PIPE)
    with subprocess.Popen(command, start_new_session=True, text=True, **options) as process:
        try:
            yield process
        finally:
            with contextlib.suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)


def wait_until(condition):
    deadline = time.monotonic() + PATIENCE_S
    while not condition():
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.05)


class Table:
    """A report: `columns`, `rows` as dictionaries, and `notes` as one text."""

    def __init__(self, done):
        parsed = json.loads(done.stdout)
        self.columns, self.rows = parsed["columns"], parsed["rows"]
        self.notes = "\n".join(parsed["notes"])
        self.warnings = self.notes + done.stderr

    def __repr__(self):
        return "\n".join([*map(str, self.rows[:12]), self.warnings])

    def where(self, **cells):
        return [row for row in self.rows if all(row[key] == cells[key] for key in cells)]

    def row(self, **cells):
        found = self.where(**cells)
        assert len(found) == 1, f"{len(found)} rows have {cells}:\n{self}"
        return found[0]

    def total(self, column, **cells):
        return sum(row[column] for row in self.where(**cells))

    def values(self, column):
        return [row[column] for row in self.rows]


def report(recording="rec", by="function", *flags, **options):
    return Table(lastprof("report", recording, "--by", by, "--format", "json", *flags, **options))


def parse_csv(text):
    """The rows as dictionaries; every row must have as many cells as the header."""
    header, *rows = csv.reader(io.StringIO(text, newline=""), strict=True)
    assert all(len(row) == len(header) for row in rows)
    return [dict(zip(header, row)) for row in rows]


def sample_file(recording="rec"):
    (path,) = Path(recording).glob("*.lpjob/*.lprec")
    return path


def contents(folder):
    return {str(path.relative_to(folder)): path.read_bytes()
            for path in Path(folder).rglob("*") if path.is_file()}


def line_of(source, mark):
    """The number of the line in tests/programs that has the comment `line: MARK`."""
    lines = (SOURCES / source).read_text().splitlines()
    (number,) = (i for i, text in enumerate(lines, 1) if f"line: {mark}" in text)
    return number


def need(*programs):
    for program in programs:
        if not shutil.which(program):
            pytest.skip(f"{program} is not installed")


def on_small_disk():
    """A prefix that mounts 16 MiB at `disk` for a command, and then copies disk/rec to `rec`."""
    private = ("unshare", "--map-root-user", "--mount")
    if run(*private, "mount", "-t", "tmpfs", "tmpfs", ".", status=None).returncode:
        pytest.skip("this user cannot mount a small file system in a namespace")
    os.mkdir("disk")
    script = 'mount -t tmpfs -o size=16m tmpfs disk; "$@"; end=$?; cp -r disk/rec .; exit $end'
    return *private, "sh", "-c", script, "sh"


def compile_program(compiler, source, *flags, to="./program"):
    need(compiler)
    run(compiler, "-O2", "-I", SOURCES, *flags, SOURCES / source, "-o", to)
    return Path(to).resolve()


class NearMiss(AssertionError):
    """The one failure after which a test is run again, once; pytest.ini names it."""


class Noisy:
    """Like pytest.approx, for a figure that sampling or the machine's timing moves.

    A figure outside the tolerance but within twice that is a near miss, which chance can explain.
    One that is further off is simply unequal."""

    def __init__(self, expected, rel=0, abs=0):
        self.expected = expected
        self.tolerance = rel * expected + abs

    def __repr__(self):
        return f"{self.expected:.6g} ± {self.tolerance:.3g}"

    def __eq__(self, found):
        if found is None:  # an empty cell is no matter of chance
            return False

        error = abs(found - self.expected)
        if self.tolerance < error <= 2 * self.tolerance:
            raise NearMiss(f"{found:.6g} is not {self}")
        return error <= self.tolerance


def about(count, period):
    """A count estimated from samples, within four standard deviations of a Poisson process.

    Sampling at a fixed period is steadier than that, which leaves room for a busy machine."""
    return Noisy(count, abs=(4 * math.sqrt(count / period) + 2) * period)


def about_percent(percent, samples):
    """A share of this many samples, within four standard deviations."""
    return Noisy(percent, abs=4 * math.sqrt(percent * (100 - percent) / samples))


def between(low, high):
    return Noisy((low + high) / 2, abs=(high - low) / 2)


def stolen_ns():
    """The time for which a hypervisor has kept this machine's CPUs waiting, all together."""
    return int(Path("/proc/stat").read_text().split()[8]) * 1000 * MS // os.sysconf("SC_CLK_TCK")


def counted_time(ms, stolen, rel=0.03):
    """What task-clock counts of BURN_MS: it includes stolen time, and the thread's clock not."""
    unseen_steal = 1000 * MS // os.sysconf("SC_CLK_TCK")  # /proc/stat counts whole ticks
    return between((1 - rel) * ms * MS, (1 + rel) * ms * MS + stolen + unseen_steal)


def assert_says(text, *words):
    """Messages are checked by key words, in any letter case, so that they can be reworded."""
    for word in words:
        assert str(word).lower() in text.lower(), f"no '{word}' in:\n{text}"


def assert_known_shares(recording="rec", source="shares.c", path=None):
    """The recording is of `shares`, with 60, 30 and 10 percent on the marked lines."""
    table = report(recording, "line")
    for function, percent in ("sixty", 60), ("thirty", 30), ("ten", 10):
        row = table.row(file=str(path or SOURCES / source), line=line_of(source, function))
        assert row["function"].split("::")[-1] == function
        assert row["percent"] == about_percent(percent, table.total("cpu_clock_samples"))

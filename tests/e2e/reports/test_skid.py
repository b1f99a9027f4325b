"""Made-up samples in code of both architectures, and the instructions that they are charged to."""
import os
import shutil
from pathlib import Path

import pytest
from crafted import (CHUNK, COUNT, ENCODING, END, EVENT, FRAME, MODULE, RUN, THREAD, chunk, put,
                     samples, write)
from harness import PROGRAMS, SOURCES, assert_says, line_of, need, record, report, run

HARDWARE, SOFTWARE = 0, 1
SAMPLED, EXACT = 0, 2
WHOLE_STACK, FIRST_FRAME = 1, 8
# column: name, unit, type, precision, source
EVENTS = {
    "cycles": ("cycles", "cycles", HARDWARE, 0, SAMPLED),
    "cpu_clock": ("cpu-clock", "ns", SOFTWARE, 0, SAMPLED),
    "cache_misses": ("cache-misses", None, HARDWARE, 0, SAMPLED),
    "walks": ("DTLB_LOAD_MISSES:WALK_COMPLETED", None, HARDWARE, 0, SAMPLED),
    "branch_misses": ("branch-misses", None, HARDWARE, 0, SAMPLED),
    "fetches": ("iTLB-load-misses", None, HARDWARE, 0, SAMPLED),
    "precise_misses": ("l1d-misses", None, HARDWARE, 2, SAMPLED),
    "page_faults": ("page-faults", None, SOFTWARE, 0, SAMPLED),
    "exact": ("exact", None, SOFTWARE, 0, EXACT),
}
TIME = ["cycles", "cpu_clock", "fetches"]
MEMORY = ["cache_misses", "walks"]
STAY = ["precise_misses", "page_faults", "exact"]


class Code:
    """One of tests/programs/skid, linked so that a label's address is its offset in the file."""

    def __init__(self, architecture, folder):
        tools = f"{architecture}-linux-gnu-"
        if not shutil.which(tools + "gcc"):
            pytest.skip(f"{tools}gcc is not installed")
        self.path = folder / architecture
        run(tools + "gcc", "-g", "-nostdlib", "-shared", SOURCES / f"skid/{architecture}.s",
            "-Wl,-Bsymbolic", "-o", self.path)
        symbols = [line.split() for line in run(tools + "nm", self.path).stdout.splitlines()]
        self.offsets = {words[2]: int(words[0], 16) for words in symbols if len(words) == 3}
        # Labels within a function would be taken for functions.
        run(tools + "strip", "--keep-section=.debug_*", "-K", "_start", "-K", "walk", "-K", "fill",
            self.path)

    def sample(self, label, shift=0, stack=0):
        """Records seven of every event there."""
        second = 10**9
        records = [put(CHUNK, 0, second, second),
                   put(RUN, "job", "0", "app", "host", "Linux", "CPU", "0", 0, 0, None, 0, 0, None,
                       None, 1, None, "dwarf" if stack else None),
                   put(THREAD, 1, 1, 9, 9, 0, "app"),
                   put(MODULE, 1, str(self.path), None, None, self.path.stat().st_mtime_ns),
                   put(FRAME, FIRST_FRAME, WHOLE_STACK, 1, self.offsets["after_call"] - 1),
                   put(END, second, 0, 0, second)]
        for number, (column, (name, unit, kind, precise, source)) in enumerate(EVENTS.items()):
            records += [put(EVENT, number, name, column, unit, "sum", None, None, 1, source),
                        put(ENCODING, number, 0, name, None, kind, number, 0, 0, 1, precise),
                        put(COUNT, number, 0, 7, second, second),
                        samples(dict(event=number, thread=1, module=1, weight=1, copies=6,
                                     offset=self.offsets[label] + shift, stack=stack))]
        write(chunk(b"".join(records)))

    def charged(self, **options):
        """The label that has all of each event."""
        labels = {offset: label for label, offset in self.offsets.items()}
        table = report(by="address", **options)
        found = {}
        for column in EVENTS:
            (row,) = [row for row in table.rows if row[column]]
            assert row[column] == 7
            found[column] = labels.get(int(row["address"], 16))
        return found


@pytest.fixture(scope="module", params=["x86_64", "aarch64"])
def code(request, tmp_path_factory):
    return Code(request.param, tmp_path_factory.mktemp("skid"))


def expected(sampled, time, memory, branch):
    return {**dict.fromkeys(TIME, time), **dict.fromkeys(MEMORY, memory), "branch_misses": branch,
            **dict.fromkeys(STAY, sampled)}


@pytest.mark.parametrize("sampled, time, memory, branch", [
    ("spill", "load", "load", "latch"),
    ("choice", "test", "load", "latch"),
    ("then", "choice", "load", "choice"),
    ("later", "choice", "load", "choice"),
    ("last", "later", "load", "choice"),
    ("join", "choice", "load", "choice"),
    ("top", "latch", "load", "latch"),
    ("done", "latch", "load", "latch"),
    ("after_call", "call", "call", "call"),
])
def test_each_event_goes_to_its_culprit(code, sampled, time, memory, branch):
    code.sample(sampled)
    assert code.charged() == expected(sampled, time, memory, branch)
    assert "skid" not in report(by="line").notes.lower()


def test_a_functions_start_goes_to_its_caller_if_that_is_known(code):
    code.sample("walk")
    assert code.charged() == expected("walk", "walk", "walk", "walk")

    code.sample("walk", stack=FIRST_FRAME)
    assert code.charged() == expected("walk", "call", "call", "call")
    for key in "function", "symbol":
        assert report(by=key).row(**{key: "_start"})["cycles"] == 7


def test_a_fill_is_interrupted_midway(tmp_path):
    code = Code("x86_64", tmp_path)
    code.sample("string")
    assert code.charged()["cycles"] == "string"


def test_samples_stay_where_no_instruction_starts(code):
    code.sample("load", shift=1)
    table = report(by="address")
    assert table.row(address=hex(code.offsets["load"] + 1))["cycles"] == 7
    assert_says(table.notes, "skid", "100%")


def test_samples_stay_without_a_decoder(tmp_path):
    code = Code("aarch64", tmp_path)
    code.sample("spill")
    bare = {**os.environ, "PATH": "/none"}
    assert set(code.charged(env=bare).values()) == {"spill"}
    assert_says(report(by="line", env=bare).notes, "skid", "objdump")


@pytest.mark.parametrize("stall", ["chase", "lookup", "divide", "choose"])
def test_the_stalling_line_leads(stall):
    summary = record(PROGRAMS / "stalls", stall, 300, verb="run").stderr
    line = line_of("stalls.c", stall)
    rows = report("rec", "line", "--where", f"function={stall}").rows
    assert rows[0]["line"] == line
    assert rows[0]["cpu_clock"] > 0.5 * sum(row["cpu_clock"] for row in rows)
    assert f"stalls.c:{line}" in summary
    assert "skid" not in (summary + Path("rec/report/lines.svg").read_text()).lower()


def test_a_fortran_statement_leads_its_loop():
    if not shutil.which("gfortran"):
        pytest.skip("gfortran is not installed")
    run("gfortran", "-O2", "-g", SOURCES / "skid/rows.f90", "-o", "rows")
    record("./rows")
    assert report(by="line").rows[0]["line"] == line_of("skid/rows.f90", "strided")


def test_an_instruction_without_a_line_takes_its_neighbours():
    """Clang gives the jump through a table, and the load before it, line 0."""
    if not shutil.which("clang"):
        pytest.skip("clang is not installed")
    run("clang", "-O2", "-g", "-D_GNU_SOURCE", SOURCES / "stalls.c", "-o", "stalls")
    record("./stalls", "choose", 300)
    table = report("rec", "line", "--where", "function=choose")
    assert None not in table.values("line")
    assert table.rows[0]["line"] == line_of("stalls.c", "choose")


def test_a_loop_without_lines_is_not_put_on_the_signature():
    """Clang merges the two divisions, which leaves only the loop's test with a line."""
    need("clang")
    Path("merged.c").write_text("""__attribute__((noinline)) double merged(double x) {
        for (long i = 0; i < 30000000; i++)
            if (x > 2)
                x = 3 / x + 1;
            else
                x = 5 / x + 1;
        return x;
    }
    int main(int count, char **words) { return merged(count) < 0; }""")
    run("clang", "-O2", "-g", "merged.c", "-o", "merged")
    record("./merged")
    assert report("rec", "line").rows[0]["line"] in range(2, 7)
    assert report("rec", "loop").rows[0]["loop"].endswith("merged.c:2-6")

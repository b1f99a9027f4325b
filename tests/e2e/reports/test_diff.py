"""diff: matching rows, the gate, its files, and scaling studies."""
import sys
from pathlib import Path
from xml.etree import ElementTree

import pytest

from harness import (BUILD, FAULTS, MS, PROGRAMS, SHARES, SOURCES, Noisy, Table, about,
                     assert_known_shares, assert_says, lastprof, line_of, need, parse_csv, record,
                     run, started)

STENCIL = BUILD / "examples/stencil"
CHANGE = PROGRAMS / "change"
GATE = ("--fail-above", 5)


def diff(*arguments, **options):
    return Table(lastprof("diff", *arguments, "--format", "json", **options))


@pytest.mark.parametrize("flags, size", [(("-F", 5000), (1024, 20)), (("--simulate",), (1024, 2))])
def test_the_slow_example_fails_the_gate(flags, size):
    if "--simulate" in flags:
        need("valgrind")
    for variant in "slow", "fast":
        record(STENCIL, *size, variant, to=variant, flags=flags)
    assert_says(lastprof("diff", "fast", "slow", *GATE, status=3).stderr, "failed", "sweep_columns")
    first = diff("slow", "fast", "--by", "loop", *GATE, "--where", "activity=compute").rows[0]
    assert (first["function"], first["verdict"]) == ("sweep_columns", "better")
    assert "stencil.c:" in first["loop"]


def test_the_same_code_on_a_noisy_machine_is_no_regression():
    record(SHARES, 300, to="quiet")
    with started([sys.executable, "-c", "x = bytearray(1 << 24)\nwhile True: x = x[::-1]"]):
        record(SHARES, 300, to="noisy")
    record(SHARES, 390, to="on a slower clock")
    for name in "quiet", "noisy", "on a slower clock":
        assert_known_shares(name)
    for new in "noisy", "on a slower clock":
        table = diff("quiet", new)
        assert set(table.values("verdict")) == {"within noise"}
        assert_says(table.notes, "only sampling noise")
    assert lastprof("diff", "quiet", "noisy", *GATE, status=None).returncode in (0, 1)
    assert_says(diff("quiet", "on a slower clock", *GATE, status=1).notes, "One run a side")


def test_repeats_decide_and_survive_a_merge():
    record(SHARES, 200, to="base", flags=("--repeat", 10, "-F", 5000))
    lastprof("merge", "base", "-o", "merged")
    # Few runs would leave Welch's test so few degrees of freedom that one odd run decides.
    for name in "abcdefgh":
        record(SHARES, 280, to=name, flags=("-F", 5000))
    table = diff("merged", *(f"--new={name}" for name in "abcdefgh"), *GATE, status=3)
    row = table.row(function="sixty")
    assert row["cpu_clock_base"] == about(120 * MS, MS / 5) and row["verdict"] == "worse"
    assert row["cpu_clock_change_low"] < row["cpu_clock_change"] < row["cpu_clock_change_high"]
    assert_says(table.notes, "10 base and 8 new runs", "in sixty")


def test_two_percent_more_instructions_fail_a_simulated_gate():
    need("valgrind")
    for name, second in ("base", 4000), ("same", 4000), ("more", 4200):
        record(CHANGE, 4000, second, 2000, to=name, flags=("--simulate",))
    lastprof("diff", "base", "same", "--fail-above", 1)
    table = diff("base", "more", "--fail-above", 1, status=3)
    assert table.rows[0]["function"] == "second"
    assert table.rows[0]["instructions_sim_change"] == pytest.approx(5, abs=0.01)
    assert_says(table.notes, "instructions_sim in second", "total instructions_sim")
    record(CHANGE, 4000, 4000, 2000, to="timed")
    assert_says(lastprof("diff", "base", "timed", *GATE, status=1).stderr, "only one", "simulated")


@pytest.mark.parametrize("keeps_source", [False, True])
def test_rows_match_after_a_move_a_renaming_and_an_edit(keeps_source):
    need("cc")
    text = (SOURCES / "shares.c").read_text()
    edited = "\n" * 7 + text
    if keeps_source:
        edited = edited.replace("    BURN_MS(ms * 6", "    /* one */\n\n    BURN_MS(ms * 6")
    for name, source in ("old", text), ("new", edited):
        Path(name).mkdir()
        Path(name, f"{name}.c").write_text(source)
        run("cc", "-O2", "-g", "-I", SOURCES, f"{name}.c", "-o", name, cwd=name)
        record(f"{name}/{name}", 200, to=f"{name}.rec", verb="run" if keeps_source else "record")
        Path(name, f"{name}.c").unlink()
    shifted = line_of("shares.c", "sixty") + 7 + 2 * keeps_source
    for keys, cells, ms in [("function", {"function": "sixty"}, 120),
                            ("line", {"function": "sixty", "line": shifted}, 120),
                            ("module", {"module": str(Path("new/new").resolve())}, 200),
                            ("thread", {"thread": 0, "command": "new"}, 200)]:
        row = diff("old.rec", "new.rec", "--by", keys).row(**cells)
        assert [row["cpu_clock_base"], row["cpu_clock_new"]] == [about(ms * MS, MS)] * 2


def test_counts_are_a_side():
    for name, n in ("base", 500), ("new", 1500):
        lastprof("stat", "-e", "page-faults", "--repeat", 8, "--save", name, "--", FAULTS, n)
    gate = *GATE, "--event", "page-faults"
    (row,) = diff("base", "new", *gate, status=3).rows
    assert row["page_faults_new"] - row["page_faults_base"] == pytest.approx(4000, abs=20)
    record(FAULTS, 500, to="sampled", events=("-e", "page-faults@7"))
    assert diff("new", "sampled", *gate).rows[0]["verdict"] == "better"
    assert_says(lastprof("diff", "base", "new", "--by", "line", status=1).stderr, "only the counts")


def test_what_cannot_be_compared_is_an_error():
    record(SHARES, 50, to="timed")
    record(SHARES, 50, to="both", events=("-e", "cpu-clock,page-faults"))
    record(SHARES, 10, to="faults", events=("-e", "page-faults@1"))
    assert_says(lastprof("diff", "timed", "faults", status=1).stderr,
                "no event in common", "cpu_clock", "page_faults")
    assert_says(diff("timed", "both").notes, "events differ", "page_faults")
    for arguments, words in [(("timed", "both", "--event", "page-faults"), "in common"),
                             (("faults", "faults"), "--event"),
                             (("timed", "both", "--where", "function=none"), "cannot compare"),
                             (("timed", "absent"), "absent")]:
        assert_says(lastprof("diff", *arguments, *GATE, status=1).stderr, words)
    lastprof("diff", "faults", "faults", "--event", "page-faults", *GATE)


@pytest.mark.parametrize("arguments", [
    "a", "a b c", "--base a", "a b --new c", "a b --fail-above much", "a b --fail-above -1",
    "a b --by nothing", "a b --weak", "--scaling a", "--scaling a b --fail-above 5",
    "--scaling a b --workers 1"])
def test_wrong_usage(arguments):
    assert lastprof("diff", *arguments.split(), status=2).stdout == ""


def drawn_text(path):
    return " ".join(ElementTree.parse(path).getroot().itertext())


def test_formats_and_plots_keep_names_as_text():
    need("gnuplot")
    odd = "a|b <i> `touch ran`'"
    record(SHARES, 100, to="base", flags=("-g",))
    record(SHARES, 300, to=odd, flags=("-g",))
    rows = parse_csv(lastprof("diff", "base", odd, "--format", "csv", "-o", "out").stdout)
    assert (rows[0]["function"], rows[0]["verdict"]) == ("sixty", "worse")
    assert parse_csv(Path("out/diff.csv").read_text()) == rows
    assert_says(drawn_text("out/diff.svg"), "sixty", "worse", odd)
    flame = drawn_text("out/flamegraph.svg")
    assert_says(flame, "before", "after", "worse")
    assert flame.count("thirty_caller\n") == 2 and not Path("out/ran").exists()
    record("sh", "-c", "exit 1", to=f"{odd} failed", status=1)
    done = lastprof("diff", "base", f"{odd} failed", *GATE, "--format=markdown", status=1)
    assert_says(done.stdout, "| better | sixty", "cannot compare", r"a\|b \<i\> \`touch ran\`")


def test_scaling_names_what_stops_it():
    need("gnuplot")
    for threads in 1, 2, 4:
        record(PROGRAMS / "amdahl", threads, 100, to=f"t{threads}", flags=("-F", 5000))
    table = diff("--scaling", "t4", "t1", "t2", "-o", "out")
    assert table.values("workers")[:3] == [1, 2, 4]
    for function, speedup, cause in [("serial", 1, "serial"), ("repeated", 1, "more work")]:
        row = table.row(function=function, workers=4)
        assert (row["speedup"], row["cause"]) == (Noisy(speedup, rel=0.25), cause)
    assert table.row(function="parallel", workers=4)["efficiency"] == Noisy(1, rel=0.25)
    assert_says(table.notes, "serial stops scaling")
    assert_says(drawn_text("out/scaling.svg"), "parallel", "Efficiency")
    fallen, = (note for note in table.notes.splitlines() if "What falls most" in note)
    assert fallen in " ".join(drawn_text("out/scaling_efficiency.svg").split())
    weak = diff("--scaling", "t1", "t4", "--weak", "--workers", "2,8")
    assert weak.row(function="repeated", workers=8)["efficiency"] == Noisy(1, rel=0.25)
    assert_says(lastprof("diff", "--scaling", "t2", "t2", status=1).stderr, "2 workers")


def test_sides_cut_to_different_lengths_are_not_judged():
    record(SHARES, 100, to="whole")
    record(SHARES, 600, to="short", flags=("--duration", "100ms"))
    record(SHARES, 600, to="same", flags=("--delay", "100ms", "--duration", "100ms"))
    record(SHARES, 600, to="long", flags=("--duration", "200ms"))
    for base, new in ("whole", "short"), ("long", "short"):
        assert_says(diff(base, new, *GATE, status=1).notes, "cannot compare", "short", "0.1 s")
    assert "covers" not in diff("short", "same").notes


def test_a_range_of_periods_that_is_partly_gone_is_not_judged():
    record("sh", "-c", "sleep 1; exit 7", flags=("--rotate", "100ms", "--keep", 2), status=7)
    assert_says(diff("rec@1-999", "rec@1-999", *GATE, status=1).notes, "only the periods")


def test_one_run_a_side_gives_no_verdict_on_waiting():
    for name, seconds in ("base", 0.02), ("new", 0.3):
        record("sleep", seconds, to=name, flags=["--off-cpu"])
    arguments = "base", "new", "--by", "total", "-e", "off_cpu_ns"
    (row,) = diff(*arguments).rows
    assert row["off_cpu_ns_new"] >= 295 * MS
    assert row["off_cpu_ns_change_low"] is None and row["verdict"] is None
    assert_says(lastprof("diff", *arguments, *GATE, status=1).stderr, "--repeat")


def test_the_interval_of_a_sampled_heap_follows_from_its_draws():
    Path("blocks.c").write_text("#include <stdlib.h>\nvoid *volatile block;\n"
                                "int main(void) { for (int i = 0; i < 262144; i++) "
                                "block = malloc(100); }")
    need("gcc")
    run("gcc", "blocks.c", "-o", "blocks")
    for name in "base", "new":
        record("./blocks", to=name, flags=["--heap"])
    row = diff("base", "new", "-e", "alloc_bytes").row(function="main")
    # 200 draws a side make it 20 points either way.
    for column in "alloc_bytes", "alloc_count", "leaked_bytes":
        assert 25 < row[f"{column}_change_high"] - row[f"{column}_change_low"] < 60


def test_scaling_names_the_lock_that_makes_workers_take_turns():
    for threads in 1, 4:
        record(PROGRAMS / "turns", threads, to=f"t{threads}", flags=["--locks"])
    assert_says(diff("--scaling", "t1", "t4").notes,
                f"take_turn (turns.c:{line_of('turns.c', 'waits')})")

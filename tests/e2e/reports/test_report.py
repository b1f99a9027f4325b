"""Keys, filters, order and formats of `report`."""
import os
import re
import shlex
import shutil

import pytest

from foreign_code import as_aarch64
from harness import (CPUS, FAULTS, LASTPROF, PROGRAMS, SHARES, SOURCES, assert_says, lastprof,
                     line_of, need, parse_csv, record, report, run)

KEYS = {
    "function": "function file module",
    "symbol": "symbol module",
    "line": "file line function module",
    "file": "file",
    "module": "module",
    "address": "address module",
    "thread": "thread tid process command host",
    "process": "process command host",
    "host": "host",
    **{key: f"{key} host" for key in ["cpu", "core", "l3", "numa", "package"]},
}
COUNTS = ["cpu_clock", "cpu_clock_samples", "page_faults", "page_faults_samples"]


@pytest.fixture(scope="module")
def mixed(tmp_path_factory):
    """Two events over several processes, threads, CPUs and modules."""
    folder = tmp_path_factory.mktemp("mixed") / "rec"
    record("sh", "-ec", f'"$0" 300; "$1" 2000; "$2" 30 {CPUS[0]} {CPUS[-1]}; "$3" 30', SHARES,
           FAULTS, PROGRAMS / "threads", PROGRAMS / "foreign",
           to=folder, events=("-e", "cpu-clock,page-faults@7"))
    return folder


@pytest.fixture(scope="module")
def functions(mixed):
    return report(mixed)


@pytest.mark.parametrize("by", [*KEYS, "thread,line", "cpu,symbol,file", ",".join(KEYS)])
def test_rows_add_up_equally_under_every_key(mixed, functions, by):
    table = report(mixed, by)
    key_columns = {column for key in by.split(",") for column in KEYS[key].split()}
    assert set(table.columns[:len(key_columns)]) == key_columns
    assert len(set(table.columns)) == len(table.columns)
    assert len({tuple(row[key] for key in key_columns) for row in table.rows}) == len(table.rows)
    for column in COUNTS:
        assert table.total(column) == functions.total(column) > 0
    assert table.total("percent") == pytest.approx(100, abs=0.005 * len(table.rows))


def test_addresses_are_those_of_the_elf_file(mixed):
    start, size = re.search(r"^(\w+) (\w+) T sixty$", run("nm", "-S", SHARES).stdout, re.M).groups()
    addresses = report(mixed, "address", "--where", "function=sixty").values("address")
    assert addresses
    for address in addresses:
        assert address.startswith("0x") and 0 <= int(address, 16) - int(start, 16) < int(size, 16)


def test_unmeasured_is_empty_and_unseen_is_zero(mixed, functions):
    unmeasured = ["cycles", "instructions", "cache_misses", "branch_misses", "ipc", "ipc_low",
                  "ipc_high", "cache_mpki", "branch_mpki"]
    row = functions.row(function="ten")
    assert [row[column] for column in unmeasured] == [None] * len(unmeasured)
    assert row["page_faults"] == row["page_faults_samples"] == 0


@pytest.mark.parametrize("filters, wanted", [
    (["function=sixty"], {"sixty"}),
    (["function=t*", "module=*/shares"], {"thirty", "ten"}),
    (["symbol=thirty_caller", "file=*/shares.c"], {"thirty"}),
    ([f"line={line_of('shares.c', 'sixty')}-{line_of('shares.c', 'thirty')}", "file=*/shares.c"],
     {"sixty", "thirty"}),
    (["thread=1-2", "function=*worker"], {"first_worker", "second_worker"}),
    (["function=nothing_like_it"], set()),
])
def test_where(mixed, filters, wanted):
    table = report(mixed, "function", *(f"--where={text}" for text in filters))
    # A stray sample may fall into the inlined helpers of work.h.
    seldom_sampled = {"has_time_left", "thread_ns", "wall_ns", "thirty_caller"}
    assert set(table.values("function")) - seldom_sampled == wanted


def test_where_on_a_key_that_is_not_shown(mixed):
    for row in report(mixed, "cpu").rows:
        table = report(mixed, "module", "--where", f"cpu={row['cpu']}")
        assert table.total("cpu_clock") == row["cpu_clock"]


def test_hottest_first(functions):
    assert functions.values("cpu_clock") == sorted(functions.values("cpu_clock"), reverse=True)


def test_sort_then_top(mixed):
    table = report(mixed, "function", "--sort", "page_faults", "--top", 2)
    assert table.values("function") == ["many", "few"]


def test_sort_by_a_key_ascends(mixed):
    pids = report(mixed, "process", "--sort", "process").values("process")
    assert len(pids) >= 4 and pids == sorted(pids)


def test_top_leaves_shares_alone(mixed, functions):
    assert report(mixed, "function", "--top", 3).rows == functions.rows[:3]


def test_csv_and_json_hold_the_same(mixed):
    table = report(mixed, "thread,line")
    rows = parse_csv(lastprof("report", mixed, "--by", "thread,line", "--format", "csv").stdout)
    assert list(rows[0]) == table.columns
    for text_row, row in zip(rows, table.rows, strict=True):
        for column, value in row.items():
            if isinstance(value, (int, float)):
                assert float(text_row[column]) == pytest.approx(value, rel=1e-4)
            else:
                assert text_row[column] == (value or "")


def test_notes_go_where_the_format_has_room():
    run("strip", SHARES, "-o", "bare_app")
    record("./bare_app", 50)
    (note,) = (note for note in report().notes.splitlines() if "bare_app" in note)
    as_csv = lastprof("report", "rec", "--by", "function", "--format", "csv")
    as_table = lastprof("report", "rec", "--by", "function")
    assert len(parse_csv(as_csv.stdout)) == len(report().rows)
    assert note in " ".join(as_csv.stderr.split())
    assert note in " ".join(as_table.stdout.split()) and as_table.stderr == ""


def test_table_is_the_default_format(shares_recording):
    text = lastprof("report", shares_recording, "--by", "line").stdout
    assert text.index("percent") < text.index("sixty") < text.index("thirty") < text.index(" ten")


def test_summary_fits_a_screen_and_leads_with_the_answer(mixed):
    text = lastprof("report", mixed).stdout
    assert max(map(len, text.splitlines())) <= 100 and len(text.splitlines()) <= 50
    assert text.index("sixty") < text.index("thirty") < text.rindex("samples")
    assert_says(text, "exit 0", "--format full")
    assert len(text.split("\n\n")[-1].splitlines()) <= 3
    assert_says(lastprof("report", mixed, "--format", "full").stdout, "exit 0", "system time")
    assert not re.search(r"\b(nan|inf)\b", text)


@pytest.mark.parametrize("options", [
    "--by function", "--by line", "--by loop", "--by symbol,address", "--by thread,cpu,line",
    "--by time,file", "--by rank", "--by line --across thread"])
def test_piped_table_shows_only_what_says_something(mixed, options):
    *blocks, notes = lastprof("report", mixed, *options.split()).stdout.split("\n\n")
    assert blocks and len(notes.splitlines()) <= 3

    for block in blocks:
        header, *rows = (re.split("  +", line.strip()) for line in block.splitlines())
        assert {len(row) for row in rows} == {len(header)}
        assert all(set(column) != {"-"} for column in zip(*rows))
        assert not any(cell.startswith("/") for row in rows for cell in row)
        assert not re.search(r"\d,\d{3},\d{3}", block) or "cpu_clock" not in header
    assert max(len(line) for text in (*blocks, notes) for line in text.splitlines()) <= 120


def test_text_and_plots_count_the_same_samples(mixed):
    (count,) = re.findall(r"([\d,]+) samples\b.*lost", lastprof("report", mixed).stdout)
    lastprof("plot", mixed, "-o", "plots")
    with open("plots/functions.gp") as script:
        assert f" {count} samples" in script.read()


def test_file_is_the_full_path(mixed):
    assert str(SOURCES / "shares.c") in report(mixed, "file").values("file")


def test_slow_work_shows_progress_only_on_a_terminal(shares_recording, tmp_path):
    need("script", "objdump")
    slow = tmp_path / "objdump"
    slow.write_text(f'#!/bin/sh\nsleep 1.5; exec {shutil.which("objdump")} "$@"\n')
    slow.chmod(0o755)
    env = {**os.environ, "PATH": f"{tmp_path}:{os.environ['PATH']}", "TERM": "xterm"}
    command = shlex.join([str(LASTPROF), "report", as_aarch64(shares_recording), "--by", "loop",
                          "--where", "function=sixty"])
    shown = run("script", "-qec", command, "/dev/null", env=env).stdout
    progress, _, table = shown.rpartition("\033[K")
    assert "looking up the samples, 1 s" in progress and "sixty" in table
    assert "\033" not in run("sh", "-c", command, env=env).stderr


def test_narrow_terminal_keeps_the_keys_in_sight(shares_recording):
    need("script")
    command = shlex.join(map(str, [LASTPROF, "report", shares_recording, "--by", "function"]))
    narrow = run("script", "-qec", f"stty cols 64; {command}", "/dev/null").stdout
    assert narrow.split()[:3] == ["percent", "seconds_est", "function"]
    assert_says(narrow, "sixty", "more column", "--format full")
    assert max(map(len, narrow.splitlines())) <= 64
    assert "cpu_clock_samples" in run("sh", "-c", command).stdout.splitlines()[0]


def test_where_takes_a_list_of_names(shares_recording):
    table = report(shares_recording, "function", "--where", "function=sixty, ten")
    assert table.values("function") == ["sixty", "ten"]

"""What the options of `record` change."""
import os
import re
import socket

import pytest

import pmu_machine
from harness import FAULTS, MS, SHARES, about, assert_says, lastprof, record, report, sample_file


def period(row, event):
    return row[event] / row[f"{event}_samples"]


@pytest.mark.parametrize("options, period_ns", [
    ("-e cpu-clock", MS),
    ("-e cpu-clock -F 4000", MS / 4),
    ("-e cpu-clock -F 250", 4 * MS),
    ("-e cpu-clock -c 500000", MS / 2),
    ("-e cpu-clock@2000000 -F 4000", 2 * MS),
    ("-e CPU-Clock@2000000 -c 500000", 2 * MS),
])
def test_rate_changes_the_samples_but_not_the_estimate(options, period_ns):
    record(SHARES, 400, events=options.split())
    row = report().row(function="sixty")
    assert period(row, "cpu_clock") == pytest.approx(period_ns, rel=0.02)
    assert row["cpu_clock"] == about(240 * MS, period_ns)


def test_other_events_scale_with_the_rate():
    periods = []
    for rate in 500, 2000:
        record(FAULTS, 3000, to=rate, events=("-e", "cpu-clock,page-faults", "-F", rate))
        periods.append(period(report(rate).row(function="many"), "page_faults"))
    # Both are rounded to primes.
    assert periods[0] / periods[1] == pytest.approx(4, rel=0.15)


def test_labels_name_columns_and_the_first_event_gives_percent():
    record(FAULTS, 2000, events=("-e", "often=page-faults@7", "-e", "seldom=page-faults@101"))
    table = report()
    row = table.row(function="many")
    assert (period(row, "often"), period(row, "seldom")) == (7, 101)
    assert row["often"] == about(6000, 7) and row["seldom"] == about(6000, 101)
    assert row["percent"] == pytest.approx(100 * row["often"] / table.total("often"), abs=0.01)


def test_default_events_suit_the_machine():
    done = record(SHARES, 200, events=(), verb="run")
    row = report().row(function="sixty")
    if pmu_machine.can_count() == "hardware":
        assert row["cycles"] > 0 and row["instructions"] > 0
    else:
        assert row["cpu_clock"] == about(120 * MS, MS) and "page_faults" in row
        assert row["cycles"] is row["ipc"] is None
        assert_says(done.stderr, "counters", "cpu_clock")
        for strict in ["--require-counters"], ["-e", "cycles"]:
            assert_says(record("true", to="strict", events=strict, status=125).stderr, "cycles")


def test_delay_skips_start_up():
    # The shell sleeps through the delay, so what runs before and after it is known on any machine.
    record("sh", "-c", '"$0" 10; sleep 2.5; exec "$1" 200', FAULTS, SHARES,
           events=("-e", "cpu-clock,page-faults@1"), flags=("--delay", "1500ms"))
    table = report()
    assert not table.where(function="many")
    assert table.row(function="sixty")["cpu_clock"] == about(120 * MS, MS)


def test_code_mapped_during_the_delay_has_names():
    record(SHARES, 1000, flags=("--delay", "0.1"))
    table = report()
    assert table.row(function="ten")["cpu_clock"] == about(100 * MS, MS)


def test_delay_longer_than_the_run():
    done = record(SHARES, 50, flags=("--delay", "10m"), verb="run")
    assert report().rows == []
    assert_says(done.stderr, "no samples")


def test_max_size_thins_samples_and_keeps_totals():
    # `few` runs last: a recorder that stopped at the limit would not have it.
    record(FAULTS, 500_000, events=("-e", "page-faults@2"), flags=("--max-size", "64K"))
    assert sample_file().stat().st_size <= 64 * 1024
    table = report()
    assert_says(table.notes, "--max-size")
    assert table.total("page_faults_samples") < 1_000_000
    # At this rate a recorder on a busy machine falls behind, and says by how much.
    lost = re.search(r"([\d,]+) lost", table.notes)
    lost = 2 * int(lost[1].replace(",", "")) if lost else 0
    for function, faults in ("many", 1_500_000), ("few", 500_000):
        row = table.row(function=function)
        made_up = min(row["page_faults"] + lost, max(faults, row["page_faults"]))
        assert made_up == about(faults, period(row, "page_faults"))


def test_default_folder_is_new_for_each_run():
    for _ in range(2):
        lastprof("record", "--", SHARES, 10)
    assert [name.startswith("lastprof-shares-") for name in os.listdir()] == [True, True]


def test_output_pattern():
    record("true", to="runs/%h-%j")
    (name,) = os.listdir("runs")
    assert name == f"{socket.gethostname()}-{sample_file(f'runs/{name}').parent.stem}"


def test_options_end_at_the_command():
    assert lastprof("record", "-o", "rec", "echo", "-o", "--force").stdout == "-o --force\n"

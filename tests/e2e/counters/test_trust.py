"""What lastprof tries before it relies on a counter, and how it shows shares."""
import pytest

from harness import assert_says, report
from rehearsal import INTEL, REHEARSED, UNKNOWN, Cpu, Machine

# Of the workload `mixed`.
TOPDOWN = {"retiring": 0.30, "bad_speculation": 0.12, "frontend_bound": 0.18, "backend_bound": 0.40}


@pytest.mark.parametrize("name, traits, is_added", [
    ("ice-lake", [], True),
    ("skylake", [], False),
    ("zen5", [], True),
    ("ice-lake", ["filtered"], False),
    ("haswell", [], False),
])
def test_memory_stalls_join_only_if_they_count_and_fit(name, traits, is_added):
    Machine(name, "mixed", *traits).record(REHEARSED, "computing", 60)
    table = report(by="module")
    row = table.rows[0]

    assert ("memory_stalls" in row) == is_added
    assert row["cache_misses"] is not None
    assert_says(table.notes, "no multiplexing")


def test_an_event_that_is_counted_but_never_sampled_has_empty_cells(monkeypatch):
    """On a CPU that lastprof does not know, it takes the user's word that an event has PEBS."""
    monkeypatch.setitem(UNKNOWN, "strange", Cpu(INTEL, 6, 0xfe, 0, ("skylake",)))
    Machine("strange").record(REHEARSED, "computing", 100, events=("-e", "cycles,r01c7:pp@100003"))
    table = report(by="module")

    assert {row["r01c7"] for row in table.rows} == {None}
    assert_says(table.notes, "not sampled", "far fewer samples")


def test_a_set_takes_turns_in_regions_where_named_events_are_refused():
    machine = Machine("skylake")
    table = machine.stat("-m", "topdown", "--by", "region", "--", REHEARSED, "computing", 100)
    row = table.row(region="computing")

    assert {name: row[name] for name in TOPDOWN} == pytest.approx(TOPDOWN, abs=0.03)
    assert row["retired_slots_running"] < 0.9

    # These open as a group, but the watchdog leaves cycles no counter.
    events = "cycles,retired-slots,issued-slots,frontend-slots,recovery-cycles"
    done = machine.lastprof("stat", "-e", events, "--by", "region", "--", "true", status=125)
    assert_says(done.stderr, "recovery-cycles", "--no-multiplex")


def test_the_summary_has_the_largest_shares_and_no_counts_of_slots():
    done = Machine("sapphire-rapids").lastprof("run", "-m", "topdown", "--", REHEARSED,
                                               "computing", 100)
    summary = done.stdout + done.stderr
    heading = next(line for line in summary.splitlines() if line.endswith(" function"))

    assert heading.split()[:3] == ["cycles", "backend_bound", "retiring"]
    assert "_slots" not in summary

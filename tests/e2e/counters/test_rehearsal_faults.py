"""The ways in which a real PMU can mislead a profiler, each rehearsed on the stand-in."""
import re

import pytest

from harness import Noisy, assert_says, report
from rehearsal import CYCLES_PER_S, REHEARSED, UNKNOWN, Machine

LEVEL_1 = "retiring", "bad_speculation", "frontend_bound", "backend_bound"
BRIEFLY = "--", REHEARSED, "computing", 10
# Codes of retired events on Zen, each of which takes one of its six counters.
ON_ZEN = "rc0", "rc1", "rc2", "rc3", "r129", "r229"


def running_shares(machine, events):
    (row,) = machine.stat("-e", ",".join(events), *BRIEFLY).rows
    return [row[f"{event}_running"] for event in events]


def test_the_watchdog_and_a_pair_each_take_a_counter():
    """The stand-in does multiplex, so the tests that find no multiplexing can fail."""
    assert running_shares(Machine("zen3", watchdog=False), ON_ZEN) == [1] * 6
    assert running_shares(Machine("zen3"), ON_ZEN) == pytest.approx([5 / 6] * 6, abs=0.01)
    assert max(running_shares(Machine("zen3"), [*ON_ZEN[:4], "rff03"])) < 1


def test_a_cpu_that_libpfm4_does_not_know_has_top_down_and_flops():
    (row,) = Machine("emerald-rapids").stat("-m", "topdown,flops", *BRIEFLY).rows
    assert row["backend_bound"] == pytest.approx(0.40, abs=0.01)
    assert row["vector_share"] == pytest.approx(0.75, abs=0.01)


def test_doctor_does_not_advise_a_newer_libpfm4():
    done = Machine("zen5").lastprof("doctor", "-e", "page-faults")
    assert "newer" not in done.stdout
    assert re.search("zen ?5", done.stdout, re.IGNORECASE)


@pytest.mark.parametrize("name", UNKNOWN)
def test_an_unknown_cpu_keeps_the_generic_events_and_is_not_blamed(name):
    machine = Machine(name)
    (row,) = machine.stat(*BRIEFLY).rows
    assert row["ipc"] > 1 and row["cache_misses"] > 0 and row["branch_misses"] > 0

    refusal = machine.lastprof("stat", "-e", "retired-slots", *BRIEFLY, status=125).stderr
    assert_says(refusal.removeprefix("lastprof:"), "lastprof")
    assert not re.search("this CPU (has no|lacks)", refusal)


def test_an_event_without_pebs_gets_its_samples():
    Machine("skylake", smt=False).record(REHEARSED, "computing", 150,
                                         events=("-e", "cycles,PAPI_DP_OPS", "-F", 4000))
    row = report().row(function="computing")
    assert row["PAPI_DP_OPS"] / row["cycles"] == Noisy(0.8, rel=0.2)


def test_an_event_that_counts_but_gives_no_samples_has_empty_cells():
    machine = Machine("skylake", "mixed", "broken-pebs")
    machine.record(REHEARSED, "computing", 100, events=("-e", "cpu-clock,mute=r81d0:pp@500009"))
    table = report()
    assert table.row(function="computing")["mute"] is None
    assert_says(table.notes, "r81d0", "samples")


def test_precise_samples_keep_their_stacks():
    machine = Machine("ice-lake", "computing", "late-stacks")
    machine.record(REHEARSED, "calling", 200, events=("-e", "cycles"), flags=("-g",))

    table = report()
    assert_says(table.notes, "precise")
    leaf, caller = table.row(function="leaf"), table.row(function="calling")
    assert leaf["percent"] > 80
    assert caller["percent_inclusive"] >= leaf["percent"] - 10


def test_instructions_are_sampled_under_an_old_kernel_on_ice_lake():
    Machine("ice-lake", "mixed", "old-kernel").record(REHEARSED, "computing", 150,
                                                      flags=("-F", 2000))
    assert report().row(function="computing")["ipc"] == Noisy(1.5, rel=0.2)


def test_a_streaming_loop_with_few_misses_is_not_called_compute_bound():
    machine = Machine("ice-lake", "streaming", "guest")
    machine.record(REHEARSED, "smoothing", 150, flags=("-F", 2000))

    row = report(by="loop").row(function="smoothing", depth=1)
    assert row["cache_mpki"] < 3
    assert row["cause"] not in ("dependency-chain", "scalar-loop")
    assert row["memory_stalls"] / row["cycles"] == Noisy(0.6, rel=0.2)


@pytest.mark.parametrize("name", ["zen2", "zen3", "zen4"])
def test_memory_traffic_on_zen_includes_prefetches(name):
    (row,) = Machine(name, "streaming").stat("-e", "cycles", "-m", "memory", *BRIEFLY).rows
    busy = row["cycles"] / CYCLES_PER_S / row["seconds"]
    assert row["memory_gb_per_s_est"] == pytest.approx(10 * busy, rel=0.02)


def test_generic_cache_misses_do_not_flood_the_program_with_interrupts():
    """There the generic event counts L1's refills, and the workload has 500 million a second."""
    Machine("future-arm", "refilling").record(REHEARSED, "computing", 100)

    table = report()
    period = table.total("cache_misses") / table.total("cache_misses_samples")
    assert 500e6 / period < 5000


def test_a_true_zero_leaves_top_down_whole():
    (row,) = Machine("ice-lake", "computing").stat("-m", "topdown", *BRIEFLY).rows
    assert [row[share] for share in LEVEL_1] == pytest.approx([0.09, 0, 0.01, 0.90], abs=0.01)


@pytest.mark.parametrize("name", ["skylake", "zen4"])
def test_bad_speculation_is_never_negative(name):
    """Slightly fewer operations are counted as issued than as retired."""
    (row,) = Machine(name, "skewed").stat("-m", "topdown", *BRIEFLY).rows
    assert row["bad_speculation"] == 0
    assert sum(row[share] for share in LEVEL_1) == pytest.approx(1, abs=0.001)


def test_a_region_group_that_opens_but_cannot_run_is_refused_beforehand():
    """The kernel's check knows nothing of the watchdog's counter."""
    arguments = "stat", "--by", "region", "-e", ",".join(ON_ZEN), *BRIEFLY
    Machine("zen5", watchdog=False).lastprof(*arguments)

    assert_says(Machine("zen5").lastprof(*arguments, status=125).stderr, "region", "--no-multiplex")


def test_regions_count_on_small_cores():
    """PAPI, where it knows the CPU, opens a generic event on the large cores."""
    machine = Machine("alder-lake", libpfm_sees="sapphire-rapids")
    table = machine.stat("--by", "region", "-e", "cycles,instructions", *BRIEFLY, cpu=machine.small)
    assert table.row(region="computing")["ipc"] == pytest.approx(1.5, rel=0.01)


def test_a_guest_that_filters_native_events_gets_the_architectural_one():
    machine = Machine("ice-lake", "mixed", "filtered")
    (row,) = machine.stat(*BRIEFLY).rows
    assert row["cache_misses"] == pytest.approx(0.01 * row["cycles"], rel=0.02)

    machine.record(REHEARSED, "computing", 100)
    row = report().row(function="computing")
    assert row["cache_misses"] > 0 and row["instructions"] > 0


def test_top_down_is_sampled_on_ice_lake():
    Machine("ice-lake").record(REHEARSED, "computing", 150, flags=("-m", "topdown", "-F", 2000))
    assert report().row(function="computing")["backend_bound"] == Noisy(0.40, abs=0.05)

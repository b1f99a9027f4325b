"""Every CPU that lastprof knows, rehearsed on the stand-in. The figures that are expected are
those of tests/programs/rehearsal/workloads.c."""
import pytest

from harness import Noisy, report
from rehearsal import CYCLES_PER_S, KNOWN, REHEARSED, Machine

every_cpu = pytest.mark.parametrize("name", KNOWN)

WIDTHS = {"haswell": 4, "broadwell": 4, "skylake": 4, "ice-lake": 5, "golden-cove": 6,
          "gracemont": 5, "crestmont": 6, "zen2": 6, "zen3": 6, "zen4": 6, "zen5": 8,
          "n1": 5, "v1": 8, "early-n2": 5, "n2": 5, "v2": 8, "a64fx": 4}

# The workload `mixed`, as each set should show it.
LEVEL_1 = {"retiring": 0.30, "bad_speculation": 0.12, "frontend_bound": 0.18, "backend_bound": 0.40}
LEVEL_2 = {"heavy_operations": 0.07, "light_operations": 0.23, "branch_mispredicts": 0.09,
           "machine_clears": 0.03, "fetch_latency": 0.13, "fetch_bandwidth": 0.05,
           "memory_bound": 0.29, "core_bound": 0.11}
STALLS = {"l1_stall_share": 0.04, "l2_stall_share": 0.02, "l3_stall_share": 0.06,
          "memory_stall_share": 0.14, "store_stall_share": 0.03}
GFLOPS, GB_PER_S = 2.0, 1.6
MISSES_IN_1000_CYCLES = {"l1d_mpki": 16, "branch_mpki": 3.6, "dtlb_mpki": 1.2}


def shares_of(design):
    """For each set of shares that the vendor's table has events for, what it should show."""
    without_slots = {"frontend_stall_share": 0.13}

    if design in ("zen2", "zen3", "n1"):
        return {"topdown": without_slots}
    if design in ("zen4", "zen5"):
        return {"topdown": LEVEL_1, "topdown2": LEVEL_2, "stalls": {"load_stall_share": 0.29}}
    if design in ("v1", "early-n2", "n2", "v2"):  # their one event begins beyond L2
        return {"topdown": LEVEL_1, "stalls": {"memory_stall_share": 0.20}}
    if design == "a64fx":  # it has no L3
        return {"topdown": without_slots,
                "stalls": {"l1_stall_share": 0.04, "l2_stall_share": 0.08,
                           "memory_stall_share": 0.14}}
    if design in ("haswell", "broadwell"):  # Intel's rule of thumb divides L3 and memory 1 to 7
        level_2 = {name: share for name, share in LEVEL_2.items() if not name.endswith("_bound")}
        return {"topdown": LEVEL_1, "topdown2": level_2,
                "stalls": STALLS | {"l3_stall_share": 0.025, "memory_stall_share": 0.175}}
    return {"topdown": LEVEL_1, "topdown2": LEVEL_2, "stalls": STALLS}


def rates_of(design):
    memory = {"memory": {"memory_gb_per_s_est": GB_PER_S}}

    if design in ("haswell", "gracemont", "n1"):
        return memory
    if design in ("v1", "early-n2", "n2", "v2", "a64fx"):
        return memory | {"flops": {"gflops_est": GFLOPS}}
    return memory | {"flops": {"gflops": GFLOPS}}


def every_set(design):
    return ",".join(["ipc", "cache", "branch", "tlb", *shares_of(design), *rates_of(design)])


def columns(sets):
    return {column: value for each in sets.values() for column, value in each.items()}


def each_core(machine):
    """A design, and the CPU to stay on for it."""
    if machine.is_hybrid:
        return zip(machine.cpu.cores, (machine.large, machine.small))
    return [(machine.cpu.cores[0], None)]


def assert_shows(row, expected, **tolerance):
    wrong = {column: (row.get(column), value) for column, value in expected.items()
             if row.get(column) != pytest.approx(value, **tolerance)}
    assert not wrong, f"found and expected: {wrong}"


@every_cpu
def test_stat_gives_every_set(name):
    machine = Machine(name)
    for design, cpu in each_core(machine):
        (row,) = machine.stat("-m", every_set(design), "--", REHEARSED, "computing", 20,
                              cpu=cpu).rows
        ipc = LEVEL_1["retiring"] * WIDTHS[design]
        busy = row["cycles"] / CYCLES_PER_S / row["seconds"]

        assert_shows(row, columns(shares_of(design)), abs=0.012)
        assert_shows(row, {"ipc": ipc}, rel=0.01)
        assert_shows(row, {column: count / ipc for column, count in MISSES_IN_1000_CYCLES.items()},
                     rel=0.01)
        assert_shows(row, {column: rate * busy
                           for column, rate in columns(rates_of(design)).items()}, rel=0.01)
    assert not machine.unknown_codes()


@every_cpu
def test_regions_get_their_top_down(name):
    machine = Machine(name)
    for design, cpu in each_core(machine):
        table = machine.stat("--by", "region", "-m", "topdown", "--", REHEARSED, "computing", 10,
                             cpu=cpu)
        assert_shows(table.row(region="computing"), shares_of(design)["topdown"], abs=0.012)


@every_cpu
def test_samples_give_every_set(name):
    machine = Machine(name)
    design, cpu = [*each_core(machine)][-1]
    machine.record(REHEARSED, "computing", 200, cpu=cpu,
                   flags=("-m", every_set(design), "-F", 8000))

    for row in (report().row(function="computing"),
                report(by="loop").row(function="computing", depth=1),
                report(by="region").row(region="computing")):
        for column, share in columns(shares_of(design)).items():
            assert row[column] == Noisy(share, abs=0.05), column
        for column, rate in columns(rates_of(design)).items():
            assert row[column] == Noisy(rate, rel=0.2), column
    assert not machine.unknown_codes()


@every_cpu
@pytest.mark.parametrize("loop, causes", [("streaming", {"memory-bandwidth"}),
                                          ("chasing", {"memory-latency"}),
                                          ("computing", {"division", "dependency-chain"})])
def test_defaults_fit_and_judge_right(name, loop, causes):
    machine = Machine(name, loop)
    machine.record(REHEARSED, loop, 100, flags=("-F", 3000))

    table = report(by="loop")
    assert table.row(function=loop, depth=1)["cause"] in causes
    assert "multiplexed" not in table.notes
    assert not machine.unknown_codes()

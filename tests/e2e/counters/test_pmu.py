"""Hardware counters, against `retire`, whose instruction counts are exact."""
import math
import re
from pathlib import Path

import pytest

from call_trees import assert_two_paths, stacks_of, tree
from harness import SOURCES, about, about_percent, assert_says, lastprof, line_of, parse_csv, report

on_pmu = pytest.mark.on_pmu

UNIT = 100_000_000
FUNCTIONS = {"large": 3 * UNIT, "small": UNIT}
# The emulated machine loses instruction samples at periods below 500,000.
PERIOD = 500_009
BOTH = f"lastprof record -o rec -e cycles,instructions@{PERIOD} -- retire 100 cycles"
DEFAULTS = "lastprof run -o rec -- retire 100"
TWELVE = [f"i{number}" for number in range(12)]


@on_pmu(BOTH)
def test_functions_get_their_instructions(pmu):
    table = report()
    for function, instructions in FUNCTIONS.items():
        row = table.row(function=function)
        assert row["instructions"] == about(instructions, PERIOD)
        assert row["instructions_samples"] == about(instructions / PERIOD, 1)


@on_pmu(BOTH)
def test_lines_get_their_instructions(pmu):
    table = report(by="line")
    for mark, units in ("two_units", 2), ("one_unit", 1), ("small", 1):
        row = table.row(file=str(SOURCES / "retire.c"), line=line_of("retire.c", mark))
        assert row["instructions"] == about(units * UNIT, PERIOD)


@on_pmu("lastprof record -o rec -e cycles@4000037 -- stalls blocks 2000")
def test_cycles_go_to_the_block_that_took_them(pmu):
    table = report("rec", "line", "--where", "function=blocks")
    samples = table.total("cycles_samples")
    for mark, percent in ("three_quarters", 74), ("one_quarter", 25):
        row = table.row(line=line_of("stalls.c", mark))
        assert 100 * row["cycles_samples"] / samples == about_percent(percent, samples)
    assert "skid" not in table.notes.lower()


@on_pmu(BOTH)
def test_ipc_interval_holds_the_true_value(pmu):
    table = report()
    for (function, instructions), cycles in zip(FUNCTIONS.items(), pmu.stdout.split(), strict=True):
        row = table.row(function=function)
        assert row["ipc_low"] <= instructions / int(cycles) <= row["ipc_high"]
        # It is neither wider nor narrower than two binomial sample counts make it.
        variance = 1 / row["cycles_samples"] + 1 / row["instructions_samples"]
        error = 1.96 * math.sqrt(variance * (1 - instructions / sum(FUNCTIONS.values())))
        assert math.log(row["ipc_high"] / row["ipc_low"]) / 2 == pytest.approx(error, rel=0.2)


@on_pmu("lastprof record -o rec -e cycles,instructions -c 3000000 -- retire 2")
def test_few_samples_give_no_ratio(pmu):
    row = report().row(function="large")
    assert 0 < row["instructions_samples"] < 5
    assert row["ipc"] is row["ipc_low"] is row["ipc_high"] is None


@on_pmu(DEFAULTS)
def test_default_events_lead_with_cycles(pmu):
    assert_says(pmu.stderr, "IPC", "large", "small")
    rows = parse_csv((pmu.folder / "rec/report/functions.csv").read_text())
    assert [row["function"] for row in rows[:2]] == ["large", "small"]
    assert float(rows[0]["cycles"]) > 0 and float(rows[0]["ipc"]) > 0
    assert "cpu_clock" not in rows[0]


@on_pmu(DEFAULTS, emulated=True)
def test_default_events_that_are_absent_are_named_and_empty(pmu):
    assert_says(pmu.stderr.replace("_", "-"), "cache-misses", "branch-misses")
    row = report().row(function="large")
    for column in "cache_misses", "branch_misses", "cache_mpki", "branch_mpki":
        assert row[column] is None
    assert row["ipc_low"] <= 0.125 <= row["ipc_high"]


@on_pmu(DEFAULTS)
def test_counter_plots_render_on_the_host(pmu, tmp_path):
    lastprof("plot", "rec", "-o", tmp_path / "plots")
    assert_says((tmp_path / "plots/lines.svg").read_text(), "retire.c", "IPC")


@on_pmu("lastprof record -o rec -c %d -e %s -- retire 100"
        % (PERIOD, ",".join(f"{name}=instructions" for name in TWELVE)))
def test_more_events_than_counters_are_scaled(pmu):
    table = report()
    assert_says(table.notes, "multiplex")
    for function, instructions in FUNCTIONS.items():
        for name in TWELVE:
            row = table.row(function=function)
            assert row[name] == about(instructions, row[name] / row[f"{name}_samples"])
    # Each event saw only a part of the run, so the counts above were scaled, not complete.
    assert sum(table.total(f"{name}_samples") for name in TWELVE) < 0.9 * 12 * 4 * UNIT / PERIOD


@on_pmu(f"lastprof record -o rec -c {PERIOD} -e PAPI_TOT_INS,Instructions,own=r8,INST_RETIRED"
        " -- retire 100", emulated=True)
def test_presets_native_names_and_raw_codes_count_the_same(pmu):
    row = report().row(function="large")
    for column in "PAPI_TOT_INS", "instructions", "own", "INST_RETIRED":
        assert row[column] == about(3 * UNIT, PERIOD)


@on_pmu(f"lastprof record -o rec -e instructions@{PERIOD} -- sh -c 'retire 50 & retire 50; wait'")
def test_children_inherit_the_counters(pmu):
    rows = report(by="process,function").where(function="large")
    assert [row["instructions"] for row in rows] == [about(3 * UNIT / 2, PERIOD)] * 2


@on_pmu("""
for strict in '-e cycles,cache-misses' --require-counters; do
  lastprof record -o rec $strict -- touch started || echo $?
done""", emulated=True)
def test_absent_event_is_an_error_when_asked_for(pmu):
    assert pmu.stdout.split() == ["125", "125"]
    assert pmu.stderr.count("cache-misses") >= 2
    assert not (pmu.folder / "started").exists()


@on_pmu("""
echo 3 >/proc/sys/kernel/perf_event_paranoid
setpriv --reuid=65534 lastprof run -o rec --require-counters -- touch started || echo $?""",
        root=True)
def test_paranoid_level_3_gives_the_cause_and_the_fix(pmu):
    assert pmu.stdout.split() == ["125"]
    assert_says(pmu.stderr, "perf_event_paranoid", "3", "sysctl", "2")
    assert not (pmu.folder / "started").exists()


@on_pmu("""
echo 3 >/proc/sys/kernel/perf_event_paranoid
setpriv --reuid=65534 lastprof record -o rec -g -- shares 1000
for case in sleeps cancels coroutine times; do
  setpriv --reuid=65534 lastprof record -o $case -- undisturbed $case 200
done""", root=True)
def test_paranoid_level_3_leaves_the_timers(pmu):
    assert_says(pmu.stderr, "coarser", "sysctl kernel.perf_event_paranoid=2")
    table = report()
    assert table.row(function="sixty")["percent"] == about_percent(60, 250)
    assert table.row(function="main")["percent_inclusive"] > 90

    assert pmu.stdout == "0 interrupted, 0 signals\n" * 4
    for case in "cancels", "coroutine", "times":
        assert report(case).row(function="work")["percent"] > 80


# The limit drops after the start, as when the kernel finds interrupts slow. It can only be
# written while that mechanism is on.
@on_pmu(f"""
lastprof run -o rec -e cycles,instructions@{PERIOD} -- sh -ec '
  cd /proc/sys/kernel
  echo 25 >perf_cpu_time_max_percent
  echo 250 >perf_event_max_sample_rate
  echo 0 >perf_cpu_time_max_percent
  exec retire 100'""", root=True)
def test_throttling_is_stated_and_leaves_no_ratio(pmu):
    table = report()
    assert_says(pmu.stderr, "throttl")
    assert_says(table.notes, "throttl", "%", "lower bound")
    assert table.row(function="large")["ipc"] is None


@on_pmu("lastprof record -o rec -e cycles,instructions -- "
        "sh -c 'for i in $(seq 30); do retire 1; done'")
def test_user_mode_events_are_never_charged_to_the_kernel(pmu):
    table = report(by="module")
    assert table.total("instructions") > 30 * 3_000_000 and not table.where(module="[kernel]")


def counted(pmu):
    return parse_csv((pmu.folder / "counts.csv").read_text())


STAT = "lastprof stat --format csv -o counts.csv"
STAT_TWELVE = STAT + " -e " + ",".join(f"{name}=instructions" for name in TWELVE)


@on_pmu(f"{STAT_TWELVE} -- retire 100")
def test_stat_scales_more_events_than_counters(pmu):
    (row,) = counted(pmu)
    assert [int(row[name]) for name in TWELVE] == [pytest.approx(4 * UNIT, rel=0.02)] * 12
    assert all(0.2 < float(row[f"{name}_running"]) < 0.95 for name in TWELVE)


@on_pmu(f"{STAT_TWELVE} --interval 500ms -- retire 50")
def test_a_time_series_says_that_it_is_scaled(pmu):
    assert "multiplexed" in (pmu.folder / "counts.gp").read_text()


@on_pmu(f"{STAT_TWELVE} --no-multiplex -- sh -c 'echo run; exec retire 50' </dev/null")
def test_stat_reruns_in_place_of_multiplexing(pmu):
    (row,) = counted(pmu)
    assert 2 <= len(pmu.stdout.split()) <= 4
    assert [int(row[name]) for name in TWELVE] == [pytest.approx(2 * UNIT, rel=0.005)] * 12
    assert {row[f"{name}_running"] for name in TWELVE} == {"1"}


@on_pmu(f"{STAT} --by thread -- faulting_threads {UNIT // 4} instructions", emulated=True)
def test_stat_gives_each_thread_its_instructions_and_ipc(pmu):
    rows = counted(pmu)
    assert ([int(row["instructions"]) for row in rows] ==
            [pytest.approx(k * UNIT / 4, rel=0.01) for k in (1, 2, 3, 4)])
    assert [float(row["ipc"]) for row in rows] == [pytest.approx(0.125, rel=0.01)] * 4


@on_pmu(f"{STAT} -e instructions,idle=r3 -- retire 1", emulated=True)
def test_event_that_opens_and_counts_nothing_is_not_counted(pmu):
    assert counted(pmu)[0]["idle"] == ""
    assert_says(pmu.stderr, "r3", "not counted")


@on_pmu("lastprof stat -e cycles,instructions --by region --save rec -- regions instructions 100")
def test_regions_get_their_instructions(pmu):
    table = report(by="region")
    for region, units in ("inner", 1), ("outer", 4):
        row = table.row(region=region)
        assert row["instructions"] == pytest.approx(units * UNIT, rel=0.01)
        assert row["region_calls"] == 10 and row["ipc"] > 0


@on_pmu(f"lastprof record -o rec -e instructions@{PERIOD} -- regions instructions 100")
def test_samples_stay_right_within_regions(pmu):
    table = report(by="region")
    for region, units in ("inner", 1), ("outer", 3):
        assert table.row(region=region)["instructions"] == about(units * UNIT, PERIOD)
    assert table.total("instructions") == about(4 * UNIT, PERIOD)


@on_pmu("""
many=INST_RETIRED,CPU_CYCLES,L1I_CACHE_REFILL,L1D_CACHE_REFILL,L1D_CACHE_WB
many=$many,L2D_CACHE_REFILL,L2D_CACHE_WB,RC_ST_SPEC
lastprof stat -e $many --by region -- touch started || echo $?
lastprof stat -e r8 --by region --save raw -- regions instructions 10
lastprof stat -e $many --by region --no-multiplex --save rec -- regions instructions 10
""", emulated=True)
def test_regions_take_raw_codes_and_refuse_or_rerun_too_many_events(pmu):
    assert pmu.stdout.split() == ["125"] and not (pmu.folder / "started").exists()
    assert_says(pmu.stderr, "--no-multiplex")
    assert report("raw", "region").row(region="inner")["r8"] == pytest.approx(UNIT / 10, rel=0.01)
    row = report(by="region").row(region="inner")
    assert (row["INST_RETIRED"], row["region_calls"]) == (pytest.approx(UNIT / 10, rel=0.01), 10)


@on_pmu("""
lastprof stat -e page-faults --by region --save rec -- own_papi
lastprof record -o sampled -- own_papi
lastprof stat -e page-faults --by region --save late -- own_papi late >/dev/null || true
""", emulated=True)
def test_program_with_its_own_papi_is_left_alone_or_told(pmu):
    assert list(map(int, pmu.stdout.split())) == pytest.approx([1000, 1000], abs=5)
    table = report(by="region")
    row = table.row(region="own")
    assert row["page_faults"] is None and row["region_calls"] == 1
    assert_says(table.notes, "uses PAPI itself")
    assert_says(report("late", "region").notes, "loaded PAPI after")


@on_pmu("LIBPFM_FORCE_PMU=perf lastprof stat -e instructions --by region --save rec -- "
        "regions instructions 100")
def test_regions_get_their_instructions_without_papi(pmu):
    assert report(by="region").row(region="inner")["instructions"] == pytest.approx(UNIT, rel=0.01)


@on_pmu(f"{STAT} -m ipc -m 'millions=PAPI_TOT_INS/1e6' -- retire 10", emulated=True)
def test_stat_gives_a_set_and_a_users_metric(pmu):
    (row,) = counted(pmu)
    assert float(row["millions"]) == pytest.approx(40, rel=0.01)
    assert [float(row["ipc"]), float(row["cpi"])] == pytest.approx([0.125, 8], rel=0.01)


# The program changes pace, so ratios of events that took turns would be off.
@on_pmu(f"{STAT_TWELVE} -m {','.join(f'r{name}={name}/i0' for name in TWELVE[1:])}"
        " -- sh -c 'retire 10; faults 3000; retire 10'")
def test_multiplexed_events_of_a_formula_run_together(pmu):
    (row,) = counted(pmu)
    assert float(row["i0_running"]) < 0.95
    assert [float(row[f"r{name}"]) for name in TWELVE[1:]] == [pytest.approx(1, rel=1e-3)] * 11
    assert not [column for column in row if "__" in column]


@on_pmu("lastprof run -o rec -m ipc -- retire 100", emulated=True)
def test_set_gives_its_metrics_per_function(pmu):
    row = report().row(function="large")
    assert 5 < row["cpi_low"] <= 8 <= row["cpi_high"] < 12
    assert_says(pmu.stderr, "cpi")


@on_pmu("""
for metrics in branch x=l2_misses/cycles; do
  lastprof stat -m $metrics -- touch started || echo $?
done""", emulated=True)
def test_metric_that_the_cpu_cannot_give_names_the_event(pmu):
    assert pmu.stdout.split() == ["125", "125"]
    assert_says(pmu.stderr, "needs branch-misses", "needs l2-misses")
    assert not (pmu.folder / "started").exists()


def checks_in(path):
    return {row["check"]: row for row in parse_csv(path.read_text())}


@on_pmu("""
papi_reads 400
lastprof stat --format csv -o counts.csv -e instructions,INST_RETIRED,PAPI_TOT_INS -- retire 100
""", emulated=True)
def test_three_kinds_of_name_agree_with_the_truth_and_with_papi(pmu):
    (row,) = parse_csv((pmu.folder / "counts.csv").read_text())
    for column in "instructions", "INST_RETIRED", "PAPI_TOT_INS":
        assert int(row[column]) == pytest.approx(4 * UNIT, rel=0.005)
        assert int(row[column]) == pytest.approx(int(pmu.stdout), rel=0.005)


@on_pmu("""
export LIBPFM_DISABLED_PMUS=arm_ac57
lastprof doctor -e instructions --format csv >checks.csv
lastprof stat --format csv -o counts.csv -e instructions,PAPI_TOT_INS -- retire 100
""", emulated=True)
def test_a_core_unknown_to_libpfm4_still_counts(pmu):
    checks = checks_in(pmu.folder / "checks.csv")
    assert_says(checks["libpfm4"]["finding"], "does not know")
    assert checks["instructions"]["status"] == "ok"
    (row,) = parse_csv((pmu.folder / "counts.csv").read_text())
    for column in "instructions", "PAPI_TOT_INS":
        assert int(row[column]) == pytest.approx(4 * UNIT, rel=0.005)


DOCTOR = "lastprof doctor --format csv >checks.csv || echo $?"


@on_pmu(DOCTOR)
def test_doctor_trusts_counters_that_give_the_known_answer(pmu):
    checks = checks_in(pmu.folder / "checks.csv")
    for name in "pmu", "counters", "cycles", "instructions":
        assert checks[name]["status"] == "ok"
    assert int(checks["instructions"]["measured"]) == pytest.approx(5_000_000, rel=0.001)


@on_pmu(DOCTOR, emulated=True)
def test_doctor_flags_presets_that_open_and_stay_at_zero(pmu):
    checks = checks_in(pmu.folder / "checks.csv")
    assert pmu.stdout.split() == ["1"]
    assert checks["counters"]["measured"] == "6"
    assert checks["stacks: sampling"]["trust"] == "yes"
    assert_says(checks["cache-misses"]["finding"], "cannot be counted")
    for name in "PAPI_BR_MSP", "PAPI_L1_DCM":
        assert (checks[name]["status"], checks[name]["measured"]) == ("failed", "0")


@on_pmu("lastprof doctor --format csv -e r3,r8,L1D_CACHE_REFILL >checks.csv", emulated=True)
def test_doctor_flags_named_events_that_stay_at_zero(pmu):
    checks = checks_in(pmu.folder / "checks.csv")
    assert checks["r8"]["status"] == "ok"
    for name in "r3", "L1D_CACHE_REFILL":
        assert checks[name]["status"] == "warning"
        assert_says(checks[name]["finding"], "stays at zero")


@on_pmu(f"echo 3 >/proc/sys/kernel/perf_event_paranoid; setpriv --reuid=65534 {DOCTOR}", root=True)
def test_doctor_blames_paranoid_level_3(pmu):
    checks = checks_in(pmu.folder / "checks.csv")
    assert pmu.stdout.split() == ["1"]
    assert [name for name in checks if checks[name]["status"] == "failed"] == ["paranoid"]
    assert_says(checks["paranoid"]["fix"], "sysctl kernel.perf_event_paranoid=2")


@on_pmu("lastprof events --format csv >events.csv", emulated=True)
def test_events_tells_what_opens_from_what_is_only_known(pmu):
    counts = {row["name"]: row["counts"]
              for row in parse_csv((pmu.folder / "events.csv").read_text())}
    assert {counts[name] for name in ("cycles", "ipc", "PAPI_TOT_INS", "INST_RETIRED")} == {"yes"}
    assert {counts[name] for name in ("cache-misses", "topdown", "PAPI_L3_TCM")} == {"no"}


@on_pmu(BOTH)
def test_sampled_instructions_give_a_loops_iterations(pmu):
    loop = report("rec", "loop", "--where", "function=small").row(depth=1)
    assert loop["iterations_est"] == about(UNIT / 2, PERIOD / 2)
    assert loop["cycles_per_iteration_est"] == pytest.approx(
        loop["cycles"] / loop["iterations_est"], rel=0.01)


@on_pmu(BOTH)
def test_instructions_of_a_loop_are_pooled(pmu):
    loops = report("rec", "loop", "--where", "function=small")
    assert loops.row(depth=1)["instructions"] == about(UNIT, PERIOD)
    # The loop is one basic block.
    counts = report("rec", "address", "--where", "function=small", "--where", "depth=1")
    each = counts.values("instructions")
    assert len(each) > 1 and max(each) == pytest.approx(min(each), rel=1e-4)
    assert sum(each) == loops.row(depth=1)["instructions"]


@on_pmu(f"lastprof record -g -o rec -e cycles,instructions@{PERIOD} -- paths 200 instructions")
def test_two_paths_get_their_instructions_and_inclusive_ipc(pmu):
    assert_two_paths(stacks_of(tree(), column="instructions_samples"))
    row = report().row(function="direct")
    assert row["instructions_inclusive"] == about(150_000_000, PERIOD)
    assert row["ipc"] is None and row["ipc_inclusive_low"] < row["ipc_inclusive"]


@on_pmu(f"lastprof record --unwind fp -o rec -e instructions@{PERIOD} -- paths 200 instructions",
        emulated=True)
def test_frame_pointers_that_reach_the_programs_start_are_whole(pmu):
    assert [row["depth"] for row in tree().where(function="_start")] == [0]


@on_pmu(f"lastprof record -g -o rec -e instructions@{PERIOD} -- paths 100 signal")
def test_stack_passes_through_a_signal_frame(pmu):
    (stack,) = stacks_of(tree(), column="instructions_samples")
    assert stack.startswith("_start;") and ";main;" in stack
    assert stack.endswith("handler;whole;leaf")


@on_pmu(f"lastprof record -g -o rec -e cycles,instructions@{PERIOD} -- paths 200 instructions")
def test_flame_graph_and_timeline_show_ipc(pmu, tmp_path):
    lastprof("plot", "rec", "-o", tmp_path / "plots")
    ipc = report().row(function="leaf")["ipc"]
    flame = (tmp_path / "plots/flamegraph.svg").read_text()
    assert_says(flame, "Colour: IPC")
    shown = re.search(r"<title>main\n.*?IPC ([\d.]+)", flame)[1]
    assert float(shown) == pytest.approx(ipc, rel=.05)
    assert_says((tmp_path / "plots/timeline_ipc.svg").read_text(), "IPC")


@on_pmu(f"""
taskset 1 retire 100000 & before=$!
lastprof record -a -o rec -e instructions@{PERIOD} -- \\
  sh -c 'shares 200; head -c 200M /dev/zero >/dev/null'
lastprof stat --cpus 0 -e instructions --by cpu --duration 200ms --save counts
lastprof top -p $before -e cycles,instructions@{PERIOD} -n 2 --interval 1500ms >top
kill $before
""", root=True)
def test_every_process_with_the_kernel_and_top(pmu):
    table = report(by="command,function")
    assert table.row(command="retire", function="large")["instructions"] > 0
    assert table.row(command="shares", function="sixty")["instructions"] > 0
    kernel = table.where(module="[kernel]")
    assert any("clear_user" in row["function"] for row in kernel)
    assert table.total("instructions", function="[unknown]", module="[kernel]") < sum(
        row["instructions"] for row in kernel) / 10
    (row,) = report("counts", "cpu").rows
    assert row["cpu"] == 0 and row["instructions"] > 1_000_000
    assert re.search(r"IPC.*\n.*% +0\.1\d +large", Path("top").read_text())


@on_pmu("""
lastprof record -a --duration 1 || echo $?
lastprof record -p 1 || echo $?
""", emulated=True)
def test_missing_permission_is_named(pmu):
    assert pmu.stdout.split() == ["125", "125"]
    assert_says(pmu.stderr, "CAP_PERFMON", "perf_event_paranoid=0", "another user")

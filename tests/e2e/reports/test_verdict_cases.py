"""The cause and the line that a plain recording gives for loops which are easy to misjudge."""
import re
from pathlib import Path

import pytest

from harness import Table, assert_says, compile_program, lastprof, line_of, record, report

MEMORY, CORE, SHARED_LINE = (f"verdicts/{name}.c" for name in ("memory", "core", "shared_line"))
ROWS = "skid/rows.f90"
NATIVE = ("-O3", "-march=native")
# On a busy or a small machine, these are true of any program with threads.
OF_THE_JOB = {"oversubscribed", "load-imbalance", "shifting-imbalance", "serial-code"}


def build(folders, source, *flags):
    return compile_program("gcc", source, "-g", *flags, "-Wl,--no-as-needed", "-lm",
                           to=folders.mktemp("verdicts") / "program")


@pytest.fixture(scope="module")
def memory(tmp_path_factory):
    return build(tmp_path_factory, MEMORY)


@pytest.fixture(scope="module")
def native_memory(tmp_path_factory):
    return build(tmp_path_factory, MEMORY, *NATIVE)


@pytest.fixture(scope="module")
def core(tmp_path_factory):
    return build(tmp_path_factory, CORE, *NATIVE)


def findings(*command):
    record(*command, flags=("-F", 4000))
    table = Table(lastprof("report", "rec", "--findings", "--format", "json"))
    return [row for row in table.rows if row["rule"] not in OF_THE_JOB]


def assert_verdict(found, rules, source, *marks):
    """The first finding is on a marked line, and none in that function has another rule."""
    assert found, "there is no finding"
    first = found[0]
    assert {row["rule"] for row in found if row["function"] == first["function"]} <= rules, found
    assert Path(first["file"]).name == Path(source).name
    assert first["line"] in [line_of(source, mark) for mark in marks]
    return first


def words(finding):
    return f"{finding['evidence']} {finding['advice']}"


def assert_advises_no_flag_of_the_build(finding):
    assert not [flag for flag in NATIVE if flag in finding["advice"]], finding["advice"]


def test_one_strided_access_among_four_is_named(native_memory):
    finding = assert_verdict(findings(native_memory, "blend", 1500), {"strided-walk"}, MEMORY,
                             "blend")
    assert_says(words(finding), "weights")


def test_a_strided_dummy_argument_is_named():
    found = findings(compile_program("gfortran", ROWS, "-g"))
    finding = assert_verdict(found, {"strided-walk"}, ROWS, "strided")
    assert re.search(r"\bb\b", words(finding)), finding


def test_a_chase_is_latency_and_no_stride(native_memory):
    assert_verdict(findings(native_memory, "chase", 6_000_000), {"memory-latency"}, MEMORY, "chase")


def test_random_lookups_are_latency(memory):
    assert_verdict(findings(memory, "lookup", 1_500_000), {"memory-latency"}, MEMORY, "lookup")


def test_a_branch_beside_a_miss_is_not_blamed(memory):
    assert_verdict(findings(memory, "lookup_and_branch", 1_000_000), {"memory-latency"}, MEMORY,
                   "beside_branch")


def test_divisions_over_a_large_array_are_not_memory(core):
    assert_verdict(findings(core, "fold", 6_000_000, 4), {"division", "dependency-chain"}, CORE,
                   "fold")


def test_no_flag_is_advised_for_a_recurrence(core):
    finding = assert_verdict(findings(core, "relax", 1024, 16_000), {"dependency-chain"}, CORE,
                             "relax")
    assert not re.search(r"(^|\s)-[Ofm]\w", finding["advice"]), finding["advice"]


@pytest.mark.parametrize("elements, passes", [(2048, 48_000), (32768, 3000)])
def test_a_serial_sum_should_be_reordered(core, elements, passes):
    finding = assert_verdict(findings(core, "total", elements, passes), {"dependency-chain"}, CORE,
                             "total")
    assert_says(finding["advice"], "reorder")
    assert_advises_no_flag_of_the_build(finding)


def test_a_bound_that_is_reloaded_keeps_a_loop_scalar(core):
    finding = assert_verdict(findings(core, "shift", 2048, 100_000), {"scalar-loop"}, CORE,
                             "bound", "store")
    assert_says(words(finding), "bound")
    assert_advises_no_flag_of_the_build(finding)


def test_time_in_libm_is_on_the_calling_line(core):
    assert_verdict(findings(core, "wave", 1024, 10_000), {"math-calls"}, CORE, "wave")


def test_threads_that_count_in_one_line_are_atomics(tmp_path_factory):
    program = build(tmp_path_factory, SHARED_LINE, *NATIVE, "-fopenmp")
    assert_verdict(findings(program, 8_000_000), {"atomics"}, SHARED_LINE, "count")


def test_a_branch_that_the_predictor_learns_gets_no_finding(core):
    assert findings(core, "pick", 2048, 60_000) == []
    assert report().rows[0]["function"] == "pick"

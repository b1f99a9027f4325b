"""OpenMP's regions, and the findings about a whole job, on programs of known work."""
from pathlib import Path

import pytest

from harness import (CPUS, LASTPROF, PROGRAMS, Noisy, Table, assert_says, compile_program,
                     lastprof, line_of, parse_csv, record, recorder, report, run)
from mpi import OPEN_MPI

REGIONS = "openmp/regions.c"
OF_THE_JOB = {"load-imbalance", "shifting-imbalance", "serial-code", "oversubscribed",
              "allocation-churn"}


def table(option, *flags):
    return Table(lastprof("report", "rec", option, "--format", "json", *flags))


def job_findings():
    return [row for row in table("--findings").rows if row["rule"] in OF_THE_JOB]


def finding(rule, function):
    return table("--findings").row(rule=rule, function=function)


def region_at(regions, mark):
    """A compiler gives a body the line of its directive, or of a statement just below."""
    first = line_of(REGIONS, mark)
    ends = tuple(f"regions.c:{line}" for line in range(first, first + 3))
    found, = [row for row in regions.rows if str(row["parallel_region"]).endswith(ends)]
    return found


@pytest.mark.parametrize("compiler, waiting, flags", [
    ("gcc", "active", ()), ("gcc", "passive", ("-g",)),
    ("clang", "passive", ()), ("clang", "active", ("-g",))])
def test_regions_and_serial_lines(compiler, waiting, flags):
    program = compile_program(compiler, REGIONS, "-g", "-fopenmp")
    record(program, 50, flags=flags, under=("env", f"OMP_WAIT_POLICY={waiting}"))

    regions = table("--parallel-regions")
    uneven, even = region_at(regions, "first region"), region_at(regions, "second region")
    assert (uneven["function"], uneven["threads"], uneven["max_thread"]) == ("step", 2, 0)
    assert uneven["max_seconds_est"] == Noisy(0.3, rel=0.1)
    assert uneven["imbalance_percent"] == Noisy(50, abs=8)
    assert even["seconds_est"] == Noisy(0.2, rel=0.1)
    assert even["imbalance_percent"] == Noisy(0, abs=8)

    across = report("rec", "parallel_region", "--across", "thread")
    assert region_at(across, "first region")["imbalance"] == Noisy(0.5, abs=0.08)

    serial = table("--serial").row(line=line_of(REGIONS, "serial"))
    assert (serial["function"], serial["parallel_region"]) == ("in_serial", "[serial]")
    assert serial["seconds_est"] == Noisy(0.1, rel=0.15)

    assert region_at(regions, "third region")["imbalance_percent"] == Noisy(100, abs=2)

    imbalance = finding("load-imbalance", "step")
    assert imbalance["line"] == line_of(REGIONS, "first region")
    assert_says(imbalance["evidence"], "thread 0", f"regions.c:{line_of(REGIONS, 'uneven')}")
    assert finding("serial-code", "in_single")["line"] == line_of(REGIONS, "single")
    assert "in_even" not in {row["function"] for row in job_findings()}


def test_the_report_folder_has_both_tables():
    program = compile_program("gcc", REGIONS, "-g", "-fopenmp")
    one_cpu = "taskset", "-c", CPUS[0]
    summary = record(program, 40, verb="run", under=(*one_cpu, "env", "OMP_WAIT_POLICY=active"))

    folder = Path("rec/report")
    regions = parse_csv((folder / "parallel_regions.csv").read_text())
    assert [row["function"] for row in regions].count("step") == 3
    serial = parse_csv((folder / "serial.csv").read_text())
    assert "in_serial" in {row["function"] for row in serial}

    crowded, = [row for row in job_findings() if row["rule"] == "oversubscribed"]
    assert_says(crowded["evidence"], "2 threads share 1 CPU")
    assert "share a core" not in summary.stderr


@pytest.fixture(scope="module")
def habits(tmp_path_factory):
    return OPEN_MPI.compile("mpi/habits.c", tmp_path_factory.mktemp("habits"), "-fopenmp")


def run_job(program, mode):
    run(*OPEN_MPI.mpirun(2), "env", "OMP_WAIT_POLICY=passive", *recorder(program, mode, 30))


def test_serial_code_of_a_hybrid_job(habits):
    run_job(habits, "serial")
    serial = finding("serial-code", "serial_part")
    assert serial["line"] == line_of("mpi/habits.c", "serial")
    assert serial["speedup_est"] == 2
    assert "load-imbalance" not in {row["rule"] for row in job_findings()}

    # No thread of MPI's own is taken for one of the team.
    assert set(table("--parallel-regions").values("threads")) == {2}
    # Waiting has no region, and may have samples on one rank only.
    across = report("rec", "parallel_region", "--across", "thread")
    assert {row["n"] for row in across.rows if row["parallel_region"]} == {4}


def test_ranks_that_take_turns(habits):
    run_job(habits, "turns")
    found = [(row["rule"], row["line"]) for row in job_findings()]
    assert found == [("shifting-imbalance", line_of("mpi/habits.c", "turn"))]


def test_an_even_job_has_no_finding(habits):
    run_job(habits, "even")
    assert job_findings() == []


def test_repeated_runs_do_not_crowd_each_other():
    program = compile_program("gcc", REGIONS, "-g", "-fopenmp")
    record(program, 30, flags=("--repeat", 2))
    crowds = [row["evidence"] for row in job_findings() if row["rule"] == "oversubscribed"]
    assert not any("4 threads" in evidence for evidence in crowds)

    uneven = region_at(table("--parallel-regions"), "first region")
    assert uneven["max_seconds_est"] == Noisy(0.18, rel=0.1)


def test_allocation_churn():
    record(PROGRAMS / "refaults", "anew", 12, events=(), flags=("--repeat", 2))
    churn, = job_findings()
    assert (churn["rule"], churn["line"]) == ("allocation-churn", line_of("refaults.c", "touch"))
    assert churn["speedup_est"] == Noisy(11, rel=0.2)


@pytest.mark.parametrize("script", ["{} kept 6", "for i in 1 2 3 4 5 6; do {} anew 1; done"])
def test_memory_that_is_touched_once_is_no_churn(script):
    record("sh", "-c", script.format(PROGRAMS / "refaults"), events=())
    assert job_findings() == []


@pytest.mark.parametrize("option", ["--serial", "--parallel-regions"])
def test_a_program_without_openmp_has_neither_table(option):
    record(PROGRAMS / "refaults", "kept", 1)
    assert_says(run(LASTPROF, "report", "rec", option, status=1).stderr, "OpenMP")

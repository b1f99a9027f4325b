"""`doctor` samples its known loops. The verdicts themselves are tested on made-up recordings."""
import json
import shutil
from pathlib import Path

from harness import PROGRAMS, assert_says, lastprof
from rehearsal import Machine


def checks_of(done):
    return {row["check"]: row for row in json.loads(done.stdout)["rows"]}


def test_page_faults_are_trusted_down_to_the_line():
    Path("scratch").mkdir()
    as_one_rank_of_many = ["env", f"TMPDIR={Path.cwd()}/scratch", "SLURM_JOB_ID=7",
                           "SLURM_STEP_ID=0", "SLURM_PROCID=3", "SLURM_STEP_NUM_TASKS=4"]
    for _ in range(5):  # An overloaded recorder loses samples, which leaves them untested.
        checks = checks_of(lastprof("doctor", "-e", "cpu-clock,page-faults", "--format", "json",
                                    under=as_one_rank_of_many))
        if checks["page-faults: sampling"]["trust"]:
            break

    assert checks["page-faults: sampling"]["trust"] == "yes"
    assert checks["page-faults: lines"]["trust"] == "yes"
    assert checks["page-faults: lines"]["skid_instructions"] == 0
    assert checks["cpu-clock"]["trust"] == "yes"
    for name in "cpu-clock: sampling", "stacks: sampling":
        assert checks[name]["trust"] != "no" and checks[name]["measured"] > 50
    assert_says(checks["for lines"]["finding"], "trust", "page-faults")
    assert not list(Path("scratch").iterdir())


def test_the_timer_is_tested_where_perf_events_are_denied():
    checks = checks_of(lastprof("doctor", "--format", "json", under=[PROGRAMS / "without_perf"],
                                status=1))
    assert checks["cpu-clock: sampling"]["trust"] != "no"
    assert checks["cpu-clock: sampling"]["measured"] > 50
    assert checks["for counting"]["finding"] == "nothing was tested"


def test_without_a_recording_nothing_is_trusted_and_no_folder_is_named():
    secret = Path.cwd() / "secret project"
    secret.mkdir()
    (secret / "gnuplot").symlink_to(shutil.which("true"))
    done = lastprof("doctor", "-e", "page-faults", "--format", "json",
                    under=["env", f"TMPDIR={secret}/absent", f"PATH={secret}"])

    checks = checks_of(done)
    assert checks["recording"]["status"] == "warning"
    assert checks["for sampling"]["finding"] == "nothing was tested"
    assert checks["gnuplot"]["finding"] == ".../gnuplot"
    assert "secret" not in done.stdout


def test_a_bug_report_has_the_cpu_and_its_codes():
    checks = checks_of(Machine("emerald-rapids").lastprof(
        "doctor", "-e", "mem_load_retired.l3_miss", "--format", "json", status=None))

    assert_says(checks["cpu-id"]["finding"], "GenuineIntel-6-CF")
    assert checks["libpfm4"]["fix"] is None
    assert_says(checks["pmu-caps"]["finding"], "max_precise=3")
    assert_says(checks["cache-misses: encoding"]["finding"], "config 0x20d1", "precise_ip 2")
    assert checks["mem_load_retired.l3_miss"]["measured"] > 0
    assert checks["mem_load_retired.l3_miss"]["trust"] is None

"""`events`, `topology` and `doctor`, with or without a PMU."""
import os
import re
from pathlib import Path

import pytest

from harness import CPUS, PROGRAMS, SOURCE, Table, assert_says, lastprof, parse_csv

CAPTURED = SOURCE.parent / "shared/data/topologies"
BLOCKED = [PROGRAMS / "without_perf"]
COLUMNS = ["cpu", "core", "l3", "numa", "package", "kind"]

SETS = 'cpuset="{0}" complete_cpuset="{0}" nodeset="0x1" complete_nodeset="0x1"'.format
# Its CPU numbers, 9 and 10, tell it from the machine that the test runs on.
XML = f"""<?xml version="1.0" encoding="UTF-8"?>
<!DOCTYPE topology SYSTEM "hwloc2.dtd">
<topology version="2.0">
  <object type="Machine" {SETS("0x600")} allowed_cpuset="0x600" allowed_nodeset="0x1">
    <object type="NUMANode" os_index="0" {SETS("0x600")}/>
    <object type="Core" os_index="0" {SETS("0x600")}>
      <object type="PU" os_index="9" {SETS("0x200")}/>
      <object type="PU" os_index="10" {SETS("0x400")}/>
    </object>
  </object>
</topology>
"""


def table(*arguments, **options):
    return Table(lastprof(*arguments, "--format", "json", **options))


def distinct(rows, column):
    return {row[column] for row in rows} - {None}


def bound(*arguments, **options):
    return table("topology", *arguments, **options).where(pinned=1)


@pytest.fixture
def machines():
    if not CAPTURED.is_dir():
        pytest.skip(f"{CAPTURED} is absent")
    rows = parse_csv((CAPTURED / "expected.csv").read_text())
    expected = {CAPTURED / row.pop("file"): {key: int(row[key]) for key in row} for row in rows}
    assert set(expected) == set(CAPTURED.glob("*.xml"))
    return expected


def test_captured_machines_give_their_counts(machines):
    for path, counts in machines.items():
        rows = table("topology", path).rows
        assert len(rows) == len(distinct(rows, "cpu")) == counts["pus"]
        assert len(distinct(rows, "core")) == counts["cores"]
        assert len(distinct(rows, "kind")) == counts["cpu_kinds"]
        tree = lastprof("topology", path).stdout
        assert_says(tree, f"{counts['cores']} cores", f"{counts['pus']} hardware threads")
        assert len(tree.splitlines()) <= 40
        # A package, node or cache without a CPU of its own is in the tree, but has no row.
        every_one_has_cpus = path.stem not in ("opteron-cgroup", "knl-snc4-flat")
        for column, key in ("package", "packages"), ("numa", "numa_nodes"), ("l3", "l3"):
            assert len(re.findall(rf"^ *{column} \d", tree, re.MULTILINE)) == counts[key]
            assert len(distinct(rows, column)) == counts[key] or not every_one_has_cpus


def test_captured_machines_give_sound_pinning_plans(machines):
    four_threads = {**os.environ, "OMP_NUM_THREADS": "4"}
    for path in machines:
        whole = table("topology", path, "--pin", "numa:0")
        assert whole.where(pinned=1) == whole.where(numa=0) != []
        for spec in "compact", "spread":
            plan = table("topology", path, "--pin", spec, env=four_threads)
            rows = plan.where(pinned=1)
            cores = distinct(rows, "core")
            assert len(cores) == 4
            assert rows == [row for row in plan.rows if row["core"] in cores]
            if spec == "compact":
                assert cores == {0, 1, 2, 3}
            elif path.stem != "xeon-4s-offline":  # whose packages differ in size
                assert distinct(rows, "package") == distinct(plan.rows, "package")


def test_local_plan_is_what_stat_binds():
    narrowed = ["taskset", "-c", CPUS[-1]]
    assert set(CPUS) <= distinct(table("topology").rows, "cpu")
    assert distinct(bound("--pin", "compact", under=narrowed), "cpu") == {CPUS[-1]}
    done = lastprof("stat", "--pin", "compact", "--", "grep", "Cpus_allowed:", "/proc/self/status")
    mask = int(done.stdout.split()[1].replace(",", ""), 16)
    assert mask == sum(1 << row["cpu"] for row in bound("--pin", "compact"))


@pytest.mark.parametrize("text", [XML, XML.replace("\n", "\r\n"), "\ufeff" + XML],
                         ids=["plain", "crlf", "bom"])
def test_xml_gives_a_row_per_thread_and_leaves_the_unknown_empty(text):
    Path("m.xml").write_bytes(text.encode())
    assert lastprof("topology", "m.xml", "--format", "csv").stdout.splitlines() == [
        ",".join(COLUMNS), "9,0,,0,,", "10,0,,0,,"]


def test_pin_is_shown_or_refused():
    Path("m.xml").write_text(XML)
    assert_says(lastprof("topology", "m.xml", "--pin", "cpu:10").stdout, "pinned to core 0  cpu 10")
    done = lastprof("topology", "m.xml", "--pin", "core:1", status=1)
    assert_says(done.stderr, "no core 1")
    assert not done.stdout


@pytest.mark.parametrize("text, cause", [
    (None, "No such file"),
    ("", "not XML"),
    ("Machine (16GB total)\n", "not XML"),
    ("<html></html>", "lstopo"),
    (XML[:XML.index('version="2.0"') + 13], "damaged"),
    (XML[:-30], "damaged"),
    (XML.replace(' complete_cpuset="0x200"', ""), "line 7"),
    (XML.replace(' os_index="9"', ""), "os_index"),
    (XML.replace('version="2.0"', 'version="99.0"'), "newer"),
], ids=lambda value: str(value)[:12])
def test_bad_xml_is_an_error_and_never_this_machine(text, cause):
    if text is not None:
        Path("m.xml").write_text(text)
    done = lastprof("topology", "m.xml", status=1)
    assert_says(done.stderr, "m.xml", cause)
    assert not done.stdout


def test_endless_xml_is_refused():
    assert_says(lastprof("topology", "/dev/zero", status=1).stderr, "larger than")


def test_events_says_what_stat_then_does():
    events = table("events")
    assert distinct(events.rows, "kind") == {"portable", "set", "preset", "native"}
    assert events.row(name="page-faults")["counts"] == "yes"
    assert_says(events.row(name="context-switches")["reason"], "--kernel")
    assert all(bool(row["reason"]) == (row["counts"] != "yes") for row in events.rows)
    for name in "cycles", "page-faults", "PAPI_TOT_INS", "MINOR-FAULTS", "CGROUP-SWITCHES", "ipc":
        row = events.row(name=name)
        lastprof("stat", "-m" if row["kind"] == "set" else "-e", name, "--", "true",
                 status=125 if row["counts"] == "no" else 0)


def test_nothing_counts_under_a_seccomp_filter():
    events = table("events", under=BLOCKED)
    assert distinct(events.rows, "counts") == {"no"}
    assert_says(events.row(name="page-faults")["reason"], "seccomp")


def test_events_pattern_is_a_part_or_a_glob():
    assert table("events", "Page_Fault").where(name="page-faults")
    assert table("events", "mispredicted").where(name="branch-misses")
    rows = parse_csv(lastprof("events", "papi_tot_?ns", "--format", "csv").stdout)
    assert [(row["name"], row["kind"]) for row in rows] == [("PAPI_TOT_INS", "preset")]
    assert_says(lastprof("events", "nonesuch", status=1).stderr, "nonesuch")


def events_of(cpu, *pattern):
    return table("events", "--cpu", cpu, *pattern)


@pytest.mark.parametrize("cpu, name, config, precise", [
    ("GenuineIntel-6-CF", "cache-misses", "0x20d1", "yes"),
    ("CascadeLake", "fp-scalar-double", "0x1c7", "no"),
    ("authenticamd-26-2", "fp-ops", "0xf03", "no"),
    ("0x410FD4F0", "memory-stalls", "0x4005", "no"),
])
def test_events_of_another_cpu_have_their_codes(cpu, name, config, precise):
    events = events_of(cpu)
    row = events.row(name=name)
    assert (row["counts"], row["config"], row["precise"]) == ("yes", config, precise)
    assert {events.row(name=each)["counts"] for each in ("topdown", "flops", "memory")} == {"yes"}


def test_events_of_a_hybrid_cpu_are_listed_for_each_core():
    events = events_of("raptorlake", "flops")
    assert events.row(name="flops", core="cpu_core")["counts"] == "yes"
    assert events.row(name="flops", core="cpu_atom")["counts"] == "no"


def test_an_unknown_cpu_lists_the_known_ones():
    assert_says(lastprof("events", "--cpu", "zen9", status=2).stderr, "zen9", "zen5", "a64fx")


def test_doctor_reads_this_machine():
    checks = table("doctor", status=None)
    level = Path("/proc/sys/kernel/perf_event_paranoid").read_text().strip()
    assert_says(checks.row(check="paranoid")["finding"], f"is {level}:")
    assert checks.row(check="container")["status"] == "ok"
    faults = checks.row(check="page-faults")
    assert faults["status"] == "ok" and faults["measured"] == pytest.approx(2048, rel=0.005)
    assert all(bool(row["fix"]) == (row["status"] in ("warning", "failed")) for row in checks.rows)


def test_doctor_names_a_seccomp_filter_and_its_fix():
    checks = table("doctor", under=BLOCKED, status=1)
    assert [row["check"] for row in checks.where(status="failed")] == ["container"]
    assert_says(lastprof("doctor", under=BLOCKED, status=1).stdout, "seccomp", "--cap-add PERFMON")


def test_doctor_warns_of_limits_and_missing_programs():
    checks = table("doctor", "-e", "page-faults",
                   under=["prlimit", "--nofile=40", "--memlock=4096", "env", "PATH=/nowhere",
                          "LASTPROF_LLVM_MCA=llvm-mca"])
    for name in "descriptors", "gnuplot", "valgrind", "llvm-mca":
        assert checks.row(check=name)["status"] == "warning"
    assert_says(checks.row(check="locked-memory")["finding"], "is 4 KiB")


def test_doctor_checks_named_events():
    checks = table("doctor", "-e", "minor-faults,context-switches", status=1)
    assert checks.row(check="minor-faults")["measured"] >= 2048
    assert_says(checks.row(check="context-switches", status="failed")["finding"], "kernel mode")
    assert_says(lastprof("doctor", "-e", "cycels", status=2).stderr, "cycles")

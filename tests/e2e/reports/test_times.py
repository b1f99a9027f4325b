"""All of a run's time, in diff, its gate and the summary; and the peak resident size."""
import json
import re
import shlex
from pathlib import Path

import pytest

from fake_ranks import launcher
from harness import (CPUS, MS, PROGRAMS, Noisy, assert_says, between, lastprof, need, parse_csv,
                     record, recorder, run, started, wait_until)

SPEND = PROGRAMS / "spend"
GATE = ("--fail-above", 5)
ONE_CPU = ("taskset", "-c", CPUS[0])


def times(base="rec", new="rec"):
    text = lastprof("diff", base, new, "--format", "json").stdout
    return {row["total"].removesuffix("_ns"): row for row in json.loads(text)["totals"]}


def account(recording="rec"):
    """In milliseconds."""
    return {name: row["base"] and row["base"] / MS
            for name, row in times(recording, recording).items()}


def about_ms(ms):
    return Noisy(ms, rel=0.2, abs=30)


@pytest.mark.parametrize("steps, part", [("burn 100 kernel 300", "system time"),
                                         ("burn 50 kernel 350", "system time"),
                                         ("burn 100 brief 300", "not sampled")])
def test_time_without_samples_fails_the_gate(steps, part):
    record(SPEND, "burn", 100, to="base")
    record(SPEND, *steps.split(), to="new")
    done = lastprof("diff", "base", "new", *GATE, status=3)
    assert re.search(f"failed: CPU time .* above all, .*{part}", done.stderr)
    assert done.stdout.index("elapsed time") < done.stdout.index("cpu_clock")
    assert times("base", "new")["cpu"]["verdict"] == "worse"


def test_every_format_has_the_times():
    record(SPEND, "burn", 50, to="base")
    record(SPEND, "burn", 50, "kernel", 150, to="new")
    by_function = lastprof("diff", "base", "new", "--format=csv", "-o", "out")
    assert all(row["module"] for row in parse_csv(by_function.stdout))
    assert_says(by_function.stderr, "CPU time: from", "system time: from")

    (total,) = parse_csv(lastprof("diff", "base", "new", "--by=total", "--format=csv").stdout)
    assert list(total)[:2] == ["verdict", "cpu_clock_base"]
    assert float(total["cpu_ns_new"]) / MS == about_ms(200) and total["imbalance_ns_new"] == ""

    written = {row["total"]: row for row in parse_csv(Path("out/diff_totals.csv").read_text())}
    assert written["cpu_ns"]["verdict"] == "worse"
    assert_says(lastprof("diff", "base", "new", "--format=markdown").stdout, "| worse | CPU time")


def test_a_simulated_gate_judges_only_much_time_that_it_cannot_see():
    need("valgrind")
    for name, seconds in ("base", "0.00"), ("brief", "0.03"), ("long", "0.90"):
        record("sleep", seconds, to=name, flags=["--simulate"])
    assert_says(lastprof("diff", "base", "brief", *GATE).stderr, "passed")

    refusal = lastprof("diff", "base", "long", *GATE, status=1).stderr
    assert_says(refusal, "elapsed time", "blocked time", "--repeat 10")
    assert "--simulate" not in refusal


def test_system_time_fails_a_simulated_gate():
    need("valgrind")
    for name, blocks in ("base", "0001"), ("new", "0400"):
        record("dd", "if=/dev/urandom", "of=/dev/null", "bs=512K", f"count={blocks}", to=name,
               flags=["--simulate"])
    done = lastprof("diff", "base", "new", *GATE, status=3)
    assert re.search("failed: CPU time .* above all, system time", done.stderr)


STEPS = "burn 150 kernel 150 sleep 1000"
# The recorder must get a look at each child after its work, or it cannot tell the waits apart.
IN_CHILDREN = f"{SPEND} burn 150 sleep 500; {SPEND} kernel 150 sleep 500; true"


@pytest.mark.parametrize("command, under", [
    ((SPEND, *STEPS.split()), ()), (("sh", "-c", IN_CHILDREN), ()),
    ((SPEND, *STEPS.split()), (PROGRAMS / "without_perf",))], ids=["alone", "children", "timers"])
def test_the_parts_add_up_to_the_elapsed_time(command, under):
    record(*command, under=under, events=())
    found = account()
    assert [found["cpu"], found["blocked"]] == [about_ms(300), between(850, 1150)]
    assert [found["sampled"], found["system"]] == [between(80, 220)] * 2
    parts = "sampled", "system", "unsampled", "queued", "blocked"
    assert sum(found[part] for part in parts) == Noisy(found["elapsed"], rel=0.1)

    line = re.search("^Time: .*", lastprof("report", "rec").stdout, re.M)[0]
    shares = {name: int(share) for name, share in re.findall(r"[:,] (\D+) (\d+)%", line)}
    assert sum(shares.values()) == pytest.approx(100, abs=3)
    assert shares["blocked"] == pytest.approx(100 * found["blocked"] / found["elapsed"], abs=1)


def test_threads_that_share_a_cpu_wait_for_it():
    record(SPEND, "pair", 200, "sleep", 300, under=ONE_CPU)
    found = account()
    assert [found["cpu"], found["blocked"]] == [about_ms(400), between(200, 400)]
    assert found["queued"] > 250
    assert_says(lastprof("report", "rec").stdout, "waiting for a CPU")


@pytest.mark.parametrize("burnt_ms", [0, 300])
def test_the_waiting_of_threads_that_were_never_seen_is_not_known(burnt_ms):
    record(SPEND, "burn", burnt_ms, "sleep", burnt_ms, "brief", 100, "sleep", 100)
    found = account()
    assert found["queued"] is None and found["blocked"] is None and found["not_running"] > 70
    assert_says(lastprof("report", "rec").stdout, "blocked or waiting for a CPU")


def test_a_delay_is_left_out_of_every_part():
    script = f"{SPEND} kernel 100; until [ -e go ]; do sleep 0.1; done; {SPEND} burn 100"
    with started(recorder("sh", "-c", script, flags=("--delay", "2s"))) as process:
        wait_until(lambda: Path("rec").exists())
        run("sleep", 2.3)
        Path("go").touch()
        assert process.wait() == 0
    found = account()
    assert [found["cpu"], found["system"]] == [about_ms(100), between(0, 40)]
    measured = re.search(r"Time \((\S+) s measured\)", lastprof("report", "rec").stdout)[1]
    assert 1000 * float(measured) == pytest.approx(found["elapsed"], rel=0.01)


def test_attaching_counts_only_from_then_on():
    with started([SPEND, "kernel", "100", "touch", "60", "sleep", "100000"]) as process:
        wait_until(lambda: "nanosleep" in Path(f"/proc/{process.pid}/wchan").read_text())
        lastprof("record", "-o", "rec", "-p", process.pid, "--duration", "200ms")
    assert_says(lastprof("report", "rec").stdout, "blocked 100%")
    assert resident_mib() == [between(60, 64)]


@pytest.mark.parametrize("verb", [("record", "-o"), ("stat", "-e", "task-clock", "--save")])
def test_each_repeat_has_its_own_times(verb):
    script = f"echo >>runs; exec {SPEND} burn $(($(wc -l <runs) * 50))"
    lastprof(*verb, "rec", "--repeat", 3, "--", "sh", "-c", script)
    cpu = times()["cpu"]
    assert cpu["base"] / MS == about_ms(100)
    assert cpu["change_low"] < -40


def resident_mib():
    phrase = re.search("peak resident size[^\n]*", lastprof("report", "rec").stdout)[0]
    return [float(size) for size in re.findall(r"([\d.]+) MiB", phrase)]


def test_ranks_have_their_own_peak_resident_size():
    script = f"exec {SPEND} touch $((SLURM_PROCID * 100 + 100))"
    lastprof("run", "-o", "rec", "--launcher", shlex.join(launcher(2)), "--", "sh", "-c", script)
    assert resident_mib() == [between(100, 106), between(200, 206), between(300, 312)]
    assert_says(Path("rec/report/index.html").read_text(), "peak resident size", "Time: ")


def test_a_small_program_is_not_given_the_size_of_lastprof():
    record(SPEND, "sleep", 300)
    assert resident_mib() == [between(0.2, 2.5)]


def test_an_import_without_timestamps_has_no_elapsed_time():
    need("perf")
    run("perf", "record", "--no-bpf-event", "--no-buildid-cache", "-q", "-e", "cpu-clock:u",
        "--per-thread", "--no-timestamp", "-o", "perf.data", "--", SPEND, "burn", 100)
    lastprof("import", "perf.data", "-o", "rec")
    heading = lastprof("report", "rec").stdout
    assert "0.000 s" not in heading.splitlines()[0] and "no timestamps" in heading
    assert account()["elapsed"] is None and account()["sampled"] == about_ms(100)
    assert_says(lastprof("diff", "--scaling", "--workers=1,2", "rec", "rec").stdout,
                "no timestamps")

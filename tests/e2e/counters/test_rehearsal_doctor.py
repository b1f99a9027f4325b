"""`doctor` on every x86 CPU that lastprof knows, rehearsed on the stand-in."""
import pytest

from harness import Table, assert_says
from rehearsal import KNOWN, Machine


def checks_of(machine, *arguments):
    done = machine.lastprof("doctor", "--format", "json", *arguments, cpu=machine.large,
                            status=None)
    assert done.returncode in (0, 1), done.stderr
    return {row["check"]: row for row in Table(done).rows}


@pytest.mark.parametrize("name", [name for name in KNOWN if not KNOWN[name].midr])
def test_doctor_knows_the_cpu(name):
    machine = Machine(name)
    checks = checks_of(machine, "-e", "page-faults")

    assert checks["cpu-id"]["status"] == checks["pmu"]["status"] == "ok"
    assert checks["libpfm4"]["fix"] is None
    assert "config 0x" in checks["cache-misses: encoding"]["finding"]
    assert not machine.unknown_codes()


def test_doctor_runs_every_set_and_sees_through_the_stand_in():
    """Its counters count the same whatever the code does, which no real one would."""
    checks = checks_of(Machine("granite-rapids"))

    for metric in "memory_bound", "memory_stall_share", "cache_mpki":
        assert checks[f"{metric}: counting"]["trust"] == "no"
    assert_says(checks["memory_stall_share: counting"]["finding"], "0.14 under -m stalls")
    assert {"cycles: sampling", "stacks: sampling", "gflops: sampling"} <= checks.keys()

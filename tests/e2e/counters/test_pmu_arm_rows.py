"""Arm's rows on the real driver of the emulated machine, under another CPU's MIDR. Only cycles and
instructions count there, so test_rehearsal_cpus.py has the formulas and the verdicts."""
import pytest

from harness import about, parse_csv, report
from rehearsal import KNOWN

WITH_SLOTS = "LL_CACHE_MISS_RD", "backend_slots"
# The event behind cache-misses, and one that top-down takes.
EXPECTED = {
    "neoverse-n1": ("LL_CACHE_MISS_RD", "backend_stalls"),
    "neoverse-v1": WITH_SLOTS,
    "neoverse-n2": WITH_SLOTS,
    "neoverse-v2": WITH_SLOTS,
    "a64fx": ("L2D_CACHE_REFILL_DM", "backend_stalls"),
}

SCRIPT = """
echo {midr:#018x} >midr
unshare --mount bash -ec '
  mount --bind midr /sys/devices/system/cpu/cpu0/regs/identification/midr_el1
  user="setpriv --reuid=65534"
  $user lastprof events --format csv cache-misses >events.csv
  $user lastprof record -o rec -- retire 5
  $user lastprof stat -m ipc,topdown,memory --format csv -o counts.csv -- retire 5'
"""


def under_its_midr(name):
    script = SCRIPT.format(midr=KNOWN[name].midr)
    return pytest.param(name, marks=pytest.mark.on_pmu(script, root=True))


@pytest.mark.parametrize("name", map(under_its_midr, EXPECTED))
def test_the_midr_chooses_rows_that_the_driver_opens(pmu, name):
    misses, of_top_down = EXPECTED[name]
    events = parse_csv((pmu.folder / "events.csv").read_text())
    (event,) = (row for row in events if row["name"] == "cache-misses")
    assert (event["counts"], event["native"]) == ("yes", misses)

    table = report()
    assert "no multiplexing" in table.notes
    assert table.row(function="large")["instructions"] == about(15_000_000, 500_000)

    (counts,) = parse_csv((pmu.folder / "counts.csv").read_text())
    assert float(counts["ipc"]) == pytest.approx(1 / 8, rel=0.1)
    assert of_top_down in counts
    assert counts["memory_gb_per_s_est"] == "", "a counter that never counts is no true zero"

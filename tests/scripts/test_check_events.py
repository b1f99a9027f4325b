"""scripts/check-events.py, on a made-up CPU and made-up tables."""
import json
import subprocess
import sys
from pathlib import Path

import pytest

SCRIPT = Path(__file__).resolve().parents[2] / "scripts/check-events.py"
ROWS = """
LP_UARCH(NEW, "new", "", NULL, "GenuineIntel-6-F0")
#define FAMILY (NEW)
LP_NATIVE("cycles",        ALL,    ANY, 0x003c, "CLOCK.ALL",    2, NULL)
LP_NATIVE("cache-misses",  FAMILY, ANY, 0x03d1, "MISS.NEAR+FAR", 2, "L3")
LP_NATIVE("retired-slots", FAMILY, ANY, 0x02c2, "DONE.SLOTS",   0, NULL)
LP_NATIVE("branches", ALL & ~NEW,  ANY, 0x00c4, "ELSEWHERE",    0, NULL)
LP_PRECISE(NEW, 0x3c, 0x00)
LP_PRECISE(NEW, 0xd1, 0x03)
LP_ADDRESS(NEW, 0xd1, ANY_MASK, ADDRESS)
LP_FORMULA("topdown", "retiring", ALL, 3, "retired_slots / (4 * cycles)")
"""
EVENTS = [("CLOCK.ALL", "0x3c", "0x00", "0"), ("MISS.NEAR", "0xD1", "0x01", "1"),
          ("MISS.FAR", "0xD1", "0x02", "1"), ("DONE.SLOTS", "0xC2", "0x02", "0")]
LINUX = "linux/tools/perf/pmu-events/arch/"
FILES = {
    "perfmon/mapfile.csv": "Family-model,Filename,EventType,Core Role Name\n"
                           "GenuineIntel-6-F0,/new.json,core,\n",
    "perfmon/new.json": json.dumps({"Events": [
        {"EventName": name, "EventCode": code, "UMask": mask, "PEBS": pebs, "Data_LA": pebs}
        for name, code, mask, pebs in EVENTS]}),
    "linux/arch/x86/include/asm/perf_event.h": "",
    LINUX + "arm64/mapfile.csv": "",
    LINUX + "x86/mapfile.csv": "GenuineIntel-6-F0,v1,new,core\n",
    LINUX + "x86/new/metrics.json": json.dumps([
        {"MetricName": "tma_retiring", "MetricExpr": "DONE.SLOTS / slots"},
        {"MetricName": "slots", "MetricExpr": "(2 if #SMT_on else 4) * CLOCK.ALL"}]),
}


def check(folder, rows, options=("--perfmon", "perfmon", "--linux", "linux")):
    for name, text in {**FILES, "events.def": rows}.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)
    return subprocess.run([sys.executable, "-B", SCRIPT, "--events", "events.def", *options],
                          cwd=folder, capture_output=True, text=True)


def test_right_rows_pass(tmp_path):
    result = check(tmp_path, ROWS)
    assert (result.returncode, result.stdout) == (0, "new: 3 codes in new; formulas: retiring\n")


@pytest.mark.parametrize("right, wrong, fault", [
    ("0x03d1", "0x01d1", "is 0x3d1/0, not 0x1d1/0"),
    ("+FAR", "+AWAY", "there is no MISS.NEAR+AWAY"),
    ('SLOTS",   0', 'SLOTS",   2', "DONE.SLOTS is not precise"),
    ("0xd1, 0x03", "0xd1, 0x01", "LP_PRECISE lacks MISS.FAR"),
    ("0x3c, 0x00", "0xc2, 0x02", "LP_PRECISE has DONE.SLOTS"),
    ("0xd1, ANY_MASK", "0xc2, ANY_MASK", "gives no address"),
    ("4 * cycles", "5 * cycles", "retiring is 0.1920, where tma_retiring gives 0.2400"),
    ("6-F0", "6-F1", "nothing was compared"),
])
def test_a_wrong_row_is_found(tmp_path, right, wrong, fault):
    result = check(tmp_path, ROWS.replace(right, wrong))
    assert result.returncode == 1 and fault in result.stdout


def test_the_real_table_is_read(tmp_path):
    result = check(tmp_path, (SCRIPT.parents[1] / "events.def").read_text(), options=())
    assert result.returncode == 1 and "alderlake cpu_atom: no tables" in result.stdout


def test_a_wrong_folder_is_named(tmp_path):
    result = check(tmp_path, ROWS, options=("--perfmon", "absent"))
    assert result.returncode == 1 and "cannot read absent/mapfile.csv" in result.stderr

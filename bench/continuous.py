"""Ten minutes of --rotate 5 --keep 6 on a program that keeps starting threads and children."""
import json
import os
import subprocess
import time
from pathlib import Path

from common import Tools, benchmark, output, print_table, require

SECONDS = int(os.environ.get("LASTPROF_BENCH_SECONDS", 600))
TOUCHES_A_TURN = 200


def footprint(pid: int) -> tuple[float, int, float]:
    """Resident MiB, descriptors, and MiB on disk."""
    pages = int(Path(f"/proc/{pid}/statm").read_text().split()[1])
    disk = int(subprocess.run(["du", "-sb", "rec"], capture_output=True).stdout.split()[0])
    descriptors = len(os.listdir(f"/proc/{pid}/fd"))
    return pages * os.sysconf("SC_PAGESIZE") / 2**20, descriptors, disk / 2**20


def touches(tools: Tools, period: int) -> int:
    table = json.loads(output([tools.lastprof, "report", f"rec@{period}", "--by=line",
                               "--where=function=touch", "--sort=page_faults", "--format=json"]))
    return int(table["rows"][0]["page_faults"]) if table["rows"] else 0


def newest_period() -> int:
    return max((int(path.name[3:-6]) for path in Path("rec").glob("*/0.p*.lprec")), default=0)


with benchmark(__doc__) as tools:
    recorder = subprocess.Popen(
        [tools.lastprof, "record", "-o", "rec", "-e", "cpu-clock,page-faults@1", "--rotate=5",
         "--keep=6", "--", str(tools.build / "tests/programs/churn"), str(SECONDS)],
        stdout=subprocess.PIPE, text=True)
    readings: list[tuple[float, int, float]] = []
    sampled = 0
    while recorder.poll() is None:
        if newest_period() > len(readings) + 1:
            readings.append(footprint(recorder.pid))
            sampled += touches(tools, len(readings))
        time.sleep(0.5)
    done = TOUCHES_A_TURN * int(recorder.communicate()[0])
    for period in range(len(readings) + 1, newest_period() + 2):
        sampled += touches(tools, period)

    early, late = ([max(each[i] for each in part) for i in range(3)]
                   for part in (readings[7:13], readings[-6:]))
    print_table(["", "second half of the first minute", "last 30 s"],
                ([name, f"{a:.{digits}f}", f"{b:.{digits}f}"] for name, digits, a, b in
                 zip(["resident MiB", "descriptors", "MiB on disk"], [1, 0, 2], early, late)))
    print(f"{done // 100:,} threads and children made {done:,} page faults on one line; "
          f"the {len(readings) + 1} periods have {sampled:,}.")
    require(all(b <= 1.25 * a for a, b in zip(early, late)) and sampled == done,
            "nothing grows by a quarter, and no sample is missing")

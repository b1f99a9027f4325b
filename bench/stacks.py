"""-g on CPython, beside `perf record --call-graph dwarf`: size, cost, losses and folded stacks."""
import json
import re
from pathlib import Path

from common import PYTHON, Tools, benchmark, cost, output, print_table, require


def record(tools: Tools, seconds: str, period: int) -> float:
    """Returns the recorder's share of the program's CPU time."""
    command = tools.record(["time", "-f", "%U %S", "-o", "own", *PYTHON, seconds], period)
    both = cost([*command[:2], "-g", *command[2:]]).cpu_s
    own = sum(map(float, Path("own").read_text().split()))
    return (both - own) / own


def lost(tools: Tools) -> int:
    notes = " ".join(json.loads(output(tools.report("host", "--format=json")))["notes"])
    found = re.search(r"([\d,]+) lost", notes)
    return int(found[1].replace(",", "")) if found else 0


with benchmark(__doc__) as tools:
    recorder_share = record(tools, "10", 1_000_003)
    record(tools, "3.2", 100_003)
    samples, dropped = tools.total_samples(), lost(tools)
    size = sum(path.stat().st_size for path in Path("rec").glob("*/*.lprec")) / samples
    fold = [tools.lastprof, "export", "rec", "--format", "folded"]
    stacks = [line.rsplit(" ", 1) for line in output(fold).splitlines()]
    whole = (sum(int(weight) for stack, weight in stacks if stack.startswith("_start;"))
             / sum(int(weight) for _, weight in stacks))
    ours = sorted(cost(fold).wall_s for _ in range(3))[1]

    command = tools.perf_record([*PYTHON, "3.2"], 100_003)
    output([*command[:2], "--call-graph", "dwarf", "-m", "1024", *command[2:]])
    perf_samples = len(output(["perf", "script", "-G", "-F", "tid"]).splitlines())
    perf_size = Path("perf.data").stat().st_size / perf_samples
    perfs = cost(["sh", "-c", "perf script --inline >/dev/null"]).wall_s

    print_table(["", "lastprof", "perf"], [
        ["samples at 10 kHz", f"{samples:,}, {dropped} lost", f"{perf_samples:,}"],
        ["bytes a sample", f"{size:.1f}", f"{perf_size:,.0f}"],
        ["stacks that reach `_start`", f"{whole:.2%}", ""],
        ["stacks with inlined frames", f"{ours:.2f} s", f"{perfs:.1f} s"],
        ["recorder's CPU time at 1 kHz", f"{recorder_share:.1%}", ""],
    ])
    require(size <= 20 and recorder_share <= 0.02 and not dropped and whole >= 0.99
            and perfs >= 30 * ours,
            f"20 bytes, 2%, none lost, 99% whole, 30 times as fast (it is {perfs / ours:.0f})")

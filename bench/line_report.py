"""The time to report 30,000 samples of CPython by source line. perf takes about a minute."""
from common import (PYTHON, benchmark, cost, median_costs, output, perf_total_samples,
                    print_table, require)

with benchmark(__doc__) as tools:
    workload, period = [*PYTHON, "7.7"], 250_007
    output(tools.record(workload, period))
    output(tools.perf_record(workload, period))
    lines = [row for row in tools.rows("line") if row["line"]]
    samples = tools.total_samples()
    require(sum(map(tools.samples, lines)) > samples / 2, "CPython's debug file is installed")

    (ours,) = median_costs([tools.report("line", "--format=csv")], rounds=5)
    perfs = cost(["perf", "report", "--stdio", "--sort", "srcline"])
    print_table(["command", "samples", "wall time"], [
        ["`lastprof report --by line`", f"{samples:,}", f"{ours.wall_s:.3f} s"],
        ["`perf report --sort srcline`", f"{perf_total_samples():,}", f"{perfs.wall_s:.1f} s"],
    ])
    ratio = perfs.wall_s / ours.wall_s
    require(ratio >= 50, f"at least 50 times as fast as perf; it is {ratio:.0f} times")

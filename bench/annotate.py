"""The time to annotate CPython's interpreter loop."""
from common import PYTHON, benchmark, cost, median_costs, output, print_table, require

FUNCTION = "_PyEval_EvalFrameDefault"

with benchmark(__doc__) as tools:
    workload = [*PYTHON, "2"]
    output(tools.record(workload))
    output(tools.perf_record(workload))
    source = [tools.lastprof, "annotate", "rec", FUNCTION]
    listing = output([*source, "--asm"])
    require("ceval.c" in listing and " 0x" in listing, "CPython's debug file and objdump are there")

    ours = median_costs([source, [*source, "--asm"]], rounds=3)
    perfs = cost(["perf", "annotate", "--stdio", "-l", FUNCTION])
    names = ["`lastprof annotate`", "`lastprof annotate --asm`", "`perf annotate --stdio -l`"]
    print_table(["command", "CPU time", "wall time"],
                [[name, f"{each.cpu_s:.2f} s", f"{each.wall_s:.2f} s"]
                 for name, each in zip(names, [*ours, perfs])])
    ratio = perfs.wall_s / max(each.wall_s for each in ours)
    require(ratio >= 1, f"at least as fast as perf; it is {ratio:.1f} times as fast")

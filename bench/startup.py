"""The fixed cost of recording: `record -- true` with each profiler's defaults."""
from common import benchmark, median_costs, print_table, require

with benchmark(__doc__) as tools:
    commands = {
        "lastprof record -- true": [tools.lastprof, "record", "-o", "rec", "--force", "--", "true"],
        # Without -o, perf writes to stdout if that is a pipe.
        "perf record --no-bpf-event -- true":
            ["perf", "record", "--no-bpf-event", "-o", "perf.data", "--", "true"],
    }
    ours, perfs = costs = median_costs(list(commands.values()), rounds=21)
    print_table(["command", "CPU time", "wall time"],
                ([f"`{name}`", f"{1000 * cost.cpu_s:.1f} ms", f"{1000 * cost.wall_s:.1f} ms"]
                 for name, cost in zip(commands, costs)))
    ratio = ours.cpu_s / perfs.cpu_s
    require(ratio <= 0.1, f"at most 0.1 of perf's CPU time; it is {ratio:.3f}")

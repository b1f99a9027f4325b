"""The fixed cost of recording: `record -- true` with each profiler's defaults."""
from common import benchmark, compare_start, require

with benchmark(__doc__) as tools:
    commands = {
        "lastprof record -- true": [tools.lastprof, "record", "-o", "rec", "--force", "--", "true"],
        # Without -o, perf writes to stdout if that is a pipe.
        "perf record --no-bpf-event -- true":
            ["perf", "record", "--no-bpf-event", "-o", "perf.data", "--", "true"],
    }
    ours, perfs = compare_start(commands)
    ratio = ours.cpu_s / perfs.cpu_s
    require(ratio <= 0.1, f"at most 0.1 of perf's CPU time; it is {ratio:.3f}")

"""The fixed cost of counting: `stat -- true` with each tool's defaults."""
from common import benchmark, compare_start, require

with benchmark(__doc__) as tools:
    ours, perfs = compare_start({
        "lastprof stat -- true": [tools.lastprof, "stat", "--", "true"],
        "perf stat -- true": ["perf", "stat", "--", "true"],
    })
    ratio = ours.wall_s / perfs.wall_s
    require(ratio <= 1, f"at most perf's wall time; it is {ratio:.2f} of it")

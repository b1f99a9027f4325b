"""Peak memory as the samples grow a hundredfold over the same few addresses."""
from common import benchmark, peak_memory_mib, print_table, require

with benchmark(__doc__) as tools:
    rows, peaks = [], []
    for steps in 20, 200, 2000:
        # The grid is small, so that the peak of `record` is the recorder's and not the program's.
        stencil = [str(tools.build / "examples/stencil"), "256", str(100 * steps), "fast"]
        recording = peak_memory_mib(tools.record(stencil, period=20_011))
        reporting = peak_memory_mib(tools.report("line"))
        peaks.append(reporting)
        rows.append([f"{tools.total_samples():,}", f"{len(tools.rows('address')):,}",
                     f"{recording:.1f} MiB", f"{reporting:.1f} MiB"])
    print_table(["samples", "addresses", "`record`", "`report --by line`"], rows)
    growth = peaks[-1] / peaks[0]
    require(growth <= 1.5, f"the report's memory grows by at most half; it is {growth:.2f} times")

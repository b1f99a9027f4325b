"""hpcc and LAMMPS on two ranks: their results, and their modules by lastprof and by perf.

Then LAMMPS again, with every probe on."""
import os
import re
from collections import Counter
from pathlib import Path

from common import (MELT, MPIRUN, Command, Tools, benchmark, hpcc_results, lammps_results, output,
                    perf_samples, print_table, require, write_hpcc_input)


def shares(samples: Counter[str]) -> dict[str, float]:
    return {name: 100 * count / sum(samples.values()) for name, count in samples.items()}


def compare_modules(tools: Tools, name: str) -> float:
    """Prints the modules above 1%, and returns the largest difference of all in points."""
    ours: Counter[str] = Counter()
    for row in tools.rows("module"):
        ours[os.path.basename(row["module"])] += tools.samples(row)
    perfs: Counter[str] = Counter()
    for count, (comm, module) in perf_samples("-F", "sample,comm,dso"):
        perfs[module] += count if comm == name else 0
    print(f"{name}: {sum(ours.values()):,} samples by lastprof, {sum(perfs.values()):,} by perf\n")
    our, perf = shares(ours), shares(perfs)
    rows = [(module, our.get(module, 0), perf.get(module, 0))
            for module, _ in (ours + perfs).most_common()]
    print_table(["module", "lastprof %", "perf %"],
                ([f"`{module}`", f"{a:.2f}", f"{b:.2f}"] for module, a, b in rows if max(a, b) > 1))
    return max(abs(a - b) for _, a, b in rows)


def profile(tools: Tools, command: Command) -> str:
    # The periods differ so that the two samplers do not fall into step.
    return output(tools.perf_record([*MPIRUN, *tools.record(command)], period=770_027))


with benchmark(__doc__) as tools:
    write_hpcc_input(ranks=2)
    # The example's own 250 steps give too few samples.
    Path("in.melt").write_text(re.sub(r"(?m)^run.*", "run 2500", MELT.read_text()))
    for command, results in (["hpcc"], hpcc_results), (["lmp", "-in", "in.melt"], lammps_results):
        alone = results(output([*MPIRUN, *command]))
        recorded = results(profile(tools, command))
        worst = compare_modules(tools, command[0])
        require(len(alone) > 1 and recorded == alone, f"{len(alone)} lines of results unchanged")
        require(worst <= 3, f"within 3 points of perf; the largest difference is {worst:.2f}")
    first = tools.rows("function", "--where", "activity=compute")
    share = 100 * tools.samples(first[0]) / sum(map(tools.samples, first))
    require("PairLJCut::compute" in first[0]["function"],
            f"the pair computation leads; {first[0]['function']} has {share:.1f}% of compute time")
    probed = tools.record(command)
    probed[2:2] = "--heap-exact", "--io", "--locks", "--calls"
    require(lammps_results(output([*MPIRUN, *probed])) == alone, "results unchanged with probes")
    log = tools.rows("path", "--where", "path=*/log.lammps")
    log_bytes = sum(row["write_bytes"] for row in log)
    require(log_bytes == Path("log.lammps").stat().st_size, f"the log's {log_bytes} bytes are seen")
    require([row["alloc_count"] > 0 for row in tools.rows("rank")] == [True, True],
            "both ranks have allocations")

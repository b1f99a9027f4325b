"""The ten hottest named symbols of CPython and of hpcc, by lastprof and by perf in one run."""
import os
import re
from collections import Counter
from xml.etree import ElementTree

from common import (PYTHON, Command, Tools, benchmark, output, perf_samples, print_table, require,
                    write_hpcc_input)

Shares = dict[str, float]

# One process needs neither Open MPI's daemon nor its network.
HPCC = ["env", "OMPI_MCA_ess_singleton_isolated=1", "OMPI_MCA_pml=ob1", "OMPI_MCA_btl=self",
        "OPENBLAS_NUM_THREADS=1", "hpcc"]


def named_shares(samples: Counter[str]) -> Shares:
    """Percent of all samples, named or not."""
    total = sum(samples.values())
    return {name: 100 * count / total for name, count in samples.most_common()
            if not name.startswith(("[unknown", "0x"))}


def both_profiles(tools: Tools, command: Command, name: str) -> tuple[Shares, Shares]:
    # The periods differ so that the two samplers do not fall into step.
    output(tools.perf_record(tools.record(command, verb="run"), period=770_027))
    figures = ["functions", "cores"]
    if name != "hpcc":  # Debian's is stripped, and so gets no plot of lines
        figures.append("lines")
    for figure in figures:
        ElementTree.parse(f"rec/report/{figure}.svg")
    ours: Counter[str] = Counter()
    for row in tools.rows("process,symbol"):
        if row["command"] == name:
            ours[row["symbol"]] += tools.samples(row)
    perfs: Counter[str] = Counter()
    for count, (comm, symbol) in perf_samples("-F", "sample,comm,symbol"):
        if comm == name:
            # perf adds the privilege level and the symbol's version.
            perfs[re.sub(r"^\[.\] |@@?[A-Z].*", "", symbol)] += count
    print(f"{name}: {sum(ours.values()):,} samples by lastprof, {sum(perfs.values()):,} by perf\n")
    return named_shares(ours), named_shares(perfs)


def compare(ours: Shares, perfs: Shares) -> float:
    """Prints each tool's top ten, and returns the largest difference in points."""
    top = dict.fromkeys([*list(ours)[:10], *list(perfs)[:10]])
    rows = [(symbol, ours.get(symbol, 0), perfs.get(symbol, 0)) for symbol in top]
    print_table(["symbol", "lastprof %", "perf %"],
                ([f"`{symbol}`", f"{our:.2f}", f"{perf:.2f}"] for symbol, our, perf in rows))
    return max(abs(our - perf) for _, our, perf in rows)


with benchmark(__doc__) as tools:
    write_hpcc_input(ranks=1)
    worst = {name: compare(*both_profiles(tools, command, name))
             for name, command in [(os.path.basename(PYTHON[0]), [*PYTHON, "10"]), ("hpcc", HPCC)]}
    require(max(worst.values()) <= 3, "within 3 points of perf; the largest difference is "
            + ", ".join(f"{points:.2f} for {name}" for name, points in worst.items()))

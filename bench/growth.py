"""The CPU time and memory of ten times the samples, threads, ranks or mappings."""
import shutil
from typing import Sequence

from common import PYTHON, Command, Tools, benchmark, output, peak_memory_mib
from ratios import Figure, conclude, cpu_ms, in_turns


def compare(work: str, large: Command, small: Command) -> Figure:
    more, fewer = in_turns([large, small], rounds=5)
    return Figure(work, "ms", cpu_ms(more), cpu_ms(fewer), 11)


def reports(tools: Tools, *options: str) -> Sequence[Command]:
    return [[tools.lastprof, "report", name, "--format=csv", *options]
            for name in ("large", "small")]


def generate(tools: Tools, *sizes: tuple[int, int]) -> None:
    """Of ranks, and samples in each."""
    for name, size in zip(("large", "small"), sizes):
        shutil.rmtree(name, ignore_errors=True)
        output([str(tools.build / "bench/generate_ranks"), "rec", name, *map(str, size)])


def crowds(tools: Tools, kind: str, keys: str) -> list[Figure]:
    large, small = ([tools.lastprof, "record", "--force", "-o", name, "-e", "page-faults@1", "--",
                     str(tools.build / "bench/crowd"), kind, count]
                    for name, count in (("large", "40000"), ("small", "4000")))
    return [compare(f"40,000 {kind}: `record`, with the program", large, small),
            compare(f"40,000 {kind}: `report --by {keys}`", *reports(tools, "--by", keys))]


with benchmark(__doc__) as tools:
    output(tools.record([*PYTHON, "2"], 100_003))
    # By symbol, since reading debug information would hide the growth behind a fixed cost.
    generate(tools, (1, 10_000_000), (1, 1_000_000))
    by_symbol = reports(tools, "--by", "symbol")
    figures = [compare("10 million samples: `report --by symbol`", *by_symbol),
               Figure("10 million samples: its memory", "MiB", [peak_memory_mib(by_symbol[0])],
                      [peak_memory_mib(by_symbol[1])], 1.5)]
    generate(tools, (1000, 2000), (100, 2000))
    figures.append(compare("1,000 ranks: `report --by symbol --across rank`",
                           *reports(tools, "--by", "symbol", "--across", "rank")))
    figures.append(compare("1,000 ranks: `plot`",
                           *([tools.lastprof, "plot", name] for name in ("large", "small"))))
    figures += crowds(tools, "threads", "thread") + crowds(tools, "mappings", "line")
    conclude(["that size", "a tenth"], figures)

"""What a whole report costs: beside one table, an earlier lastprof, and a tenth of the work."""
import shutil
from pathlib import Path
from typing import Optional

from common import (MELT, MPIRUN, PYTHON, Command, Tools, common_options, output,
                    peak_memory_mib, perf_total_samples, require, scratch_folder)
from ratios import Figure, conclude, cpu_ms, in_turns, wall_ms

RANK_SAMPLES = 26_000
# LP_MOST_RANKS_THAT_MEET, up to which `run` reports.
MOST_RANKS = 384
LIBRARY = "volatile long sum; void work(void) { for (int i = 0; i < 100000; i++) sum += i; }"
BUILD_ID = bytes(range(1, 21))


def record(tools: Tools, name: str, *options: str) -> list[str]:
    return [tools.lastprof, "record", "--force", "-o", name, "--no-agents", *options]


def record_seed(tools: Tools, seed: str) -> None:
    if seed == "LAMMPS":
        Path("in.melt").write_text(MELT.read_text() + "run 750\n")
        output([*MPIRUN, *record(tools, seed, "-g"), "--", "lmp", "-in", "in.melt"])
    else:
        output([*record(tools, seed, "-g", "-e", f"{tools.event}@200003"), "--", *PYTHON, "2"])


def generate(tools: Tools, ranks: int, samples: int, seed: str = "LAMMPS") -> str:
    """A job whose ranks draw their samples from a recording with stacks."""
    if not Path(seed).exists():
        record_seed(tools, seed)
    name = f"{seed}-{ranks}x{samples}"
    if not Path(name).exists():
        output([str(tools.build / "bench/generate_ranks"), seed, name, str(ranks), str(samples)])
    return name


def plot(tools: Tools, recording: str) -> list[str]:
    return [tools.lastprof, "plot", recording]


def memory(work: str, ours: Command, peer: Command, goal: float) -> Figure:
    return Figure(work, "MiB", [peak_memory_mib(ours)], [peak_memory_mib(peer)], goal)


def table(tools: Tools, _: Optional[Path]) -> list[Figure]:
    job = generate(tools, 16, RANK_SAMPLES)
    by_line = [tools.lastprof, "report", job, "--by=line", "--format=csv"]
    plots, tables = in_turns([plot(tools, job), by_line], rounds=3)
    return [Figure("16 ranks: `plot`, against one table by line", "ms", cpu_ms(plots),
                   cpu_ms(tables), 3),
            memory("its memory", plot(tools, job), by_line, 1.5)]


def earlier(tools: Tools, peer: Optional[Path]) -> list[Figure]:
    if not peer:
        return []

    figures = []
    for seed in "LAMMPS", "CPython":
        job = generate(tools, 64, RANK_SAMPLES, seed)
        ours, peers = in_turns([plot(tools, job), [str(peer), "plot", job, "-o", "peer"]], rounds=1)
        figures.append(Figure(f"64 ranks of {seed}: `plot`, against the earlier lastprof", "ms",
                              cpu_ms(ours), cpu_ms(peers), 0.1))
    return figures


def ranks(tools: Tools, _: Optional[Path]) -> list[Figure]:
    costs, = in_turns([plot(tools, generate(tools, MOST_RANKS, RANK_SAMPLES))], rounds=1)
    return [Figure(f"{MOST_RANKS} ranks: wall time of `plot`, against 10 s", "ms", wall_ms(costs),
                   [10_000], 1)]


def samples(tools: Tools, _: Optional[Path]) -> list[Figure]:
    large, small = (plot(tools, generate(tools, 1, count)) for count in (10_000_000, 1_000_000))
    return [memory("10 million samples: memory of `plot`, against one million", large, small, 1.2)]


def pprof(tools: Tools, _: Optional[Path]) -> list[Figure]:
    output([*record(tools, "deep", "-g", "-e", f"{tools.event}@250007"), "--",
            str(tools.build / "bench/sprawl"), "stacks", "8000"])
    export = [tools.lastprof, "export", "deep", "--format=pprof", "-o", "deep.pb.gz"]
    return [memory("8,000 deep stacks: memory of pprof's export, against `plot`", export,
                   plot(tools, "deep"), 1)]


def libraries(tools: Tools, _: Optional[Path]) -> list[Figure]:
    Path("work.c").write_text(LIBRARY)
    output(["cc", "-g", "-O2", "-shared", "-fPIC", f"-Wl,--build-id=0x{BUILD_ID.hex()}", "work.c",
            "-o", "work.so"])
    library = Path("work.so").read_bytes()
    Path("libraries").mkdir(exist_ok=True)
    for number in range(1200):
        own_id = BUILD_ID[:16] + number.to_bytes(4, "big")
        Path(f"libraries/lib{number}.so").write_bytes(library.replace(BUILD_ID, own_id))

    counts = "1200", "500"
    records = in_turns([[*record(tools, count, "-e", f"{tools.event}@50021"), "--",
                         str(tools.build / "bench/sprawl"), "libraries", count, "libraries"]
                        for count in counts], rounds=3)
    plots = in_turns([plot(tools, count) for count in counts], rounds=3)
    return [Figure(f"1,200 libraries: {work}, against 500", "ms", cpu_ms(more), cpu_ms(fewer), 2.4)
            for work, (more, fewer) in (("`record` with the program", records), ("`plot`", plots))]


def lookups(tools: Tools, _: Optional[Path]) -> list[Figure]:
    shutil.rmtree("rec", ignore_errors=True)
    output(tools.record([*PYTHON, "3.3"], 100_003, verb="run"))
    output(tools.perf_record([*PYTHON, "3.3"], 100_003))
    with_lines = sum(tools.samples(row) for row in tools.rows("line") if row["line"])
    require(with_lines > tools.total_samples() / 2, "CPython's debug file is installed")
    print(f"The tables are of {tools.total_samples():,} and {perf_total_samples():,} samples.\n")

    ours, perfs = in_turns([tools.report("line", "--format=csv"),
                            ["perf", "report", "--stdio", "--sort", "symbol"]], rounds=9)
    return [Figure("CPython after `run`: wall time of the table by line, against perf's by symbol",
                   "ms", wall_ms(ours), wall_ms(perfs), 1)]


PARTS = {part.__name__: part
         for part in (table, earlier, ranks, samples, pprof, libraries, lookups)}

parser = common_options(__doc__)
parser.add_argument("--peer", type=Path, help="an earlier lastprof, such as that of 03dcf8c")
parser.add_argument("--keep", type=Path, help="a folder in which the recordings stay")
parser.add_argument("--only", nargs="+", choices=PARTS, default=list(PARTS))
options = parser.parse_args()
chosen = Tools(options.build.resolve(), options.event)
earlier_lastprof = options.peer.resolve() if options.peer else None

with scratch_folder(options.keep):
    conclude(["lastprof", "peer"],
             [figure for name in options.only for figure in PARTS[name](chosen, earlier_lastprof)])

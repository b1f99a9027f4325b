"""Starting, recording and reporting, each beside perf."""
import os
import shutil
from pathlib import Path

from common import (PYTHON, Command, Tools, benchmark, cost, output, peak_memory_mib,
                    perf_total_samples, require)
from ratios import Figure, conclude, cpu_ms, in_turns, wall_ms

# Notes the program's own CPU time, which includes the sampling interrupts.
TIMED = ["bash", "-c", 'TIMEFORMAT="%3U %3S"; { time "$@"; } 2>seconds', "bash"]


def with_options(command: Command, *options: str) -> list[str]:
    return [*command[:2], *options, *command[2:]]


def cpu_seconds(command: Command) -> tuple[float, float]:
    """Of the program behind TIMED, and of what runs around it."""
    total = cost(command).cpu_s
    program = sum(map(float, Path("seconds").read_text().split()))
    return program, total - program


def start(tools: Tools) -> list[Figure]:
    # Without -o, perf writes to stdout if that is a pipe.
    ours, perfs = in_turns([[tools.lastprof, "record", "-o", "rec", "--force", "--", "true"],
                            ["perf", "record", "--no-bpf-event", "-o", "perf.data", "--", "true"]],
                           rounds=15)
    return [Figure("`record -- true`, CPU time", "ms", cpu_ms(ours), cpu_ms(perfs), 0.05)]


def slowdown(tools: Tools) -> list[Figure]:
    """Many short rounds: a virtual machine's speed drifts by more than the effect."""
    stencil = [*TIMED, str(tools.build / "examples/stencil"), "256", "4000", "fast"]
    commands = stencil, tools.record(stencil), tools.perf_record(stencil)
    rounds = [[1000 * cpu_seconds(command)[0] for command in commands] for _ in range(31)]
    alone, ours, perfs = ([each[side] for each in rounds] for side in range(3))
    program, recorder = cpu_seconds(tools.record([*TIMED, *PYTHON, "20"]))
    return [Figure("the program's CPU time at 1 kHz, against that under perf", "ms", ours, perfs,
                   1.01),
            Figure("the same, against the program alone", "ms", ours, alone, None),
            Figure("the recorder's CPU time, against CPython's", "s", [recorder], [program], 0.003)]


def disk(tools: Tools) -> list[Figure]:
    figures = []
    cases: list[tuple[str, Command, Command, int]] = [
        ("flat", [], [], 6), ("with stacks", ["-g"], ["--call-graph", "dwarf"], 20)]
    for work, ours, perfs, most_bytes in cases:
        output(with_options(tools.record([*PYTHON, "5"]), *ours))
        output(with_options(tools.perf_record([*PYTHON, "5"]), "-z", *perfs))
        own = sum(path.stat().st_size for path in Path("rec").rglob("*.lprec"))
        samples = len(output(["perf", "script", "-G", "-F", "tid"]).splitlines())
        peer = os.path.getsize("perf.data") / samples
        figures.append(Figure(f"disk a sample, {work}, against `perf record -z` (at most "
                              f"{most_bytes} bytes)", "B", [own / tools.total_samples()], [peer],
                              round(most_bytes / peer, 3)))
    return figures


def reports(tools: Tools) -> list[Figure]:
    output(tools.record([*PYTHON, "3.3"], 100_003))
    output(tools.perf_record([*PYTHON, "3.3"], 100_003))
    with_lines = sum(tools.samples(row) for row in tools.rows("line") if row["line"])
    require(with_lines > tools.total_samples() / 2, "CPython's debug file is installed")
    print(f"The reports are of {tools.total_samples():,} and {perf_total_samples():,} samples.\n")
    by_line = tools.report("line", "--format=csv")

    # A report keeps its look-ups, which the tables are not to find.
    shutil.copytree("rec", "reported")
    lines, symbols, plots, perfs = in_turns(
        [by_line, tools.report("symbol", "--format=csv"), [tools.lastprof, "plot", "reported"],
         ["perf", "report", "--stdio", "--sort", "symbol"]], rounds=9)
    return [Figure("per-line table before any report, against perf's per-symbol table", "ms",
                   wall_ms(lines), wall_ms(perfs), 1),
            Figure("per-symbol table, against perf's", "ms", wall_ms(symbols), wall_ms(perfs),
                   None),
            Figure("per-line table's memory, against 64 MiB", "MiB", [peak_memory_mib(by_line)],
                   [64], 1),
            Figure("all of `run`'s report, against the per-line table", "ms", wall_ms(plots),
                   wall_ms(lines), 5)]


with benchmark(__doc__) as tools:
    conclude(["lastprof", "peer"], [*start(tools), *slowdown(tools), *disk(tools), *reports(tools)])

"""A report on a C++ program with 300 MB of debug information, of which one unit has samples; and
the recording of that program, and of one with 1 GB of data."""
import os
from pathlib import Path

from common import Tools, benchmark, output, peak_memory_mib, require
from ratios import Figure, conclude, cpu_ms, in_turns, wall_ms

LEAST_BYTES = 300_000_000
COLD = """
#include <map>
#include <string>
#include <vector>
namespace {
template <int N> struct Tag { int number; };
template <int N> long fill() {
    std::map<std::string, std::vector<Tag<N>>> table;
    table["key"].push_back({N});
    if constexpr (N > 0) return table.size() + fill<N - 1>(); else return 0;
}
__attribute__((used)) long (*entry)() = fill<40>;
}
"""
HOT = """
int main(int argc, char **) {
    for (volatile long i = 0; i < (argc > 1 ? 5000000 : 500000000); i = i + 1) {}
}
"""


def record(tools: Tools, name: str, copies: int) -> list[str]:
    """The cold unit is linked many times over; all that it defines is local or weak."""
    output(["g++", "-o", name, *["cold.o"] * (copies // 2), "hot.o", *["cold.o"] * (copies // 2)])
    output([tools.lastprof, "record", "-o", f"{name}.rec", "-e", tools.event, "--", f"./{name}"])
    return [tools.lastprof, "report", f"{name}.rec", "--by=line", "--format=csv"]


def recording_figures(tools: Tools, name: str, what: str) -> list[Figure]:
    """The program does next to nothing, so that the copy is what takes the time."""
    recorder = [tools.lastprof, "record", "--force", "-o", "brief.rec", "-e", tools.event, "--"]
    ours, copies = in_turns([[*recorder, f"./{name}", "brief"], ["cp", name, "copy"]], rounds=3)
    kept = sum(path.stat().st_size for path in Path("brief.rec").rglob("*") if path.is_file())
    return [Figure(f"recording of a program with {what}, against its size", "MB", [kept / 1e6],
                   [os.path.getsize(name) / 1e6], 0.05 if name == "data" else None),
            Figure("its CPU time, against cp's", "ms", cpu_ms(ours), cpu_ms(copies), None)]


with benchmark(__doc__) as tools:
    for name, text in ("cold", COLD), ("hot", HOT):
        Path(f"{name}.cpp").write_text(text)
        output(["g++", "-std=c++17", "-O2", "-g", "-c", f"{name}.cpp"])
    debug_bytes = sum(int(line.split()[1]) for line in output(["size", "-A", "cold.o"]).splitlines()
                      if line.startswith(".debug") and not line.startswith(".debug_str"))
    large, small = record(tools, "large", LEAST_BYTES // debug_bytes + 2), record(tools, "small", 2)
    require("hot.cpp,3,main" in output(large), "the hot line is found")
    print(f"The program takes {os.path.getsize('large') / 1e6:.0f} MB.\n")
    output(tools.perf_record(["./large"]))
    ours, alone, perfs = in_turns([large, small, ["perf", "report", "--stdio", "--sort", "symbol"]],
                                  rounds=5)
    Path("data.s").write_text('.section .note.GNU-stack,""\n.data\n.fill 1000000000, 1, 1\n')
    output(["g++", "-o", "data", "hot.o", "data.s"])
    conclude(["lastprof", "peer"], [
        *recording_figures(tools, "data", "1 GB of data"),
        *recording_figures(tools, "large", "300 MB of DWARF"),
        Figure("per-line table, against that with two cold units", "ms", wall_ms(ours),
               wall_ms(alone), None),
        Figure("per-line table, against perf's per-symbol table", "ms", wall_ms(ours),
               wall_ms(perfs), None),
        Figure("its memory, against the program's size", "MiB", [peak_memory_mib(large)],
               [os.path.getsize("large") / 2**20], 0.25)])

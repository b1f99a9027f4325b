"""What the benchmarks share: options, a scratch folder, and the cost of a command."""
import argparse
import contextlib
import json
import os
import re
import resource
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import Any, Iterable, Iterator, Mapping, NamedTuple, Optional, Sequence

BENCH = Path(__file__).resolve().parent
# The distribution's interpreter: its debug file has the lines.
PYTHON = ["/usr/bin/python3", str(BENCH / "python_workload.py")]
# In a network namespace, since mpirun listens on every interface.
MPIRUN = ["unshare", *(["--map-current-user", "--keep-caps"] if os.geteuid() else []), "--net",
          "sh", "-c", 'ip link set lo up && exec "$@"', "sh", "env", "OPENBLAS_NUM_THREADS=1",
          "mpirun.openmpi", "--allow-run-as-root", "--oversubscribe", "--mca", "pml", "ob1",
          "--mca", "btl", "self,vader", "--mca", "oob_tcp_if_include", "lo", "-n", "2"]
MELT = Path("/usr/share/lammps/examples/melt/in.melt")

Command = Sequence[str]


class Cost(NamedTuple):
    wall_s: float
    cpu_s: float


class Tools(NamedTuple):
    """Command lines of both profilers for the same event and period."""
    build: Path
    event: str

    @property
    def lastprof(self) -> str:
        return str(self.build / "lastprof")

    def record(self, command: Command, period: int = 1_000_003, verb: str = "record") -> list[str]:
        return [self.lastprof, verb, "-o", "rec", "--force", "-e", f"{self.event}@{period}",
                "--no-agents", "--", *command]

    def perf_record(self, command: Command, period: int = 1_000_003) -> list[str]:
        return ["perf", "record", "--no-bpf-event", "-q", "-o", "perf.data",
                "-e", f"{self.event}:u", "-c", str(period), "--", *command]

    def report(self, keys: str, *options: str) -> list[str]:
        return [self.lastprof, "report", "rec", "--by", keys, *options]

    def rows(self, keys: str, *options: str) -> list[dict[str, Any]]:
        return list(json.loads(output(self.report(keys, "--format=json", *options)))["rows"])

    def samples(self, row: dict[str, Any]) -> int:
        return int(row[self.event.replace("-", "_") + "_samples"])

    def total_samples(self) -> int:
        return sum(map(self.samples, self.rows("process")))


def common_options(description: Optional[str]) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("--build", type=Path, default=BENCH.parent / "build",
                        help="the build folder (default: build)")
    parser.add_argument("--event", default="cpu-clock", choices=["cpu-clock", "cycles"],
                        help="what both profilers sample (default: cpu-clock)")
    return parser


@contextlib.contextmanager
def scratch_folder(kept: Optional[Path] = None) -> Iterator[None]:
    """Runs the block in that folder, or else in one that is then removed."""
    with tempfile.TemporaryDirectory() as scratch:
        if kept:
            kept.mkdir(parents=True, exist_ok=True)
        os.chdir(kept or scratch)
        # Keeps perf's cache of binaries out of the user's home, and both tools off the network.
        os.environ.update(HOME=scratch, DEBUGINFOD_URLS="", LC_ALL="C.UTF-8")
        yield


@contextlib.contextmanager
def benchmark(description: Optional[str]) -> Iterator[Tools]:
    """Reads the options, and runs the block in a scratch folder."""
    options = common_options(description).parse_args()
    tools = Tools(options.build.resolve(), options.event)
    with scratch_folder():
        yield tools


def output(command: Command) -> str:
    done = subprocess.run(command, capture_output=True, text=True, stdin=subprocess.DEVNULL)
    if done.returncode:
        sys.exit(f"{' '.join(command)} gave {done.returncode}:\n{done.stderr}")
    return done.stdout


def cost(command: Command) -> Cost:
    """Of the command and the children that it waits for."""
    before, start = resource.getrusage(resource.RUSAGE_CHILDREN), time.monotonic()
    output(command)
    after, end = resource.getrusage(resource.RUSAGE_CHILDREN), time.monotonic()
    return Cost(end - start, after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime)


def median_costs(commands: Sequence[Command], rounds: int) -> list[Cost]:
    """The commands take turns, so that a change in the machine's load reaches all of them."""
    results = [[cost(command) for command in commands] for _ in range(rounds)]
    return [Cost(statistics.median(each.wall_s for each in costs),
                 statistics.median(each.cpu_s for each in costs)) for costs in zip(*results)]


def peak_memory_mib(command: Command) -> float:
    # Through GNU time: a child of this interpreter would start with its peak.
    output(["time", "-f", "%M", "-o", "peak", *command])
    return int(Path("peak").read_text()) / 1024


def perf_samples(*options: str) -> list[tuple[int, list[str]]]:
    """The rows of `perf report`: their samples, and their other fields."""
    text = output(["perf", "report", "--stdio", "-q", "-t", "\t", *options])
    rows = ([cell.strip() for cell in line.split("\t")] for line in text.splitlines() if line)
    return [(int(count), rest) for count, *rest in rows]


def perf_total_samples() -> int:
    return sum(count for count, _ in perf_samples("-F", "sample,dso"))


def write_hpcc_input(ranks: int) -> None:
    """It is positional: two lines of title, then a value a line. The matrix has order 2,000."""
    values = ["", "", "HPL.out", 8, 1, 2000, 1, 80, 0, 1, 1, ranks, 16.0, 1, 2, 1, 4, 1, 2, 1, 1, 1,
              1, 1, 1, 2, 64, 0, 0, 1, 8, "", 0, 1200, 0, 40]
    Path("hpccinf.txt").write_text("".join(f"{value} \n" for value in values))


def hpcc_results(_: str) -> list[str]:
    """Those that depend neither on the speed nor on a seed from the clock."""
    path = Path("hpccoutf.txt")
    text = path.read_text()
    path.unlink()
    return re.findall(r"^(?:Success|HPL_[RAXB]norm.|MPIFFT_maxErr|MPIRandomAccess_Errors)=.*", text,
                      re.MULTILINE)


def lammps_results(printed: str) -> list[str]:
    """The table of temperature, energies and pressure."""
    return printed[printed.index("Step "):printed.index("Loop time")].splitlines()


def print_table(header: Sequence[str], rows: Iterable[Sequence[str]]) -> None:
    """As Markdown, for docs/performance.md."""
    for row in [header, ["---"] * len(header), *rows]:
        print("|", " | ".join(row), "|")
    print(flush=True)


def compare_start(commands: Mapping[str, Command]) -> list[Cost]:
    """Times short commands, and prints them by name."""
    costs = median_costs(list(commands.values()), rounds=21)
    print_table(["command", "CPU time", "wall time"],
                ([f"`{name}`", f"{1000 * cost.cpu_s:.1f} ms", f"{1000 * cost.wall_s:.1f} ms"]
                 for name, cost in zip(commands, costs)))
    return costs


def require(met: bool, target: str) -> None:
    print(f"{'Met' if met else 'MISSED'}: {target}")
    if not met:
        sys.exit(1)

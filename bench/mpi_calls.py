"""What --mpi adds to a call, beside EZTrace; and to LAMMPS. hpcc and LAMMPS keep their results."""
import itertools
import math
import re
import shutil
import statistics
import sys
from pathlib import Path

from common import (BENCH, MELT, MPIRUN, Command, Tools, benchmark, hpcc_results, lammps_results,
                    output, print_table, write_hpcc_input)

MOST_NS, MOST_SHARE_OF_EZTRACE, MOST_PERCENT = 50, 0.25, 2
LAMMPS_ROUNDS = 40
LOOPS = {"blocking": "`MPI_Sendrecv`", "requests": "`MPI_Irecv`, `MPI_Send`, `MPI_Wait`",
         "allreduce": "`MPI_Allreduce`", "test": "`MPI_Test`"}
ONE_RANK = [*MPIRUN[:-1], "1"]
missed: list[str] = []


def check(met: bool, target: str) -> None:
    print(f"{'Met' if met else 'MISSED'}: {target}", flush=True)
    if not met:
        missed.append(target)


def with_mpi(tools: Tools, command: Command) -> list[str]:
    words = tools.record(command)
    words.insert(words.index("--"), "--mpi")
    return words


def call_costs(command: Command) -> dict[str, float]:
    printed = output([*ONE_RANK, *command])
    shutil.rmtree("call_cost_trace", ignore_errors=True)
    return {name: float(ns) for name, ns in re.findall(r"(?m)^cost (\w+) (\S+)", printed)}


def compare_calls(tools: Tools) -> float:
    """Returns the most nanoseconds that --mpi adds to any of them."""
    source = BENCH.parent / "tests/programs/mpi/call_cost.c"
    output(["mpicc.openmpi", "-O2", "-g", str(source), "-o", "call_cost"])
    bare = ["./call_cost"]
    commands = bare, with_mpi(tools, bare), ["eztrace", "-t", "openmpi", *bare]
    rounds = [[call_costs(command) for command in commands] for _ in range(5)]

    rows = []
    for name, label in LOOPS.items():
        alone, ours, theirs = (min(costs[name] for costs in each) for each in zip(*rounds))
        rows.append((label, alone, ours - alone, theirs - alone))
    print_table(["calls", "bare", "`--mpi` adds", "EZTrace adds", "ratio"],
                ([label, f"{alone:.0f} ns", f"{ours:.0f} ns", f"{theirs:.0f} ns",
                  f"{ours / theirs:.2f}"] for label, alone, ours, theirs in rows))

    counted = sum(row["mpi_calls"] for row in tools.rows("rank"))
    check(counted == 600_004, f"all calls are counted: {counted:,}")
    check(all(ours <= MOST_NS for _, _, ours, _ in rows), f"at most {MOST_NS} ns a call")
    check(all(ours <= MOST_SHARE_OF_EZTRACE * theirs for _, _, ours, theirs in rows),
          "at most a quarter of EZTrace's cost")
    return float(max(ours for _, _, ours, _ in rows))


def check_bytes(tools: Tools, name: str) -> None:
    rows = tools.rows("rank")
    calls, sent, received = (sum(row[column] for row in rows)
                             for column in ("mpi_calls", "mpi_sent_bytes", "mpi_received_bytes"))
    check(sent == received > 0,
          f"{name} sends {sent:,} bytes and receives {received:,}, in {calls:,} calls")


def loop_seconds(printed: str) -> float:
    return float(printed.split("Loop time of ")[1].split()[0])


def median_interval(values: list[float]) -> tuple[float, float]:
    """Holds the true median with at least 95% confidence, whatever the distribution."""
    count = len(values)
    below = itertools.accumulate(math.comb(count, k) / 2**count for k in range(count))
    left_out = sum(chance <= 0.025 for chance in below) - 1
    ordered = sorted(values)
    return ordered[left_out], ordered[-1 - left_out]


def print_expected_cost(tools: Tools, call_ns: float, seconds: float) -> None:
    calls = max(row["mpi_calls"] for row in tools.rows("rank"))
    print(f"A rank's {calls:,} calls at {call_ns:.0f} ns would take "
          f"{100 * calls * call_ns / 1e9 / seconds:.2f}% of its {seconds:.3f} s.")


def compare_lammps(tools: Tools, call_ns: float) -> None:
    """By its own clock, in many short runs that take turns."""
    Path("in.melt").write_text(re.sub(r"(?m)^run.*", "run 500", MELT.read_text()))
    bare = ["lmp", "-in", "in.melt", "-log", "none"]
    commands = bare, tools.record(bare), with_mpi(tools, bare)
    rounds = [[output([*MPIRUN, *command]) for command in commands] for _ in range(LAMMPS_ROUNDS)]

    alone, sampled, wrapped = ([loop_seconds(text) for text in each] for each in zip(*rounds))
    print_table(["LAMMPS", "fastest", "median"],
                ([label, f"{min(times):.3f} s", f"{statistics.median(times):.3f} s"]
                 for label, times in (("bare", alone), ("`record`", sampled),
                                      ("`record --mpi`", wrapped))))
    print_expected_cost(tools, call_ns, statistics.median(wrapped))

    percents = [100 * (after / before - 1) for before, after in zip(sampled, wrapped)]
    least, most = median_interval(percents)
    check(most <= MOST_PERCENT, f"--mpi adds at most {MOST_PERCENT}% to LAMMPS: "
          f"{statistics.median(percents):.1f}% (95%: {least:.1f}% to {most:.1f}%)")
    results = [lammps_results(text) for texts in rounds for text in texts]
    check(len(results[0]) > 1 and all(each == results[0] for each in results),
          "LAMMPS's results are unchanged")
    check_bytes(tools, "LAMMPS")


def compare_hpcc(tools: Tools) -> None:
    write_hpcc_input(ranks=2)
    alone = hpcc_results(output([*MPIRUN, "hpcc"]))
    wrapped = hpcc_results(output([*MPIRUN, *with_mpi(tools, ["hpcc"])]))
    check(len(alone) > 1 and wrapped == alone, "hpcc's results are unchanged")
    check_bytes(tools, "hpcc")


with benchmark(__doc__) as tools:
    dearest_ns = compare_calls(tools)
    compare_lammps(tools, dearest_ns)
    compare_hpcc(tools)
    sys.exit(bool(missed))

"""LAMMPS's share of time in MPI by lastprof's default run, and by LAMMPS's own timing table.

With `timer full sync`, LAMMPS waits at a barrier after each phase, and books that as Sync. Its Comm
also holds the packing of messages, which is not MPI, so the share lies between Sync and the sum."""
import json
import re
from pathlib import Path

from common import MELT, MPIRUN, Tools, benchmark, output, print_table, require

# Atoms fill only a part of the box, so that one rank has most of them.
UNEVEN = "region half block INF 7 INF INF INF INF\ncreate_atoms 1 region half"
WALLS = "fix walls all wall/reflect xlo EDGE xhi EDGE"


def write_input(is_uneven: bool) -> None:
    text = re.sub(r"(?m)^run.*", "timer full sync\nrun 1500", MELT.read_text())
    if is_uneven:
        text = re.sub(r"(?m)^create_atoms.*", UNEVEN, text)
        text = re.sub(r"(?m)^units.*", "\\g<0>\nprocessors * 1 1\nboundary f p p", text)
        text = text.replace("timer full", f"{WALLS}\ntimer full")
    Path("in.melt").write_text(text)


def percent_of(section: str, log: str) -> float:
    [line] = re.findall(rf"(?m)^{section} +\|.*", log)
    return float(line.split("|")[-1])


def measure(tools: Tools, name: str, options: list[str]) -> list[str]:
    log = output([*MPIRUN, *options, *tools.record(["lmp", "-in", "in.melt"])])
    sync, comm = percent_of("Sync", log), percent_of("Comm", log)

    table = output([tools.lastprof, "report", "rec", "--efficiency", "--format=json"])
    ours = 100 * (1 - json.loads(table)["rows"][0]["parallel_efficiency"])
    require(abs(ours - sync - comm) <= 5,
            f"{name}: {ours:.1f}% is within 5 points of LAMMPS's {sync + comm:.1f}%")
    return [name, f"{sync:.1f}", f"{comm:.1f}", f"{sync + comm:.1f}", f"{ours:.1f}"]


with benchmark(__doc__) as tools:
    rows = []
    for load in "even", "uneven":
        write_input(load == "uneven")
        for way, yields in ("spinning", "0"), ("yielding", "1"):
            rows.append(measure(tools, f"{load}, {way}", ["--mca", "mpi_yield_when_idle", yields]))
    print_table(["run", "Sync %", "Comm %", "both %", "lastprof's MPI %"], rows)

"""How often a finding names the cause and the line of a slow kernel, whose cured twin proves that
cause, and how close the figures of its loop are to what the kernel knows of itself."""
import argparse
import csv
import io
import os
import re
import sys
from pathlib import Path
from typing import NamedTuple, Optional

import verdict_runs as runs
from common import Tools, common_options, output, print_table, scratch_folder
from verdict_kernels import KERNELS, Kernel, marked_lines

LEAST_TWIN_SPEEDUP = 1.5
# In a slow kernel's run, a finding on less of the time than this is about the set-up.
LEAST_PERCENT = 10
LOOP_RULES = {rule for kernel in KERNELS for rule in kernel.rules.split()}
BOUND = "least_cycles_per_iteration_est"
TOLERANCES = {"stride_bytes": 0, "trip_count_est": 0.05, "footprint_bytes_est": 0.05,
              "gflops_est": 0.1, BOUND: 0.2}

Row = dict[str, str]


class Figure(NamedTuple):
    kernel: Kernel
    column: str
    found: Optional[float]
    true: float

    @property
    def is_close(self) -> bool:
        return (self.found is not None
                and abs(self.found - self.true) <= TOLERANCES[self.column] * self.true)


class Score(NamedTuple):
    kernel: Kernel
    outcome: str
    findings: list[Row]
    twin_speedup: float
    figures: list[Figure]

    @property
    def first(self) -> Row:
        return self.findings[0] if self.findings else {}

    @property
    def predicts_twin(self) -> bool:
        predicted = number(self.first, "speedup_est")
        return predicted is not None and 0.5 <= predicted / self.twin_speedup <= 2


def number(row: Row, column: str) -> Optional[float]:
    return float(row[column]) if row.get(column) else None


def report(tools: Tools, recording: Path, *options: str) -> list[Row]:
    text = output([tools.lastprof, "report", str(recording), *options, "--format", "csv"])
    return list(csv.DictReader(io.StringIO(text)))


def is_judged(finding: Row, kernel: Kernel) -> bool:
    if not kernel.rules:
        # That one is true of any program on a busy machine.
        return finding["rule"] != "oversubscribed"

    is_set_up = (Path(finding["file"]).name == "driver.c"
                 or (number(finding, "percent") or 0) < LEAST_PERCENT)
    return finding["rule"] in LOOP_RULES and not is_set_up


def outcome(kernel: Kernel, findings: list[Row], twin_speedup: float) -> str:
    if not kernel.rules:
        return "FALSE FINDING" if findings else "healthy"
    if twin_speedup < LEAST_TWIN_SPEEDUP:
        return "unproven"
    if not findings:
        return "SILENT"
    if any(finding["rule"] not in kernel.rules.split() for finding in findings):
        return "WRONG CAUSE"

    source, lines = marked_lines(kernel)
    first = findings[0]
    is_marked = Path(first["file"]).name == source.name and number(first, "line") in lines
    return "right" if is_marked else "WRONG LINE"


def elements_per_iteration(loop: Row, truth: runs.Truth) -> Optional[float]:
    """How far the compiler vectorised and unrolled the loop, from the work in its instructions."""
    for column, of_element in [("flops_per_iteration", truth.flops_per_element),
                               ("bytes_per_iteration", truth.bytes_per_element)]:
        of_iteration = number(loop, column)
        if of_iteration and of_element:
            return of_iteration / of_element
    return None


def figures(kernel: Kernel, loop: Row, truth: runs.Truth) -> list[Figure]:
    """Those of the loop's figures whose true value is known, filled or not."""
    known: dict[str, float] = {
        "stride_bytes": truth.stride_bytes,
        "footprint_bytes_est": truth.footprint_bytes,
        "gflops_est": truth.flops_per_element * truth.elements / truth.seconds / 1e9,
    }

    # An empty cell counts as such, whatever the unrolling. A filled one cannot be judged without.
    width = elements_per_iteration(loop, truth)
    if width or not loop.get("trip_count_est"):
        known["trip_count_est"] = truth.trip_count / (width or 1)
    if truth.fits_l1 and (width or not loop.get(BOUND)):
        known[BOUND] = runs.timing(kernel).cycles_per_element * (width or 1)

    return [Figure(kernel, column, number(loop, column), true)
            for column, true in known.items() if true]


def score(tools: Tools, kernel: Kernel, simulate: bool) -> Score:
    recording = runs.recording(kernel, simulate)
    findings = [row for row in report(tools, recording, "--findings") if is_judged(row, kernel)]
    twin_speedup = runs.timing(kernel).twin_speedup

    loops = [row for row in report(tools, recording, "--by", "loop")
             if row["loop"] and "driver.c" not in row["loop"] and "/programs/" in row["module"]]
    hottest: Row = max(loops, key=lambda row: number(row, "percent") or 0, default={})
    return Score(kernel, outcome(kernel, findings, twin_speedup), findings, twin_speedup,
                 figures(kernel, hottest, runs.recorded_truth(kernel, simulate)))


def shown(value: Optional[float], form: str) -> str:
    return "" if value is None else form.format(value)


def kernel_row(each: Score) -> list[str]:
    source, lines = marked_lines(each.kernel)
    place = f"{Path(each.first['file']).name}:{each.first['line']}" if each.first else ""
    if each.outcome == "WRONG LINE":
        place += f", not {source.name}:{lines[-1]}"

    return [each.kernel.name, each.kernel.flags, " or ".join(each.kernel.rules.split()),
            ", ".join(finding["rule"] for finding in each.findings), place,
            shown(number(each.first, "speedup_est"), "{:.1f}"),
            f"{each.twin_speedup:.1f}" if each.kernel.rules else "",
            shown(number(each.first, "percent"), "{:.0f}%"), each.outcome]


def print_figures(all_figures: list[Figure]) -> None:
    print_table(["figure that is off", "kernel", "found", "true"],
                ([each.column, each.kernel.name, f"{each.found:.6g}", f"{each.true:.6g}"]
                 for each in sorted(all_figures, key=lambda each: each.column)
                 if each.found is not None and not each.is_close))

    rows = []
    for column, tolerance in TOLERANCES.items():
        known = [each for each in all_figures if each.column == column]
        empty = [each.kernel.name for each in known if each.found is None]
        rows.append([column, f"{tolerance:.0%}", str(len(known)), str(len(known) - len(empty)),
                     str(sum(each.is_close for each in known)), " ".join(empty)])
    print_table(["figure", "tolerance", "known", "filled", "within it", "empty in"], rows)


def target(what: str, hits: list[bool], least: float = 0, most: float = 100) -> bool:
    """Prints how many hit, and whether their percentage is in the range."""
    if not hits:
        return True

    percent = 100 * sum(hits) / len(hits)
    is_met = least <= percent <= most
    print(f"{'Met' if is_met else 'MISSED'}: {what} in {sum(hits)} of {len(hits)} ({percent:.0f}%)")
    return is_met


def meets_targets(scores: list[Score], all_figures: list[Figure], simulate: bool) -> bool:
    slow = [each for each in scores if each.kernel.rules and each.outcome != "unproven"]
    healthy = [each for each in scores if not each.kernel.rules]
    met = [
        target("the right cause and line", [each.outcome == "right" for each in slow],
               least=90 if simulate else 85),
        target("a wrong cause", [each.outcome == "WRONG CAUSE" for each in slow], most=2),
        target("a finding on a healthy kernel", [bool(each.findings) for each in healthy], most=0),
        target("the speed-up of a right cause within a factor of 2",
               [each.predicts_twin for each in slow if each.outcome in ("right", "WRONG LINE")],
               least=80),
        target("the bound within 20% of the cycles in L1",
               [each.is_close for each in all_figures if each.column == BOUND], least=80),
    ]
    for column in TOLERANCES:
        filled = [each for each in all_figures if each.column == column and each.found is not None]
        if column != BOUND:
            met.append(target(f"{column} right", [each.is_close for each in filled], least=100))
    return all(met)


def print_scores(scores: list[Score], all_figures: list[Figure]) -> None:
    print_table(["kernel", "flags", "expected", "got", "line", "predicted", "measured", "share",
                 "outcome"], map(kernel_row, scores))
    print_figures(all_figures)

    outcomes = [each.outcome for each in scores]
    print_table(["outcome", "kernels"],
                ([name.lower(), str(outcomes.count(name))] for name in sorted(set(outcomes))))


def read_options() -> argparse.Namespace:
    parser = common_options(__doc__)
    parser.add_argument("pattern", nargs="?", default="",
                        help="only kernels whose name or rule matches this regular expression")
    parser.add_argument("--simulate", action="store_true", help="record with --simulate")
    parser.add_argument("--keep", type=Path, metavar="DIR",
                        help="keep the programs, timings and recordings there")
    parser.add_argument("--twins", action="store_true", help="stop after timing the twins")
    steps = parser.add_mutually_exclusive_group()
    steps.add_argument("--rerecord", action="store_true", help="use the kept programs and timings")
    steps.add_argument("--rescore", action="store_true", help="use the kept recordings too")

    options = parser.parse_args()
    if (options.rerecord or options.rescore) and not options.keep:
        parser.error("--rerecord and --rescore need --keep")
    return options


def forget(kernels: list[Kernel]) -> None:
    """Removes what an earlier run kept, so that it is made from today's sources."""
    Path("driver.o").unlink(missing_ok=True)
    for kernel in kernels:
        for cured in False, True:
            runs.program_path(kernel, cured).unlink(missing_ok=True)
        runs.timing_file(kernel).unlink(missing_ok=True)
        for simulate in False, True:
            runs.truth_file(kernel, simulate).unlink(missing_ok=True)


def main() -> int:
    options = read_options()
    tools = Tools(options.build.resolve(), options.event)
    kernels = [kernel for kernel in KERNELS
               if re.search(options.pattern, f"{kernel.name} {kernel.rules or 'healthy'}")]
    if not kernels:
        sys.exit(f"no kernel matches {options.pattern}")

    # Threads contend only while they run on different cores.
    os.environ["OMP_PROC_BIND"] = "spread"
    with scratch_folder(options.keep):
        if not options.rerecord and not options.rescore:
            forget(kernels)
        timings = [runs.timing(kernel) for kernel in kernels]
        if options.twins:
            print_table(["kernel", "cycles an element", "the twin gains"],
                        ([kernel.name, f"{timing.cycles_per_element:.2f}",
                          f"{timing.twin_speedup:.1f}" if kernel.rules else ""]
                         for kernel, timing in zip(kernels, timings)))
            return 0

        for kernel in kernels:
            if not options.rescore or not runs.truth_file(kernel, options.simulate).exists():
                runs.record(tools, kernel, options.simulate)
        scores = [score(tools, kernel, options.simulate) for kernel in kernels]

    all_figures = [figure for each in scores for figure in each.figures]
    print_scores(scores, all_figures)
    return 0 if meets_targets(scores, all_figures, options.simulate) else 1


if __name__ == "__main__":
    sys.exit(main())

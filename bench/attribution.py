"""How often the table by line finds the line that stalls, in kernels where that line is known."""
import re
import sys
from pathlib import Path
from typing import Any, NamedTuple

from common import BENCH, Tools, benchmark, output, print_table, require

KERNEL_MS = 300
LEAST_PERCENT = 90
BUILDS = [(compiler, source, level)
          for compiler, source in [("gcc", "stalls.c"), ("clang", "stalls.c"),
                                   ("gfortran", "stalls.f90")]
          for level in ["-O2", "-O3"]]


class Score(NamedTuple):
    build: str
    kernel: str
    is_top: bool
    percent: float
    top_line: int


def marked_lines(source: Path) -> dict[str, int]:
    return {match[1]: number for number, line in enumerate(source.read_text().splitlines(), 1)
            if (match := re.search(r"stalls: (\w+)", line))}


def is_of(row: dict[str, Any], kernel: str, source: Path) -> bool:
    """The rows of the kernel's machine code, and of a library's function on one of its lines."""
    if Path(row["module"]).name == "stalls":
        return re.search(rf"\b{kernel}$", row["symbol"]) is not None
    above = "\n".join(source.read_text().splitlines()[:row["line"] or 0])
    holders = re.findall(r"(?m)^ *(?:KERNEL void|int|subroutine) (\w+)\(", above)
    return row["file"] == str(source) and holders[-1:] == [kernel]


def score(tools: Tools, compiler: str, source: Path, level: str) -> list[Score]:
    output([compiler, level, "-g", str(source), "-o", "stalls", "-lm"])
    output([tools.lastprof, "record", "-g", "-o", "rec", "--force", "-e", tools.event, "--",
            "./stalls", str(KERNEL_MS)])
    rows = tools.rows("line,symbol", "--own-code")

    scores = []
    for kernel, line in marked_lines(source).items():
        samples: dict[int, int] = {}
        for row in rows:
            if tools.samples(row) and is_of(row, kernel, source):
                samples[row["line"]] = samples.get(row["line"], 0) + tools.samples(row)
        if not samples:
            sys.exit(f"{kernel} has no samples with {compiler} {level}")
        top = max(samples, key=lambda each: samples[each])
        scores.append(Score(f"{compiler} {level}", kernel, top == line,
                            100 * samples.get(line, 0) / sum(samples.values()), top))
    return scores


def summary(name: str, scores: list[Score]) -> list[str]:
    return [name, str(len(scores)), str(sum(each.is_top for each in scores)),
            f"{mean_percent(scores):.1f}%"]


def mean_percent(scores: list[Score]) -> float:
    return sum(each.percent for each in scores) / len(scores)


with benchmark(__doc__) as tools:
    by_build = [score(tools, compiler, BENCH / "kernels" / source, level)
                for compiler, source, level in BUILDS]
    scores = [each for build in by_build for each in build]

    print_table(["build", "kernels", "top line right", "samples on the right line"],
                [*(summary(build[0].build, build) for build in by_build), summary("all", scores)])
    print_table(["below 90%", "build", "samples on the right line", "top line"],
                ([each.kernel, each.build, f"{each.percent:.0f}%",
                  "right" if each.is_top else str(each.top_line)]
                 for each in sorted(scores, key=lambda each: each.kernel)
                 if each.percent < LEAST_PERCENT))

    right = 100 * sum(each.is_top for each in scores) / len(scores)
    require(right >= LEAST_PERCENT, f"the top line is right in {right:.0f}%")
    require(mean_percent(scores) >= LEAST_PERCENT,
            f"{mean_percent(scores):.0f}% of the samples are on the right line")

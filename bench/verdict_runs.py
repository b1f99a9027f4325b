"""Builds, times and records the kernels of bench/verdicts.py, in the current folder."""
import json
import math
import statistics
import sys
from pathlib import Path
from typing import NamedTuple

from common import Tools, output
from verdict_kernels import SOURCES, Kernel, marked_lines

RECORDED_S = 0.4
TIMED_MS = 50
ROUNDS = 3
# A loop in L1 runs at its own speed only while the other thread of its core is idle.
GLANCES, GLANCE_MS = 40, 1
# A simulation does this many times less work, and is sampled that much more often.
SIMULATION_DIVISOR = 10


class Truth(NamedTuple):
    """What a kernel prints. A figure of its loop is 0 where it is not known."""
    seconds: float
    passes: int
    elements: int
    result: float
    flops_per_element: int
    bytes_per_element: int
    trip_count: int
    stride_bytes: int
    footprint_bytes: int
    fits_l1: bool


class Timing(NamedTuple):
    """From several rounds without a profiler."""
    pass_s: float
    cycles_per_element: float
    twin_speedup: float


def build_flags(kernel: Kernel, cured: bool) -> list[str]:
    if cured and kernel.cured_flags:
        return kernel.cured_flags.split()
    return kernel.flags.split()


def program_path(kernel: Kernel, cured: bool) -> Path:
    source, _ = marked_lines(kernel)
    return Path("programs", f"{source.name}.{kernel.compiler}{''.join(build_flags(kernel, cured))}")


def program(kernel: Kernel, cured: bool = False) -> str:
    """Builds it, unless another kernel of the same source and flags already has."""
    path = program_path(kernel, cured)
    if path.exists():
        return str(path)

    source, _ = marked_lines(kernel)
    flags = build_flags(kernel, cured)
    path.parent.mkdir(exist_ok=True)
    if not Path("driver.o").exists():
        output(["gcc", "-O3", "-g", "-c", str(SOURCES / "driver.c")])
    if kernel.compiler == "gfortran":
        # As in a library, so that no kernel is inlined into its caller or fitted to its arguments.
        flags += ["-fPIC", str(SOURCES / "driver.f90")]
    output([kernel.compiler, "-g", *flags, str(source), "driver.o", "-o", str(path), "-rdynamic",
            "-lm", "-ldl"])
    return str(path)


def timed_run(path: str, function: str, variant: str = "plain", ms: int = TIMED_MS) -> Truth:
    return Truth(**json.loads(output([path, function, variant, "ms", str(ms)])))


def element_s(runs: list[Truth]) -> list[float]:
    return [run.seconds / run.elements for run in runs]


def cycles_per_element(kernel: Kernel, glances: int) -> float:
    plain, clock = ([timed_run(program(kernel), function, ms=GLANCE_MS) for _ in range(glances)]
                    for function in (kernel.function, "clock"))
    return min(element_s(plain)) / min(element_s(clock))


def time_kernel(kernel: Kernel) -> Timing:
    plain: list[Truth] = []
    cured: list[Truth] = []
    for _ in range(ROUNDS):
        plain.append(timed_run(program(kernel), kernel.function))
        if kernel.rules:
            cured.append(timed_run(program(kernel, cured=True), kernel.function, "cured"))

    if cured and not math.isclose(plain[0].result, cured[0].result, rel_tol=1e-4):
        sys.exit(f"{kernel.name} gives {plain[0].result}, but its twin {cured[0].result}")

    # Not of the best rounds: in those, threads that contend may have run one after the other.
    speedup = statistics.median(element_s(plain)) / statistics.median(element_s(cured or plain))
    return Timing(min(run.seconds / run.passes for run in plain),
                  cycles_per_element(kernel, GLANCES if plain[0].fits_l1 else 1), speedup)


def timing_file(kernel: Kernel) -> Path:
    return Path("timings", f"{kernel.name}.json")


def timing(kernel: Kernel) -> Timing:
    """The one that is kept, or else a new one."""
    path = timing_file(kernel)
    if not path.exists():
        path.parent.mkdir(exist_ok=True)
        path.write_text(json.dumps(time_kernel(kernel)._asdict()))
    return Timing(**json.loads(path.read_text()))


def recording(kernel: Kernel, simulate: bool) -> Path:
    return Path("simulated" if simulate else "recorded", kernel.name)


def truth_file(kernel: Kernel, simulate: bool) -> Path:
    return Path(f"{recording(kernel, simulate)}.json")


def record(tools: Tools, kernel: Kernel, simulate: bool) -> None:
    folder = recording(kernel, simulate)
    folder.parent.mkdir(exist_ok=True)

    passes = RECORDED_S / timing(kernel).pass_s
    verb = ["record"]
    if simulate:
        passes /= SIMULATION_DIVISOR
        verb = ["run", "--simulate", "-F", str(1000 * SIMULATION_DIVISOR)]

    printed = output([tools.lastprof, *verb, "-o", str(folder), "--force", "-e", tools.event, "--",
                      program(kernel), kernel.function, "plain", "passes", str(math.ceil(passes))])
    truth_file(kernel, simulate).write_text(printed.splitlines()[-1])


def recorded_truth(kernel: Kernel, simulate: bool) -> Truth:
    return Truth(**json.loads(truth_file(kernel, simulate).read_text()))

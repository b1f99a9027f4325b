"""The kernels of bench/verdicts.py: how each is built, and which rules are right for it."""
import re
from pathlib import Path
from typing import NamedTuple

from common import BENCH

SOURCES = BENCH / "kernels/verdicts"
NATIVE = "-O3 -march=native"
FAST = f"{NATIVE} -ffast-math"


class Kernel(NamedTuple):
    function: str
    compiler: str
    flags: str
    # Any of these is right. A healthy kernel has none.
    rules: str = ""
    # Without these, the twin is in the source.
    cured_flags: str = ""

    @property
    def name(self) -> str:
        return f"{self.function}.{self.compiler}"


KERNELS = [
    Kernel("column_sums", "gcc", "-O2", "strided-walk"),
    Kernel("matrix_product", "clang", NATIVE, "strided-walk"),
    Kernel("outer_product", "clang++", "-O2", "strided-walk"),
    Kernel("particle_structs", "g++", "-O2", "strided-walk memory-bandwidth"),
    Kernel("row_order", "gfortran", "-O2", "strided-walk"),
    Kernel("vertical_columns", "gfortran", "-O3", "strided-walk"),

    Kernel("image_columns", "clang", "-O2", "cache-conflicts strided-walk"),
    Kernel("power_of_two", "gfortran", "-O2", "cache-conflicts strided-walk"),
    Kernel("lattice_streams", "gfortran", "-O3", "cache-conflicts"),

    Kernel("relaxation", "gcc", NATIVE, "memory-bandwidth"),
    Kernel("many_products", "clang++", NATIVE, "memory-bandwidth"),
    Kernel("array_update", "gfortran", "-O3", "memory-bandwidth"),

    Kernel("linked_cells", "gcc", "-O2", "memory-latency"),
    Kernel("sparse_product", "gcc", "-O3", "memory-latency"),
    Kernel("sparse_product", "clang", "-O2", "memory-latency"),
    Kernel("permutation_cycle", "clang", "-O2", "memory-latency"),
    Kernel("shuffled_list", "g++", "-O2", "memory-latency"),
    Kernel("deposit", "gfortran", "-O2", "memory-latency"),
    Kernel("scattered_pages", "gcc", "-O2", "tlb-pressure memory-latency"),

    Kernel("shared_histogram", "gcc", "-O2 -fopenmp", "atomics"),
    Kernel("false_sharing", "clang", "-O2 -fopenmp", "atomics"),
    Kernel("atomic_counter", "clang++", "-O2", "atomics"),
    Kernel("atomic_energy", "gfortran", "-O2 -fopenmp", "atomics"),

    Kernel("dot_product", "gcc", NATIVE, "dependency-chain", FAST),
    Kernel("low_pass", "clang", "-O2", "dependency-chain"),
    Kernel("record_hashes", "gcc", "-O2", "dependency-chain"),
    Kernel("accumulate", "clang++", "-O2", "dependency-chain", "-O2 -ffast-math"),
    Kernel("residual", "gfortran", "-O3", "dependency-chain", "-O3 -ffast-math"),
    Kernel("substitution", "gfortran", "-O2", "dependency-chain"),

    Kernel("normalise", "clang", NATIVE, "division"),
    Kernel("periodic_index", "gcc", "-O2", "division"),
    Kernel("pair_forces", "g++", "-O3", "division"),
    Kernel("velocities", "gfortran", NATIVE, "division"),

    Kernel("viscosity", "clang", "-O2", "math-calls"),
    Kernel("entropy", "gcc", NATIVE, "math-calls", FAST),
    Kernel("tone", "g++", "-O2", "math-calls"),
    Kernel("reaction_rates", "gfortran", "-O2", "math-calls", FAST),

    Kernel("blend", "gcc", "-O2", "scalar-loop", "-O3"),
    Kernel("aliased_bound", "clang", "-O3", "scalar-loop"),
    Kernel("speeds", "gcc", NATIVE, "scalar-loop division", f"{NATIVE} -fno-math-errno"),
    Kernel("early_exit", "clang", NATIVE, "scalar-loop"),
    Kernel("byte_vector", "g++", "-O3", "scalar-loop"),
    Kernel("assumed_shape", "gfortran", "-O2", "scalar-loop", "-O3"),

    Kernel("selection", "gcc", "-O2", "unpredictable-branches"),
    Kernel("word_starts", "clang", "-O3", "unpredictable-branches"),
    Kernel("event_kinds", "g++", "-O2", "unpredictable-branches"),
    Kernel("upwind", "gfortran", "-O2", "unpredictable-branches"),

    Kernel("debug_stencil", "gcc", "-O0", "unoptimised-build", "-O2"),
    Kernel("debug_stencil", "clang", "-O0", "unoptimised-build", "-O2"),
    Kernel("debug_vectors", "g++", "-O0", "unoptimised-build", "-O2"),
    Kernel("debug_leapfrog", "gfortran", "-O0", "unoptimised-build", "-O2"),

    Kernel("axpy", "gcc", NATIVE),
    Kernel("axpy", "clang", NATIVE),
    Kernel("tiles", "gcc", NATIVE),
    Kernel("steady_branch", "gcc", "-O2"),
    Kernel("patterned_branch", "clang", "-O2"),
    Kernel("small_table", "gcc", "-O2"),
    Kernel("small_table", "clang", "-O2"),
    Kernel("polynomial", "gcc", NATIVE),
    Kernel("polynomial", "clang", NATIVE),
    Kernel("interleaved", "gcc", NATIVE),
    Kernel("checksum", "clang", NATIVE),
    Kernel("transform", "g++", NATIVE),
    Kernel("reordered_dot", "clang++", FAST),
    Kernel("small_stencil", "gfortran", NATIVE),
    Kernel("sea_water", "gfortran", NATIVE),
]


def marked_lines(kernel: Kernel) -> tuple[Path, list[int]]:
    """The kernel's source, and the lines there that bear its name."""
    mark = re.compile(rf"(culprit|healthy):[\w ]* {kernel.function}\b")
    for source in sorted(SOURCES.iterdir()):
        lines = [number for number, line in enumerate(source.read_text().splitlines(), 1)
                 if mark.search(line)]
        if lines:
            return source, lines
    raise LookupError(f"no line is marked for {kernel.function}")

"""Works out each share by the formula of events.def and by the vendor's, from the same counts."""
from __future__ import annotations

import ast
import math
import operator
import re
from typing import Any, Callable, Iterator

from check_events.codes import find_event
from check_events.rows import Catalog, Core
from check_events.vendors import Table

# A column, and what Intel, AMD and Arm call it.
VENDORS_NAMES = {
    "retiring": "tma_retiring retiring",
    "bad_speculation": "tma_bad_speculation bad_speculation",
    "frontend_bound": "tma_frontend_bound frontend_bound",
    "backend_bound": "tma_backend_bound backend_bound",
    "smt_contention": "smt_contention",
    "frontend_stall_share": "frontend_stalled_cycles",
    "backend_stall_share": "backend_stalled_cycles",
    "heavy_operations": "tma_heavy_operations retiring_microcode retiring_from_microcode",
    "branch_mispredicts": "tma_branch_mispredicts bad_speculation_mispredicts "
                          "bad_speculation_from_mispredicts",
    "fetch_latency": "tma_fetch_latency tma_ifetch_latency frontend_bound_latency "
                     "frontend_bound_by_latency",
    "memory_bound": "tma_memory_bound backend_bound_memory backend_bound_by_memory",
    "l1_stall_share": "tma_l1_bound",
    "l2_stall_share": "tma_l2_bound",
    "l3_stall_share": "tma_l3_bound",
    "memory_stall_share": "tma_dram_bound",
    "store_stall_share": "tma_store_bound",
    "gflops": "tma_info_system_gflops",
}

# Names in the vendors' formulas for what a portable event counts by another code or name.
SAME_COUNTS = {"CPU_CLK_UNHALTED.THREAD": "cycles", "CPU_CLK_UNHALTED.CORE": "cycles",
               "INST_RETIRED.ANY": "instructions", "duration_time": "seconds",
               "#SMT_on": "zero", "#has_pmem": "zero", "#core_wide": "one"}

OPERATORS: dict[type, Callable[[float, float], float]] = {
    ast.Add: operator.add, ast.Sub: operator.sub, ast.Mult: operator.mul,
    ast.Div: operator.truediv, ast.Gt: operator.gt, ast.Lt: operator.lt}
FUNCTIONS: dict[str, Callable[..., float]] = {"min": min, "max": max, "d_ratio": operator.truediv}
NAME = re.compile(r"(?<![\w.])(?!(?:if|else)\b|\w+\()[#A-Za-z](?:\\.|[\w.@])*")


class Unknown(Exception):
    """A formula needs an event that events.def lacks on this core."""


def evaluate(formula: str, value_of: Callable[[str], float]) -> float:
    def walk(node: Any) -> float:
        if isinstance(node, ast.Constant):
            return value_of(node.value) if isinstance(node.value, str) else float(node.value)
        if isinstance(node, ast.IfExp):
            return walk(node.body if walk(node.test) else node.orelse)
        if isinstance(node, ast.Compare):
            return OPERATORS[type(node.ops[0])](walk(node.left), walk(node.comparators[0]))
        if isinstance(node, ast.Call):
            return FUNCTIONS[node.func.id](*map(walk, node.args))  # type: ignore[attr-defined]
        return OPERATORS[type(node.op)](walk(node.left), walk(node.right))

    quoted = NAME.sub(lambda name: repr(name[0].replace("\\", "")), formula)
    return walk(ast.parse(quoted, mode="eval").body)


def plausible_counts(core: Core, width: float) -> dict[str, float]:
    """Of 1,000 cycles, and in agreement with each other."""
    shares = dict(
        pipeline_slots=1, retired_slots=.24, frontend_slots=.12, backend_slots=.48,
        wasted_slots=.16, issued_slots=.3, sibling_slots=.1, stalled_slots=.6, heavy_slots=.03,
        mispredict_slots=.07, memory_slots=.29, fetch_latency_slots=.05, topdown_retiring=.24,
        topdown_fe_bound=.12, topdown_be_bound=.48, topdown_bad_spec=.16, topdown_heavy_ops=.03,
        topdown_br_mispredict=.07, topdown_fetch_lat=.05, topdown_mem_bound=.29)
    counts = {name: 1000 * width * share for name, share in shares.items()}
    counts.update(
        cycles=1000, instructions=900, fused_slots=70, microcode_slots=45,
        recovery_cycles=25, dropped_slots=17, pipeline_clears=5, pipeline_restarts=3,
        branch_misses=11, fetch_stalls=50, load_stalls=300, l1_miss_stalls=250, l2_miss_stalls=180,
        memory_stalls=120, store_stalls=60, execution_stalls=400, retire_stalls=420,
        one_port_cycles=110, two_port_cycles=130, cache_misses=8, l3_hits=24, frontend_stalls=90,
        backend_stalls=330, fp_scalar_double=100, fp_scalar_single=300, fp_128_double=1,
        fp_128_single=3, fp_256_double=7, fp_256_single=20, fp_512_double=50, fp_512_single=90,
        fp_ops=700)
    if core.id == "N2_R0P2":  # its erratum
        counts["frontend_slots"] += 1000
        counts["stalled_slots"] += 1000
    return counts


class Calculator:
    def __init__(self, catalog: Catalog, core: Core, table: Table,
                 conditions: frozenset[str]) -> None:
        self.table = table
        self.formulas: dict[str, str] = {}
        for name, formula in catalog.rows_for("LP_TERM", core, conditions):
            self.formulas.setdefault(name, formula)
        for _, name, _, formula in catalog.rows_for("LP_FORMULA", core, conditions):
            self.formulas.setdefault(name, formula)

        counts = plausible_counts(core, float(self.formulas.get("WIDTH", 4)))
        self.counts = {"zero": 0, "one": 1, "seconds": 1e-6}
        self.by_config: dict[int, float] = {}
        for portable, _, config, *_ in catalog.rows_for("LP_NATIVE", core):
            column = portable.replace("-", "_")
            if column in counts:  # two names of one code have one count
                self.counts[column] = self.by_config.setdefault(int(config), counts[column])

    def ours(self, name: str) -> float:
        if name in self.formulas:
            return evaluate(self.formulas[name], self.ours)
        if name not in self.counts:
            raise Unknown(name)
        return self.counts[name]

    def count_of(self, config: int) -> float:
        """An event with several masks counts the sum of those with one."""
        if config in self.by_config:
            return self.by_config[config]
        singles = [config & ~0xff00 | 1 << bit for bit in range(8, 16) if config >> bit & 1]
        if not singles or not all(single in self.by_config for single in singles):
            raise Unknown(hex(config))
        return sum(self.by_config[single] for single in singles)

    def theirs(self, name: str) -> float:
        name = re.sub(r"^cpu\w*@|@$", "", name)
        name = re.sub(",cmask=(0x)?", ":c=", name)
        if name in self.table.metrics:
            return evaluate(self.table.metrics[name], self.theirs)
        if name in SAME_COUNTS or name.startswith("topdown-"):
            return self.ours(SAME_COUNTS.get(name, name.replace("-", "_")))

        name, _, mask = name.partition(",umask=")
        event = find_event(self.table, name)
        if not event:
            raise Unknown(name)
        return self.count_of(event.config & ~0xff00 | int(mask, 0) << 8 if mask else event.config)


def check_formulas(catalog: Catalog, core: Core, table: Table, compared: set[str]) -> Iterator[str]:
    """Adds to `compared` the columns for which both formulas could be worked out."""
    for conditions in (frozenset(), frozenset({"SLOTS_GROUP"})):
        calculator = Calculator(catalog, core, table, conditions)
        for column, names in VENDORS_NAMES.items():
            for name in set(names.split()) & table.metrics.keys():
                try:
                    ours, theirs = calculator.ours(column), calculator.theirs(name)
                except Unknown:
                    continue

                compared.add(column)
                if not math.isclose(ours, theirs):
                    yield f"{column} is {ours:.4f}, where {name} gives {theirs:.4f}"

"""The rows of events.def, as the C preprocessor leaves them."""
from __future__ import annotations

import ast
import re
import subprocess
from dataclasses import dataclass
from pathlib import Path

CONDITIONS = frozenset({"SMT", "SLOTS_GROUP"})
COLUMN_OF_CORES = {"LP_NATIVE": 1, "LP_PRECISE": 0, "LP_ADDRESS": 0, "LP_FORMULA": 2, "LP_TERM": 1}


@dataclass(frozen=True)
class Core:
    id: str
    name: str
    driver: str
    cpu_ids: str

    def has_id(self, cpu_id: str) -> bool:
        return bool(re.fullmatch(self.cpu_ids + "(-[0-9A-F]+)?", cpu_id, re.IGNORECASE))


@dataclass(frozen=True)
class Row:
    cores: frozenset[str]
    cells: list[str]  # without that of the cores; NULL is empty, and numbers are decimal


def text_of(cell: ast.expr) -> str:
    if isinstance(cell, ast.Constant):
        return str(cell.value)
    name = ast.unparse(cell)
    return "" if name == "NULL" else name


class Catalog:
    def __init__(self, path: Path) -> None:
        text = subprocess.run(["cpp", "-P"], input=path.read_text(), check=True, text=True,
                              stdout=subprocess.PIPE).stdout
        calls = [(text_of(node.func), node.args) for node in ast.walk(ast.parse(text))
                 if isinstance(node, ast.Call)]

        self.cores = []
        for macro, cells in calls:
            if macro == "LP_UARCH":
                core_id, name, _, driver, cpu_ids = map(text_of, cells)
                self.cores.append(Core(core_id, name, driver, cpu_ids))

        self.rows: dict[str, list[Row]] = {macro: [] for macro in COLUMN_OF_CORES}
        for macro, cells in calls:
            if macro in COLUMN_OF_CORES:
                cores = self.cores_of(cells.pop(COLUMN_OF_CORES[macro]))
                self.rows[macro].append(Row(cores, [text_of(cell) for cell in cells]))

    def cores_of(self, cell: ast.expr) -> frozenset[str]:
        every = frozenset(core.id for core in self.cores)
        if isinstance(cell, ast.UnaryOp):
            return every - self.cores_of(cell.operand)
        if isinstance(cell, ast.BinOp):
            left, right = self.cores_of(cell.left), self.cores_of(cell.right)
            return left | right if isinstance(cell.op, ast.BitOr) else left & right
        return every if text_of(cell) == "ALL" else frozenset({text_of(cell)})

    def rows_for(self, macro: str, core: Core,
                 conditions: frozenset[str] = frozenset()) -> list[list[str]]:
        return [row.cells for row in self.rows[macro]
                if core.id in row.cores and row.cores & CONDITIONS <= conditions]

    def owns(self, core: Core, cpu_id: str) -> bool:
        """Whether lastprof would take that core's row for this CPU."""
        fitting = [other for other in self.cores
                   if other.driver == core.driver and other.has_id(cpu_id)]
        return fitting[:1] == [core]

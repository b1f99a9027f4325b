"""Ratios from rounds in which the commands take turns, with their spread and their goals."""
import statistics
from typing import NamedTuple, Optional, Sequence

from common import Command, Cost, cost, print_table, require


class Figure(NamedTuple):
    """One value of each side for each round; the goal is the most that their ratio may be."""
    work: str
    unit: str
    ours: Sequence[float]
    peers: Sequence[float]
    goal: Optional[float]

    @property
    def ratios(self) -> list[float]:
        return sorted(ours / peer for ours, peer in zip(self.ours, self.peers))

    @property
    def is_met(self) -> bool:
        return self.goal is None or statistics.median(self.ratios) <= self.goal

    def cells(self) -> list[str]:
        ratios = self.ratios
        quarter = (len(ratios) - 1) // 4
        spread = f" ({ratios[quarter]:.3g} to {ratios[-1 - quarter]:.3g})" if ratios[1:] else ""
        sides = (f"{float(f'{statistics.median(side):.3g}'):g} {self.unit}".strip()
                 for side in (self.ours, self.peers))
        return [self.work, *sides, f"{statistics.median(ratios):.3g}{spread}",
                "" if self.goal is None else f"{self.goal:g}" + ("" if self.is_met else ", missed")]


def in_turns(commands: Sequence[Command], rounds: int) -> list[tuple[Cost, ...]]:
    """Each command's costs."""
    return list(zip(*([cost(command) for command in commands] for _ in range(rounds))))


def cpu_ms(costs: Sequence[Cost]) -> list[float]:
    return [1000 * each.cpu_s for each in costs]


def wall_ms(costs: Sequence[Cost]) -> list[float]:
    return [1000 * each.wall_s for each in costs]


def conclude(sides: Sequence[str], figures: Sequence[Figure]) -> None:
    print_table(["work", *sides, "ratio (quartiles)", "goal"], map(Figure.cells, figures))
    missed = [figure.work for figure in figures if not figure.is_met]
    require(not missed, "; ".join(missed) or "every goal")

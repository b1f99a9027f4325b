"""The regression gate of diff beside a busy core: its false alarms, and what it catches."""
import subprocess
import sys
from typing import NamedTuple

from common import benchmark, output, print_table, require

COMPARISONS, SIMULATIONS, REPEATS = 100, 10, 20
# Thousands of instructions in the functions first, second and third.
USUAL, SLOWER = (80_000, 80_000, 40_000), (80_000, 100_000, 40_000)
SMALL, LONGER = (4000, 4000, 2000), (4000, 4200, 2000)
HOG = "x = bytearray(1 << 26)\nwhile True: x = x[::-1]"


class Outcome(NamedTuple):
    failed: bool
    named: bool


with benchmark(__doc__) as tools:
    def record(name: str, work: tuple[int, ...], *options: str) -> str:
        output([tools.lastprof, "record", "-o", name, "--force", "-e", tools.event, "-F", "5000",
                *options, "--", str(tools.build / "tests/programs/change"), *map(str, work)])
        return name

    def gate(base: list[str], new: list[str], percent: int) -> Outcome:
        sides = [*(f"--base={name}" for name in base), *(f"--new={name}" for name in new)]
        done = subprocess.run([tools.lastprof, "diff", *sides, f"--fail-above={percent}"],
                              capture_output=True, text=True)
        if done.returncode not in (0, 3):
            sys.exit(done.stderr)
        return Outcome(done.returncode == 3, done.returncode == 3 and "in second" in done.stderr)

    def trials(count: int, works: tuple[tuple[int, ...], ...], percent: int, runs: int,
               *options: str) -> tuple[int, int]:
        """How often identical code fails, and how often the slower function is named."""
        alarms = caught = 0
        for _ in range(count):
            turns = [[record(f"{side}{run}", works[side == "worse"], *options)
                      for side in ("same", "base", "worse")] for run in range(runs)]
            same, base, worse = ([turn[side] for turn in turns] for side in range(3))
            alarms += gate(base, same, percent).failed
            caught += gate(base, worse, percent).named
        print(runs, *options, f"{alarms} false alarms, {caught} caught", file=sys.stderr)
        return alarms, caught

    with subprocess.Popen([sys.executable, "-c", HOG]) as hog:
        try:
            repeated = trials(COMPARISONS, (USUAL, SLOWER), 5, REPEATS)
            single = trials(COMPARISONS, (USUAL, SLOWER), 5, 1)
            simulated = trials(SIMULATIONS, (SMALL, LONGER), 1, 1, "--simulate")
        finally:
            hog.kill()
    print_table(["each side", "gate", "comparisons", "identical code fails", "caught and named"],
                ([name, percent, str(count), *map(str, found)] for name, percent, count, found in [
                    (f"{REPEATS} runs, in turns", "5%", COMPARISONS, repeated),
                    ("one run", "5%", COMPARISONS, single),
                    ("`--simulate`", "1%", SIMULATIONS, simulated)]))
    require(max(repeated[0], single[0]) <= 2 and repeated[1] >= 95
            and simulated == (0, SIMULATIONS),
            "at most 2 false alarms; 95 slowdowns named with repeats, and all when simulated")

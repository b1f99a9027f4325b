"""The regression gate of diff beside a busy core: its false alarms, and what it catches.

COMPARISONS and REPEATS in the environment make it shorter."""
import os
import subprocess
import sys
from collections import Counter

from common import benchmark, output, print_table, require

COMPARISONS = int(os.environ.get("COMPARISONS", 100))
REPEATS = int(os.environ.get("REPEATS", 20))
SIMULATIONS = max(COMPARISONS // 10, 1)
# Thousands of instructions in the functions first, second and third.
USUAL, SLOWER = (80_000, 80_000, 40_000), (80_000, 100_000, 40_000)
SMALL, LONGER = (4000, 4000, 2000), (4000, 4200, 2000)
HOG = "x = bytearray(1 << 26)\nwhile True: x = x[::-1]"
OUTCOMES = "passes", "is open", "fails", "names the function"


with benchmark(__doc__) as tools:
    def record(name: str, work: tuple[int, ...], *options: str) -> str:
        output([tools.lastprof, "record", "-o", name, "--force", "-e", tools.event, "-F", "5000",
                *options, "--", str(tools.build / "tests/programs/change"), *map(str, work)])
        return name

    def gate(base: list[str], new: list[str], percent: int) -> list[str]:
        """It is open if it is undecided, or cannot tell a rise from noise with one run a side."""
        sides = [*(f"--base={name}" for name in base), *(f"--new={name}" for name in new)]
        done = subprocess.run([tools.lastprof, "diff", *sides, f"--fail-above={percent}"],
                              capture_output=True, text=True)
        if done.returncode == 1 and ("undecided" in done.stderr or "One run" in done.stderr):
            return ["is open"]
        if done.returncode not in (0, 3):
            sys.exit(done.stderr)
        if done.returncode == 0:
            return ["passes"]
        return ["fails", "names the function"] if "in second" in done.stderr else ["fails"]

    def trials(count: int, works: tuple[tuple[int, ...], ...], percent: int, runs: int,
               *options: str) -> dict[str, Counter[str]]:
        """The outcomes for identical code, and for slower code."""
        found: dict[str, Counter[str]] = {"identical": Counter(), "slower": Counter()}
        for _ in range(count):
            turns = [[record(f"{side}{run}", works[side == "worse"], *options)
                      for side in ("same", "base", "worse")] for run in range(runs)]
            same, base, worse = ([turn[side] for turn in turns] for side in range(3))
            found["identical"].update(gate(base, same, percent))
            found["slower"].update(gate(base, worse, percent))
        print(runs, *options, found, file=sys.stderr)
        return found

    with subprocess.Popen([sys.executable, "-c", HOG]) as hog:
        try:
            repeated = trials(COMPARISONS, (USUAL, SLOWER), 5, REPEATS)
            single = trials(COMPARISONS, (USUAL, SLOWER), 5, 1)
            simulated = trials(SIMULATIONS, (SMALL, LONGER), 1, 1, "--simulate")
        finally:
            hog.kill()

    settings = [(f"{REPEATS} runs, in turns", "5%", repeated), ("one run", "5%", single),
                ("`--simulate`", "1%", simulated)]
    print_table(["each side has", "gate", "code", *OUTCOMES],
                ([name, percent, code, *(str(counts[outcome]) for outcome in OUTCOMES)]
                 for name, percent, found in settings for code, counts in found.items()))

    alarms = max(repeated["identical"]["fails"], single["identical"]["fails"])
    named = repeated["slower"]["names the function"]
    is_steady = (simulated["identical"]["passes"] == SIMULATIONS
                 and simulated["slower"]["names the function"] == SIMULATIONS)
    require(alarms <= 0.02 * COMPARISONS and named >= 0.95 * COMPARISONS and is_steady,
            "at most 2 false alarms in 100; 95 slowdowns named with repeats, and all when "
            "simulated")

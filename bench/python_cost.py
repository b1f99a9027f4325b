"""How much slower Python 3.12 or later runs by default, and with -g. LASTPROF_NEW_PYTHON names it.

Each script prints its own CPU time from its start, so the agent's loading counts and the recorder's
work does not."""
import os
import statistics
import sys

from common import benchmark, output, print_table, require

TARGET = 1.05
SCRIPTS = {
    "recursive calls": """
def fibonacci(n): return n if n < 2 else fibonacci(n - 1) + fibonacci(n - 2)
fibonacci(34)
""",
    "short collections": """
for _ in range(1_500_000):
    cycle = []
    cycle.append([cycle, {}, []])
""",
}

with benchmark(__doc__) as tools:
    python = os.environ.get("LASTPROF_NEW_PYTHON", sys.executable)
    output([python, "-c", "import sys; sys.activate_stack_trampoline"])
    record = [tools.lastprof, "record", "-o", "rec", "--force"]

    rows, worst = [], 0.0
    for name, script in SCRIPTS.items():
        bare = [python, "-c", f"{script}\nimport time; print(time.process_time())"]
        commands = bare, [*record, "--", *bare], [*record, "-g", "--", *bare]
        rounds = [[float(output(command)) for command in commands] for _ in range(11)]
        flat, stacks = (statistics.median(each[i] / each[0] for each in rounds) for i in (1, 2))
        worst = max(worst, flat)
        rows.append([name, f"{statistics.median(each[0] for each in rounds):.2f} s", f"{flat:.3f}",
                     f"{stacks:.2f}"])

    print_table(["script", "the bare run", "by default", "with `-g`"], rows)
    require(worst <= TARGET, f"at most {TARGET} times the bare run by default")

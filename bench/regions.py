"""The cost of a region's begin and end, beside two bare PAPI_read calls of the same events."""
import statistics

from common import benchmark, output, print_table, require

# Each default event of lastprof, and its name in PAPI.
EVENTS = {
    "cpu-clock": {"cpu-clock": "perf::CPU-CLOCK", "page-faults": "perf::PAGE-FAULTS"},
    "cycles": {"cycles": "PAPI_TOT_CYC", "instructions": "PAPI_TOT_INS"},
}

with benchmark(__doc__) as tools:
    program, events = str(tools.build / "tests/programs/region_cost"), EVENTS[tools.event]
    regions = [program, "regions", "100"]
    commands = {
        "two `PAPI_read` calls": [program, "papi", "100", *events.values()],
        "begin and end under `stat --by region`":
            [tools.lastprof, "stat", "-e", ",".join(events), "--by", "region", "--", *regions],
        "begin and end under `record`": tools.record(regions),
        "begin and end without lastprof": regions,
    }
    rounds = [[float(output(command)) for command in commands.values()] for _ in range(11)]
    costs = [statistics.median(column) for column in zip(*rounds)]
    print_table(["what", "time"], ([name, f"{ns:.1f} ns"] for name, ns in zip(commands, costs)))
    ratio = statistics.median(counted / bare for bare, counted, *_ in rounds)
    require(ratio <= 1.2, f"at most 1.2 times two PAPI_read calls; it is {ratio:.2f}")

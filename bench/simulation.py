"""--simulate: how close ipc_est comes on chains of known latency, and its cost beside Callgrind."""
from common import benchmark, median_costs, output, print_table, require

TRUE_IPC = {"additions": 10 / 8, "multiplications": 10 / 24}

with benchmark(__doc__) as tools:
    simulate = [tools.lastprof, "record", "-o", "rec", "--force", "--simulate", "--"]
    output([*simulate, str(tools.build / "tests/programs/chains"), "20"])
    found = {row["function"]: row["ipc_est"] for row in tools.rows("function")}
    print_table(["chain", "true IPC", "ipc_est"],
                ([name, f"{ipc:.3f}", f"{found[name]:.3f}"] for name, ipc in TRUE_IPC.items()))

    program = [str(tools.build / "examples/stencil"), "1024", "10"]
    callgrind = ["valgrind", "--tool=callgrind", "--cache-sim=yes", "--branch-sim=yes",
                 "--dump-instr=yes", "--callgrind-out-file=counts", *program]
    ours, bare, native = costs = median_costs([[*simulate, *program], callgrind, program], rounds=3)
    print_table(["run", "CPU time"], ([name, f"{cost.cpu_s:.2f} s"] for name, cost in
                                      zip(["`record --simulate`", "Callgrind", "native"], costs)))
    error = max(abs(found[name] / ipc - 1) for name, ipc in TRUE_IPC.items())
    ratio = ours.cpu_s / (bare.cpu_s + native.cpu_s)
    require(error <= 0.1 and ratio <= 1.1,
            f"ipc_est within 10% (it is {error:.1%}), at most 1.1 times both runs ({ratio:.2f})")

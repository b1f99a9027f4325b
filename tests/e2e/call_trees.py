"""Reads call trees, and knows the stacks of `paths`."""
import re

from harness import Table, about_percent, lastprof


def tree(recording="rec", *flags):
    return Table(lastprof("report", recording, *(flags or ["--tree"]), "--format", "json"))


def stacks_of(table, function="leaf", column="cpu_clock_samples"):
    """The stacks that end in a function, outermost first and joined by ';', with their values."""
    paths = {None: ""}
    for row in table.rows:
        paths[row["node"]] = f"{paths[row['parent']]};{row['function']}"
    return {paths[row["node"]][1:]: row[column] for row in table.where(function=function)
            if row[column]}


def assert_two_paths(stacks):
    direct, recursive = sorted(stacks, key=len)
    assert re.fullmatch("_start;[^;]+;[^;]+;main;direct;inlined;leaf", direct)
    assert re.fullmatch("_start;[^;]+;[^;]+;main;(recurse;){40}([^;]*sort[^;]*;|.unknown[^;]*;)+"
                        "compare;leaf", recursive)
    samples = sum(stacks.values())
    assert 100 * stacks[direct] / samples == about_percent(75, samples)

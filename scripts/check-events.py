#!/usr/bin/env python3
"""Compares the rows of events.def with the vendors' tables.

usage: scripts/check-events.py [--perfmon DIR] [--linux DIR] [--arm DIR] [--events FILE]

The folders are checkouts of intel/perfmon, of Linux, and of Arm's telemetry-solution. A CPU whose
tables are not given is passed over. Prints what was compared on each CPU and a line for each
fault, and exits with 1 if there is a fault or nothing was compared.
"""
from __future__ import annotations

import argparse
import sys
from pathlib import Path

from check_events import codes, formulas
from check_events.rows import Catalog, Core
from check_events.vendors import Folders, tables_of


def check_core(catalog: Catalog, core: Core, folders: Folders) -> set[str] | None:
    """Its faults, or None without its tables."""
    title = " ".join(filter(None, [core.name, core.driver]))
    tables = tables_of(catalog, core, folders)
    if not tables:
        print(f"{title}: no tables")
        return None

    faults: set[str] = set()
    compared: set[str] = set()
    for table in tables:
        found = [*codes.check_natives(catalog, core, table),
                 *codes.check_precision(catalog, core, table),
                 *codes.check_addresses(catalog, core, table),
                 *formulas.check_formulas(catalog, core, table, compared)]
        faults.update(f"{title}, in {table.name}: {fault}" for fault in found)

    print(f"{title}: {len(catalog.rows_for('LP_NATIVE', core))} codes in "
          f"{', '.join(table.name for table in tables)}; "
          f"formulas: {' '.join(sorted(compared)) or 'none'}")
    return faults


def main() -> int:
    parser = argparse.ArgumentParser(description="Compares events.def with the vendors' tables.")
    for name in ("perfmon", "linux", "arm"):
        parser.add_argument(f"--{name}", type=Path, metavar="DIR")
    parser.add_argument("--events", type=Path, metavar="FILE",
                        default=Path(__file__).resolve().parents[1] / "events.def")
    options = parser.parse_args()
    folders = Folders(options.perfmon, options.linux, options.arm)

    try:
        catalog = Catalog(options.events)
        results = [check_core(catalog, core, folders) for core in catalog.cores]
    except OSError as error:
        print(f"cannot read {error.filename}: {error.strerror}", file=sys.stderr)
        return 1

    faults = sorted(fault for result in results for fault in result or ())
    if all(result is None for result in results):
        faults.append("nothing was compared: give --perfmon, --linux or --arm")
    for fault in faults:
        print("FAULT", fault)
    return 1 if faults else 0


if __name__ == "__main__":
    sys.exit(main())

"""Reads the vendors' tables. Their own maps of CPU IDs say which belong to a core of events.def."""
from __future__ import annotations

import csv
import json
import re
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from check_events.rows import Catalog, Core

# Linux's map of events takes Trento, which is a Zen 3, for a Zen 4.
MISPLACED_BY_LINUX = re.compile("AuthenticAMD-25-3.")


@dataclass(frozen=True)
class Folders:
    perfmon: Path | None
    linux: Path | None
    arm: Path | None


@dataclass(frozen=True)
class Event:
    config: int
    config1: int = 0
    is_precise: bool = False
    has_address: bool = False


@dataclass
class Table:
    name: str
    events: dict[str, Event] = field(default_factory=dict)
    metrics: dict[str, str] = field(default_factory=dict)
    top_down_fields: dict[str, int] | None = None  # of Intel's register; None without Linux


def read_json(path: Path) -> Any:
    return json.loads(path.read_text())


def number(entry: dict[str, str], key: str) -> int:
    """Of a list, such as the two codes of an off-core event, the first."""
    return int(entry.get(key, "0").split(",")[0], 0)


def x86_config(entry: dict[str, str]) -> int:
    code = number(entry, "EventCode")
    return (code & 0xff | number(entry, "UMask") << 8 | number(entry, "EdgeDetect") << 18
            | number(entry, "AnyThread") << 21 | number(entry, "Invert") << 23
            | number(entry, "CounterMask") << 24 | code >> 8 << 32)


def linux_tables(linux: Path, architecture: str) -> Path:
    return linux / "tools/perf/pmu-events/arch" / architecture


def linux_folder(linux: Path, architecture: str, cpu_id: str) -> Path | None:
    tables = linux_tables(linux, architecture)
    for line in (tables / "mapfile.csv").read_text().splitlines():
        if not line.endswith(",core") or line.startswith("#"):
            continue
        pattern, _, folder, _ = line.split(",")
        pattern = pattern.replace("[[:xdigit:]]", "[0-9A-F]").replace("0x00000000", "0x")
        if re.fullmatch(pattern + "(-.)?", cpu_id):
            return tables / folder
    return None


def linux_entries(folder: Path, key: str) -> list[dict[str, str]]:
    return [entry for path in sorted(folder.glob("*.json")) for entry in read_json(path)
            if isinstance(entry, dict) and key in entry]


def linux_metrics(folder: Path, driver: str = "") -> dict[str, str]:
    return {entry["MetricName"]: entry["MetricExpr"]
            for entry in linux_entries(folder, "MetricName")
            if entry.get("Unit", driver) == driver}


def intel_table(path: Path, core: Core, cpu_id: str, linux: Path | None) -> Table:
    table = Table(path.stem)
    for entry in read_json(path)["Events"]:
        # From Ice Lake on, CollectPEBSRecord tells what PEBS can sample, be it precise or not.
        has_pebs = any(number(entry, key) for key in ("PEBS", "Precise", "CollectPEBSRecord"))
        table.events[entry["EventName"]] = Event(x86_config(entry), number(entry, "MSRValue"),
                                                 has_pebs, bool(number(entry, "Data_LA")))

    # Skylake-SP's table gives this event the masks of 4_FLOPS. Its description names the others.
    if "FP_ARITH_INST_RETIRED.8_FLOPS" in table.events:
        table.events["FP_ARITH_INST_RETIRED.8_FLOPS"] = Event(0x60c7)

    if linux:
        header = (linux / "arch/x86/include/asm/perf_event.h").read_text()
        fields = re.findall(r"#define (INTEL_TD_METRIC_\w+)\s+(0x\w+)", header)
        table.top_down_fields = {name: int(code, 16) for name, code in fields}
        folder = linux_folder(linux, "x86", cpu_id)
        table.metrics = linux_metrics(folder, core.driver) if folder else {}
    return table


def intel_tables(catalog: Catalog, core: Core, perfmon: Path, linux: Path | None) -> list[Table]:
    drivers = {"": "", "Core": "cpu_core", "Atom": "cpu_atom"}
    found = {}
    with open(perfmon / "mapfile.csv", newline="") as mapfile:
        for line in csv.DictReader(mapfile):
            cpu_id = re.sub(r"\[(.).*\]", r"\1", line["Family-model"])  # the first stepping
            is_of_cores = line["EventType"] in ("core", "hybridcore")
            driver = drivers.get(line["Core Role Name"])
            if is_of_cores and driver == core.driver and catalog.owns(core, cpu_id):
                found[perfmon / line["Filename"].lstrip("/")] = cpu_id
    return [intel_table(path, core, cpu_id, linux) for path, cpu_id in found.items()]


def amd_tables(catalog: Catalog, core: Core, linux: Path) -> list[Table]:
    cpu_ids = [f"AuthenticAMD-{family}-{model:X}" for family in range(32) for model in range(256)]
    folders = {linux_folder(linux, "x86", cpu_id) for cpu_id in cpu_ids
               if core.has_id(cpu_id) and catalog.owns(core, cpu_id)
               and not MISPLACED_BY_LINUX.fullmatch(cpu_id)}

    tables = []
    for folder in sorted(filter(None, folders)):
        events = {entry["EventName"]: Event(x86_config(entry))
                  for entry in linux_entries(folder, "EventCode") if "Unit" not in entry}
        tables.append(Table(folder.name, events, linux_metrics(folder)))
    return tables


def neoverse_tables(catalog: Catalog, core: Core, arm: Path) -> list[Table]:
    tables = []
    for path in sorted((arm / "data/pmu/cpu/neoverse").iterdir()):
        data = read_json(path)
        product = data["product_configuration"]
        midr = (f"{product['implementer']}{int(product['major_revision']):x}f"
                f"{product['part_num'][2:]}{int(product['minor_revision']):x}")
        if catalog.owns(core, midr):
            events = {name: Event(int(event["code"], 16)) for name, event in data["events"].items()}
            metrics = {name: f"({metric['formula']}) / 100"
                       for name, metric in data["metrics"].items()}
            tables.append(Table(path.stem, events, metrics))
    return tables


def fujitsu_tables(catalog: Catalog, core: Core, linux: Path) -> list[Table]:
    midr = "0x460f0010"
    folder = linux_folder(linux, "arm64", midr)
    if not folder or not catalog.owns(core, midr):
        return []

    standard = {entry["EventName"]: entry
                for entry in linux_entries(linux_tables(linux, "arm64"), "EventName")}
    entries = linux_entries(folder, "EventName")
    entries += [standard[entry["ArchStdEvent"]] for entry in linux_entries(folder, "ArchStdEvent")]
    return [Table(folder.name, {entry["EventName"]: Event(number(entry, "EventCode"))
                                for entry in entries})]


def tables_of(catalog: Catalog, core: Core, folders: Folders) -> list[Table]:
    tables = []
    if folders.perfmon:
        tables += intel_tables(catalog, core, folders.perfmon, folders.linux)
    if folders.linux:
        tables += amd_tables(catalog, core, folders.linux)
        tables += fujitsu_tables(catalog, core, folders.linux)
    if folders.arm:
        tables += neoverse_tables(catalog, core, folders.arm)
    return tables

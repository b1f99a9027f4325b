"""Checks the rows LP_NATIVE, LP_PRECISE and LP_ADDRESS. Each function yields its faults."""
from __future__ import annotations

from typing import Iterator

from check_events.rows import Catalog, Core
from check_events.vendors import Event, Table

# Linux samples precise cycles through another event.
INTEL_CYCLES = 0x3c


def find_event(table: Table, name: str) -> Event | None:
    """Takes NAME, EVENT.MASK+MASK and NAME:c=N."""
    name, _, counter_mask = name.partition(":c=")
    first, *masks = name.split("+")
    names = [first] + [first.split(".")[0] + "." + mask for mask in masks]
    if not all(part in table.events for part in names):
        return None

    parts = [table.events[part] for part in names]
    config = int(counter_mask or 0) << 24
    for part in parts:
        config |= part.config
    return Event(config, parts[0].config1, all(part.is_precise for part in parts))


def is_taken_for_precise(catalog: Catalog, core: Core, config: int) -> bool:
    """As lp_catalog_is_precise decides."""
    masks = config >> 8
    for code, allowed in catalog.rows_for("LP_PRECISE", core):
        if code == "ANY_CODE":
            return True
        has_masks = masks & ~int(allowed) == 0 if masks else int(allowed) == 0
        if int(code) == config & 0xff and has_masks:
            return True
    return False


def check_natives(catalog: Catalog, core: Core, table: Table) -> Iterator[str]:
    for portable, use, code, name, precise, _, *extra in catalog.rows_for("LP_NATIVE", core):
        config, config1 = int(code), int(extra[0]) if extra else 0
        if use == "IN_SLOTS_GROUP":
            if table.top_down_fields is not None and table.top_down_fields.get(name) != config:
                yield f"{portable}: Linux does not give {name} the code {config:#x}"
            continue

        event = find_event(table, name)
        if not event:
            yield f"{portable}: there is no {name}"
        elif (event.config, event.config1) != (config, config1):
            yield (f"{portable}: {name} is {event.config:#x}/{event.config1}, "
                   f"not {config:#x}/{config1}")
        elif int(precise) and not event.is_precise and config != INTEL_CYCLES:
            yield f"{portable}: {name} is not precise"
        elif int(precise) and not is_taken_for_precise(catalog, core, config):
            yield f"{portable}: no LP_PRECISE row has {config:#x}"


def check_precision(catalog: Catalog, core: Core, table: Table) -> Iterator[str]:
    precise = {event.config for event in table.events.values() if event.is_precise}
    if any(code == "ANY_CODE" for code, _ in catalog.rows_for("LP_PRECISE", core)):
        if INTEL_CYCLES not in precise:
            yield "not every event has PEBS, as LP_PRECISE says"
        return

    for name, event in table.events.items():
        is_taken = is_taken_for_precise(catalog, core, event.config)
        has_flags = event.config >> 16 != 0
        if is_taken and event.config not in precise | {INTEL_CYCLES}:
            yield f"LP_PRECISE has {name}, which is not precise"
        if event.is_precise and not is_taken and not has_flags:
            yield f"LP_PRECISE lacks {name}"


def check_addresses(catalog: Catalog, core: Core, table: Table) -> Iterator[str]:
    for code, mask, _ in catalog.rows_for("LP_ADDRESS", core):
        events = [event for event in table.events.values() if event.config & 0xff == int(code)
                  and mask in ("ANY_MASK", str(event.config >> 8 & 0xff))]
        if events and not any(event.has_address for event in events):
            yield f"LP_ADDRESS has {int(code):#x}, which gives no address"

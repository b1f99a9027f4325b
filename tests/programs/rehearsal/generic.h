/* The kernel's generic events. */
#pragma once

#include "machine.h"

#include <linux/perf_event.h>

/* The code of a generic event. Returns 0, or the error of perf_event_open. */
int generic_code(const core *core, const struct perf_event_attr *attr, uint64_t *code);

/* Whether the vendor defines it for all its CPUs, so that a hypervisor's filter lets it pass. */
bool is_architectural(const core *core, uint64_t code);

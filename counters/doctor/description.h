/* What a bug report from a new machine needs to say of its PMU. */
#pragma once

#include "counters/doctor/checks.h"
#include "counters/pmu/machine.h"

/* Whether events.def has rows for each kind of core, and whether libpfm4 knows the CPU. */
void lp_check_tables(GPtrArray *checks, const lp_machine *machine);

/* Details: what the driver says of itself, and the code that each portable event gets. The machine
 * has one kind of core. */
void lp_describe_pmu(GPtrArray *checks, const lp_machine *machine);

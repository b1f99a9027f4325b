/* How large a CPU's ring must be for the samples that it gets. Makes no system call. */
#pragma once

#include "sampling/record/sampler.h"

/* For each of so many CPUs, before the limit on locked memory. */
size_t lp_wanted_ring_bytes(const lp_setup *setup, unsigned cpus);

/* Whether the samples of the time event can carry their registers in a ring of that size. */
gboolean lp_ring_holds_registers(const lp_setup *setup, size_t ring_bytes);

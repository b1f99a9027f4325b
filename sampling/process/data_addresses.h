/* What a sampled access touched: a place in a binary's image, or a mapping by a name that is the
 * same in every run and rank. */
#pragma once

#include "counters/plan/plan.h"
#include "sampling/base/sample_layout.h"
#include "sampling/process/tasks.h"

/* Has the plan's events give addresses where they can, and adds page faults. `period` is that of
 * -c, or 0. Call it before the periods are chosen. */
gboolean lp_data_plan(lp_plan *plan, uint64_t period, GError **error);

/* The PERF_SAMPLE_ bits for what an event can tell of an access; 0 for most. */
uint64_t lp_data_fields(const lp_encoding *encoding);

/* Follows a record of any mapping. `path` is the kernel's; the module is NULL unless it is code. */
void lp_data_map(lp_thread *thread, const char *path, const lp_mapping *mapping);

/* Fills in the sample's data if the address lies in a binary. */
gboolean lp_data_in_image(lp_modules *modules, const lp_thread *thread, uint64_t address,
                          lp_sample *sample);

/* Fills in the sample's columns on data, if the raw one has any; a name that it has stays. */
void lp_data_describe(lp_writer *writer, lp_modules *modules, const lp_thread *thread,
                      const lp_raw_sample *raw, lp_sample *sample);

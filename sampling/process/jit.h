/* Names the generated code of running processes from their /tmp/perf-PID.map or jitdump file.
 *
 * Runtimes reuse addresses, so a sample gets its name at once: its offset is a hash of the name,
 * which is the same in every rank. One whose line has not been written yet gets an offset of its
 * own, and the name when that comes. */
#pragma once

#include "sampling/process/tasks.h"

typedef struct lp_jit lp_jit;

lp_jit *lp_jit_new(lp_writer *writer);
void lp_jit_free(lp_jit *jit);

/* Of the samples that follow. A jitdump says when code took the place of other code. */
void lp_jit_set_time(lp_jit *jit, uint64_t time_ns);

/* An address's offset in the mapping's module, generated or not. `jit` may be NULL. */
uint64_t lp_code_offset(lp_jit *jit, const lp_thread *thread, const lp_mapping *mapping,
                        uint64_t address);

/* Whether it is in one of CPython's trampolines, and how far. */
gboolean lp_jit_is_trampoline(lp_jit *jit, const lp_thread *thread, uint64_t address,
                              uint64_t *into);

/* Whether samples have shown that its process generates code and names it. */
gboolean lp_jit_has_map(const lp_jit *jit, const lp_thread *thread);

/* Reads what has been added to the maps. Call it before each batch of samples. */
void lp_jit_refresh(lp_jit *jit);

void lp_jit_end_process(lp_jit *jit, uint32_t pid);

/* Ends all, and notes the malformed lines and damaged files. */
void lp_jit_finish(lp_jit *jit);

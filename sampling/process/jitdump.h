/* The names and lines that a runtime gives its generated code in a file jit-PID.dump, as Linux's
 * tools/perf/Documentation/jitdump-specification.txt describes it. */
#pragma once

#include "sampling/process/perf_map.h"

typedef struct lp_jitdump lp_jitdump;

lp_jitdump *lp_jitdump_new(void);
void lp_jitdump_free(lp_jitdump *dump);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(lp_jitdump, lp_jitdump_free)

/* Takes the file's next bytes, which may end anywhere. A record that is dated after `now_ns` is not
 * by the monotonic clock, and holds from the start. FALSE once the file has proved damaged; what
 * came before the damage stays. */
gboolean lp_jitdump_read(lp_jitdump *dump, const void *bytes, size_t length, uint64_t now_ns);

/* The code at the address at that time; times never go back. NULL if nothing is there. Valid until
 * the next call. */
const lp_jit_code *lp_jitdump_find(lp_jitdump *dump, uint64_t address, uint64_t time_ns);

/* It lasts as long as the dump. */
typedef struct {
    uint64_t offset; /* from the start of the function */
    const char *file;
    unsigned line;
} lp_jit_line;

/* NULL if the code has no line there. */
const lp_jit_line *lp_jit_line_at(const lp_jit_code *code, uint64_t address);

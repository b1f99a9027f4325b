/* libpfm4: from an event string to the numbers that perf_event_open takes. */
#pragma once

#include "counters/catalog/catalog.h"
#include "counters/catalog/error.h"

#include <stdint.h>

typedef struct {
    const char *native; /* interned */
    const char *level;  /* of a cache miss, where known */
    uint32_t type;
    uint64_t config, config1, config2;
    gboolean user, kernel; /* the modes that count */
    unsigned precise;
    uint64_t period;         /* from a period= modifier, or 0 */
    unsigned kind;           /* the core kind that this encoding is for */
    uint64_t default_period; /* in place of its event's, where it stands in for a rarer one; or 0 */
    lp_data_detail detail;   /* of its samples, if they are precise */
} lp_encoding;

/* Encodes a libpfm4 string or a raw code. Counts user mode, and kernel mode if `kernel` is set,
 * unless the string's modifiers say otherwise. */
gboolean lp_encode(const char *string, gboolean kernel, lp_encoding *encoding, GError **error);

/* Whether libpfm4, and so PAPI, gives this very encoding for its `native` name. */
gboolean lp_encoding_is_named(const lp_encoding *encoding);

/* The names of the core PMUs that libpfm4 recognises here: none on a CPU newer than it. */
GPtrArray *lp_encoding_core_pmus(void);

/* Adds every NAME and NAME:MASK that libpfm4 has for this machine, as owned strings. */
void lp_encoding_add_names(GPtrArray *names);

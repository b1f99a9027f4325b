/* The made-up machine. tests/e2e/rehearsal.py describes it in the environment:
 *
 *     REHEARSAL_CORES     a design of core, or "LARGE@CPU,SMALL@CPU" for a hybrid CPU
 *     REHEARSAL_TRAITS    words: watchdog, smt, old-kernel, guest, filtered, late-stacks,
 *                         broken-pebs
 *     REHEARSAL_WORKLOAD  a name from workloads.c
 *     REHEARSAL_CPUID     vendor and signature, as in "GenuineIntel 606a6"
 *     REHEARSAL_ROOT      the folder of made-up files
 *
 * Functions and tables that the comments of this folder name are those of Linux 6.12. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef enum {
    HASWELL = 1 << 0,
    BROADWELL = 1 << 1,
    SKYLAKE = 1 << 2,
    ICE_LAKE = 1 << 3,
    GOLDEN_COVE = 1 << 4, /* and Raptor and Redwood Cove, for which the rules are the same */
    GRACEMONT = 1 << 5,
    CRESTMONT = 1 << 6,
    ZEN2 = 1 << 7,
    ZEN3 = 1 << 8,
    ZEN4 = 1 << 9,
    ZEN5 = 1 << 10,
    N1 = 1 << 11,
    V1 = 1 << 12,
    EARLY_N2 = 1 << 13, /* before r0p3 */
    N2 = 1 << 14,
    V2 = 1 << 15,
    A64FX = 1 << 16,

    HASWELLS = HASWELL | BROADWELL,
    UP_TO_SKYLAKE = HASWELLS | SKYLAKE,
    WITH_SLOTS = ICE_LAKE | GOLDEN_COVE,
    LARGE = UP_TO_SKYLAKE | WITH_SLOTS,
    SMALL = GRACEMONT | CRESTMONT,
    INTEL = LARGE | SMALL,
    ZEN = ZEN2 | ZEN3 | ZEN4 | ZEN5,
    ARM_WITH_SLOTS = V1 | EARLY_N2 | N2 | V2,
    NEOVERSE = N1 | ARM_WITH_SLOTS,
    ARM = NEOVERSE | A64FX,
} design;

/* init_hw_perf_events gives the first kind PERF_TYPE_RAW, and the second whatever is free. */
enum { SMALL_CORES_TYPE = 10 };
/* Arm's driver has a type of its own, and also takes PERF_TYPE_RAW: armpmu_map_event. */
enum { ARM_TYPE = 8 };

/* A kind of core, with its PMU. */
typedef struct {
    design design;
    unsigned width;    /* issue slots in a cycle */
    unsigned counters; /* the general ones */
    uint32_t type;     /* of perf_event_attr */
    int cpu;           /* where it is on a hybrid CPU; else -1 */
} core;

bool has_trait(const char *word);
bool is_hybrid(void);

/* NULL if no core's PMU has that type. */
const core *core_of_type(uint32_t type);

/* Appends a line to the file `log` among the made-up files. */
__attribute__((format(printf, 1, 2))) void log_line(const char *format, ...);

/* The function that this library hides. */
void *hidden_function(const char *name);
#define HIDDEN(name)                                                                               \
    ({                                                                                             \
        static void *_Atomic found;                                                                \
        if (!found)                                                                                \
            found = hidden_function(#name);                                                        \
        (__typeof__(&(name)))found;                                                                \
    })

#define EXPORTED __attribute__((visibility("default")))
#define LENGTH(array) (sizeof(array) / sizeof *(array))

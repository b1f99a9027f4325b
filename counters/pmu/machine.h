/* The kinds of core that a job runs on, as the kernel's PMU drivers see them. */
#pragma once

#include "counters/catalog/catalog.h"
#include "topology/topology.h"

#include <stdint.h>

typedef struct {
    char *driver;  /* "cpu", "cpu_atom", "armv8_pmuv3"; NULL where the kernel has no PMU */
    uint32_t type; /* its perf_event_attr.type */
    unsigned max_precise;
    gboolean has_slots;    /* the driver knows Intel's top-down codes, which any kernel accepts */
    lp_cpuset *cpus;       /* of the job's CPUs; never empty */
    char *cpu_id;          /* see counters/pmu/cpu_id.h; or NULL */
    const lp_uarch *uarch; /* its row of events.def; or NULL */
} lp_core_kind;

typedef struct {
    GArray *kinds;           /* of lp_core_kind; together they hold each of the job's CPUs once */
    gboolean hybrid;         /* there are several core PMUs, even if the job uses one */
    GPtrArray *pmus;         /* libpfm4's names for the core PMUs */
    gboolean smt;            /* some core runs several threads */
    unsigned line_bytes;     /* of the data cache; 0 if unknown */
    const char *devices_dir; /* interned; where the drivers describe their events */
} lp_machine;

#define LP_PMU_DEVICES "/sys/bus/event_source/devices"

lp_machine *lp_machine_detect(const char *devices_dir, const lp_cpuset *cpus);

/* A bare-metal machine that is somewhere else, with one CPU for each kind of core. `cpu` is a name
 * or an ID; if events.def has no row for it, the error lists those that it has. */
lp_machine *lp_machine_imagine(const char *cpu, GError **error);

void lp_machine_free(lp_machine *machine);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(lp_machine, lp_machine_free)

static inline const lp_core_kind *lp_machine_kind(const lp_machine *machine, unsigned index)
{
    return &g_array_index(machine->kinds, lp_core_kind, index);
}

/* What selects a kind's rows of events.def. */
static inline lp_cores lp_kind_core(const lp_core_kind *kind)
{
    return kind->uarch ? kind->uarch->bit : LP_UNKNOWN_CORE;
}

/* The index of the kind that holds a CPU, or -1 if it is not the job's. */
int lp_machine_kind_of(const lp_machine *machine, unsigned cpu);

/* The number in a file of /proc or /sys. */
int64_t lp_read_number(const char *path, int64_t otherwise);

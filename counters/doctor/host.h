/* The settings and limits of this host that can stand in a profiler's way. */
#pragma once

#include "counters/doctor/checks.h"
#include "counters/pmu/machine.h"

#define LP_SETTING_ABSENT INT64_MIN

typedef struct {
    int open_errno;   /* of opening a software event; 0 if it opens */
    gboolean seccomp; /* this process is under a filter */
    int64_t paranoid, nmi_watchdog, mlock_kb, max_sample_rate;
    uint64_t locked_bytes; /* the soft limit */
    uint64_t descriptors;  /* the hard limit, to which the recorder raises its own */
    unsigned cpus;         /* of the job */
    size_t ring_bytes;     /* that the recorder wants to lock for each CPU */
} lp_host;

lp_host lp_host_read(const lp_cpuset *cpus, size_t ring_bytes);

/* Versions and the CPU, for a bug report; then the PMU. */
void lp_check_machine(GPtrArray *checks, const lp_topology *topology, const lp_machine *machine);

/* Decides only, so it judges any host. */
void lp_check_host(GPtrArray *checks, const lp_host *host);

/* The optional programs on PATH. */
void lp_check_programs(GPtrArray *checks);

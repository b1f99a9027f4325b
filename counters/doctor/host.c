#include "counters/doctor/host.h"

#include "counters/plan/period.h"
#include "counters/pmu/perf.h"

#include <errno.h>
#include <papi.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/utsname.h>
#include <unistd.h>

/* Twice the default events, and the event that owns the CPU's ring. */
enum { DESCRIPTORS_PER_CPU = 9, OTHER_DESCRIPTORS = 64 };

static int64_t read_setting(const char *name)
{
    g_autofree char *path = g_build_filename("/proc/sys/kernel", name, NULL);
    return lp_read_number(path, LP_SETTING_ABSENT);
}

lp_host lp_host_read(const lp_cpuset *cpus, size_t ring_bytes)
{
    struct perf_event_attr attr = lp_perf_software_attr(PERF_COUNT_SW_TASK_CLOCK);
    int fd = lp_perf_open(&attr, 0, -1, -1), open_errno = fd < 0 ? errno : 0;
    if (fd >= 0)
        close(fd);
    struct rlimit locked = {0}, descriptors = {0};
    getrlimit(RLIMIT_MEMLOCK, &locked);
    getrlimit(RLIMIT_NOFILE, &descriptors);
    return (lp_host){
        .open_errno = open_errno,
        .seccomp = prctl(PR_GET_SECCOMP) > 0,
        .paranoid = read_setting("perf_event_paranoid"),
        .nmi_watchdog = read_setting("nmi_watchdog"),
        .mlock_kb = read_setting("perf_event_mlock_kb"),
        .max_sample_rate = read_setting("perf_event_max_sample_rate"),
        .locked_bytes = locked.rlim_cur,
        .descriptors = descriptors.rlim_max,
        .cpus = hwloc_bitmap_weight(cpus),
        .ring_bytes = ring_bytes + sysconf(_SC_PAGESIZE), /* its header */
    };
}

static lp_check_status ok_if(gboolean good)
{
    return good ? LP_CHECK_OK : LP_CHECK_WARNING;
}

static void check_pmu(GPtrArray *checks, const lp_core_kind *kind)
{
    g_autofree char *cpus = lp_cpuset_text(kind->cpus);
    if (kind->driver)
        lp_checks_add(checks, "pmu", LP_CHECK_OK, NULL,
                      "%s (type %u) on CPUs %s, precise_ip up to %u", kind->driver, kind->type,
                      cpus, kind->max_precise);
    else
        lp_checks_add(checks, "pmu", LP_CHECK_WARNING,
                      "use bare metal, or have the hypervisor pass the PMU on (QEMU: '-cpu "
                      "host,pmu=on'); until then lastprof counts time and page faults",
                      "no hardware counters on CPUs %s (most virtual machines lack them)", cpus);
}

void lp_check_machine(GPtrArray *checks, const lp_topology *topology, const lp_machine *machine)
{
    struct utsname system = {0};
    uname(&system);
    lp_checks_add(checks, "version", LP_CHECK_INFO, NULL,
                  "lastprof " LP_VERSION ", built with PAPI %d.%d and hwloc " HWLOC_VERSION,
                  PAPI_VERSION_MAJOR(PAPI_VERSION), PAPI_VERSION_MINOR(PAPI_VERSION));
    lp_checks_add(checks, "system", LP_CHECK_INFO, NULL, "%s %s on %s, as %s", system.sysname,
                  system.release, system.machine, geteuid() ? "an ordinary user" : "root");
    lp_checks_add(checks, "cpu", LP_CHECK_INFO, NULL, "%s, hardware threads: %u",
                  lp_topology_cpu_model(topology) ?: "unnamed model", topology->cpus->len);
    for (unsigned i = 0; i < machine->kinds->len; i++)
        check_pmu(checks, lp_machine_kind(machine, i));
}

/* The paranoid level refuses with EACCES; filters choose their own code, mostly EPERM. */
static void check_access(GPtrArray *checks, const lp_host *host)
{
    gboolean too_high = host->paranoid > 2, to_blame = too_high && host->open_errno == EACCES;
    if (host->paranoid == LP_SETTING_ABSENT)
        lp_checks_add(checks, "paranoid", host->open_errno ? LP_CHECK_FAILED : LP_CHECK_INFO,
                      "use a kernel built with CONFIG_PERF_EVENTS",
                      "there is no kernel.perf_event_paranoid");
    else
        lp_checks_add(checks, "paranoid", to_blame ? LP_CHECK_FAILED : ok_if(!too_high),
                      "as root, run 'sysctl kernel.perf_event_paranoid=2', and keep it in "
                      "/etc/sysctl.d; users can then count only their own programs",
                      "kernel.perf_event_paranoid is %d: %s", (int)host->paranoid,
                      to_blame              ? "you may count nothing, so a coarser timer samples"
                      : too_high            ? "ordinary users may be refused"
                      : host->paranoid == 2 ? "users may count user mode; --kernel needs 1"
                                            : "users may count user and kernel mode");

    if (!host->open_errno)
        lp_checks_add(checks, "container", LP_CHECK_OK, NULL, "%s",
                      host->seccomp ? "the seccomp filter lets perf_event_open through"
                                    : "no seccomp filter");
    else if (to_blame)
        lp_checks_add(checks, "container", LP_CHECK_INFO, NULL, "%s",
                      host->seccomp ? "a seccomp filter may block perf_event_open as well"
                                    : "no seccomp filter");
    else if (host->seccomp)
        lp_checks_add(checks, "container", LP_CHECK_FAILED,
                      "start the container with '--cap-add PERFMON' or with '--security-opt "
                      "seccomp=unconfined'",
                      "perf_event_open is blocked (%s) under a seccomp filter, so a coarser "
                      "timer samples",
                      g_strerror(host->open_errno));
    else
        lp_checks_add(checks, "container", LP_CHECK_FAILED,
                      "ask an administrator whether SELinux, AppArmor or a sandbox forbids it",
                      "perf_event_open fails (%s), though there is no seccomp filter",
                      g_strerror(host->open_errno));
}

static void check_locked_memory(GPtrArray *checks, const lp_host *host)
{
    /* The kernel charges buffers to the user's allowance per CPU, then to the process's limit. */
    uint64_t allowance_kb = MAX(host->mlock_kb, 0), own_kb = host->locked_bytes / 1024;
    gboolean enough = allowance_kb + own_kb / host->cpus >= host->ring_bytes / 1024;
    g_autofree char *limit = host->locked_bytes == RLIM_INFINITY
                                 ? g_strdup("unlimited")
                                 : g_strdup_printf("%" G_GUINT64_FORMAT " KiB", own_kb);
    lp_checks_add(checks, "locked-memory", ok_if(enough),
                  "raise 'ulimit -l', or as root run 'sysctl kernel.perf_event_mlock_kb=516'",
                  "%" G_GUINT64_FORMAT " KiB per CPU for sample buffers, and 'ulimit -l' is %s%s",
                  allowance_kb, limit, enough ? "" : "; small buffers lose samples");
}

static void check_descriptors(GPtrArray *checks, const lp_host *host)
{
    unsigned wanted = OTHER_DESCRIPTORS + DESCRIPTORS_PER_CPU * host->cpus;
    lp_checks_add(checks, "descriptors", ok_if(host->descriptors >= wanted),
                  "have 'nofile' raised in /etc/security/limits.conf, or use fewer CPUs with --pin",
                  "'ulimit -Hn' is %" G_GUINT64_FORMAT "; eight events on your CPUs need about %u",
                  host->descriptors, wanted);
}

void lp_check_host(GPtrArray *checks, const lp_host *host)
{
    check_access(checks, host);
    lp_checks_add(checks, "nmi-watchdog", ok_if(host->nmi_watchdog <= 0),
                  "as root, run 'sysctl kernel.nmi_watchdog=0'", "%s",
                  host->nmi_watchdog > 0 ? "on: it holds one counter" : "off");
    check_locked_memory(checks, host);
    check_descriptors(checks, host);
    /* The default rate is a guess for events that are not cycles, so it needs room. */
    if (host->max_sample_rate != LP_SETTING_ABSENT)
        lp_checks_add(checks, "sample-rate", ok_if(host->max_sample_rate >= 4 * LP_DEFAULT_RATE_HZ),
                      "lower -F, or as root run 'sysctl kernel.perf_event_max_sample_rate=100000'",
                      "the kernel throttles an event above %d samples a second",
                      (int)host->max_sample_rate);
}

void lp_check_programs(GPtrArray *checks)
{
    static const struct {
        const char *name, *loss;
    } programs[] = {{"gnuplot", "plots stay scripts, without SVG"},
                    {"valgrind", "--simulate cannot stand in for missing counters"}};
    for (size_t i = 0; i < G_N_ELEMENTS(programs); i++) {
        const char *name = programs[i].name;
        g_autofree char *path = g_find_program_in_path(name);
        g_autofree char *fix = g_strdup_printf("install the package %s, or load its module", name);
        lp_checks_add(checks, name, ok_if(path != NULL), fix, "%s%s",
                      path ?: "not on PATH: ", path ? "" : programs[i].loss);
    }
}
